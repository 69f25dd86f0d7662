"""What can be said about a document without an LLM. Pure functions, which leave a field empty where they are unsure."""

import datetime
from collections.abc import Sequence

from ablage.v1.document_pb2 import Details
from ablage_pipeline.rules.cells import cells_of
from ablage_pipeline.rules.correspondent import correspondent_of
from ablage_pipeline.rules.date import date_of
from ablage_pipeline.rules.language import language_of
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.title import title_of


def describe(
    text: str, filename: str, correspondents: Sequence[str], received: datetime.date, layout: str = ""
) -> Details:
    """The title, date, language and correspondent of a text whose pages are separated by form feeds.

    `layout` is its first page once more, in rows as it is printed.
    """
    language = language_of(text)
    sheet = Sheet.of(layout + "".join(text.partition("\f")[1:]) if layout else text)
    cells = cells_of(sheet)
    date = date_of(sheet, language, received)
    correspondent = correspondent_of(sheet, cells, correspondents)
    return Details(
        title=title_of(sheet, cells, filename, language, correspondent),
        doc_date=date.isoformat() if date else "",
        language=language,
        correspondent=correspondent,
    )
