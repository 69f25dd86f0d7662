"""What can be said about a document without an LLM. Pure functions, which leave a field empty where they are unsure."""

import datetime
import re
from collections.abc import Sequence

from ablage.v1.document_pb2 import Details


def describe(text: str, filename: str, correspondents: Sequence[str], received: datetime.date) -> Details:
    """The title, date, language and correspondent of a text whose pages are separated by form feeds."""
    head = text[:6000]
    details = Details(correspondent=next((name for name in correspondents if name in head), ""))
    if date := re.search(r"\bDatum:?\s+(\d\d)\.(\d\d)\.(\d{4})", head):
        details.doc_date = "-".join(reversed(date.groups()))
    return details
