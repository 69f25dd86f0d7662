"""The files of an export, in a folder or a zip."""

import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import ijson

from ablage_cli.client import Json
from ablage_cli.problems import Problem

MANIFEST = "manifest.json"
HOW = "Give the folder or the zip that paperless-ngx's document_exporter wrote."
# zipfile raises RuntimeError for a password, and its subclass for an unknown compression.
READ_ERRORS = (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)

Opener = Callable[[], IO[bytes]]


class Export:
    """A name in a manifest is only ever looked up among the files that were found, so none can lead outside."""

    def __init__(self, files: dict[str, Opener], where: Path) -> None:
        # Zipping a folder by hand puts the export one level down, and macOS spells umlauts in its own way.
        paths = {PurePosixPath(unicodedata.normalize("NFC", name)): opener for name, opener in files.items()}
        roots = sorted((path.parent for path in paths if path.name == MANIFEST), key=lambda root: len(root.parts))
        if not roots:
            raise Problem(f"There is no {MANIFEST} in {where}. {HOW}")
        if roots[1:] and len(roots[0].parts) == len(roots[1].parts):
            raise Problem(f"There are several exports in {where}, such as {roots[0]} and {roots[1]}. Give one.")
        self._files = {str(p.relative_to(roots[0])): opener for p, opener in paths.items() if roots[0] in p.parents}

    def open(self, name: str) -> IO[bytes]:
        opener = self._files.get(unicodedata.normalize("NFC", name))
        if opener is None:
            raise FileNotFoundError(0, "it is missing from the export")
        return opener()

    def records(self) -> Iterator[Json]:
        """One at a time, since a manifest holds the text of every document."""
        split = (name for name in self._files if name.endswith(f"-{MANIFEST}") and "/._" not in f"/{name}")
        for name in (MANIFEST, *sorted(split)):
            try:
                with self.open(name) as file:
                    # An editor on Windows may have put a byte order mark in front.
                    file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
                    for record in ijson.items(file, "item", use_float=True):
                        match record:
                            case {"model": str(), "pk": int() | str(), "fields": dict()}:
                                yield record
                            case _:
                                raise Problem(f"{name} is not a manifest of paperless-ngx. {HOW}")
            except (ijson.JSONError, UnicodeError):
                raise Problem(f"{name} is cut short, or is not JSON in UTF-8. Export again.") from None
            except READ_ERRORS as error:
                raise Problem(f"Cannot read {name}: {cause_of(error)}.") from None


@contextmanager
def opened(path: Path) -> Iterator[Export]:
    path = path.parent if path.name == MANIFEST else path
    if path.is_dir():
        yield Export(dict(_files_in(path)), path)
        return
    try:
        package = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise Problem(f"{path} is not a zip file, or only a part of one. {HOW}") from None
    except READ_ERRORS as error:
        raise Problem(f"Cannot read {path}: {cause_of(error)}.") from None
    with package:
        yield Export({_name_of(entry): partial(package.open, entry) for entry in package.infolist()}, path)


def cause_of(error: Exception) -> str:
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


def _files_in(root: Path) -> Iterator[tuple[str, Opener]]:
    def refuse(error: OSError) -> None:
        # In a split export, a folder that was passed over would hide documents.
        raise Problem(f"Cannot read {error.filename}: {error.strerror}.")

    root = root.resolve()
    for folder, _, names in os.walk(root, onerror=refuse):
        for path in (Path(folder, name) for name in names):
            if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(root)):
                yield path.relative_to(root).as_posix(), partial(_open, path)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _name_of(entry: zipfile.ZipInfo) -> str:
    """The zip commands of macOS and Linux write UTF-8 without saying so."""
    if not entry.flag_bits & 0x800:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename
