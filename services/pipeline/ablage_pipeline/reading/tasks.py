"""The calls that the worker makes to its children. Each imports what it needs when it runs, which is in the child."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ablage_pipeline.reading import MAX_PAGES, Page, Reading, Source, Unreadable
from ablage_pipeline.reading.formats import format_of
from ablage_pipeline.reading.tools.installed import Languages


def warm_up() -> None:
    """Load what most uploads need, before the first of them waits for it."""
    format_of("application/pdf")
    import_module("ablage_pipeline.reading.preview").warm_up()


def prepare(source: Source, passwords_file: Path | None) -> int:
    """Make the copy ready for the other tasks, and count its pages."""
    count = format_of(source.mime_type).prepare(source.path, passwords_file)
    if count > MAX_PAGES:
        raise Unreadable(f"It has {count:,} pages, and at most {MAX_PAGES:,} are read. Split it and add the parts.")
    return count


def extract(source: Source) -> Reading:
    return format_of(source.mime_type).read(source.path)


def recognise(source: Source, number: int, languages: Languages) -> Page:
    page = format_of(source.mime_type).recognise(source.path, number, languages)
    return page if number == 1 else replace(page, layout="")


def preview(source: Source) -> bytes:
    from ablage_pipeline.reading.preview import jpeg

    return jpeg(format_of(source.mime_type).first_page(source.path))
