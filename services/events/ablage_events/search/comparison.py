"""Tells whether the index holds what it should about a document."""

from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy import text as sql

from ablage.v1.document_pb2 import Document
from ablage_events.search import analysis, entries, indexing, schema

_columns = [column for column in schema.entries.c if column.name != "lexemes"]
_ENTRY = select(*_columns, func.array_to_string(func.tsvector_to_array(schema.entries.c.lexemes), " ").label("lexemes"))
_ENTRY = _ENTRY.where(schema.entries.c.document_id == bindparam("id"))
_OVERFLOW = sql(
    "SELECT array_to_string(tsvector_to_array(lexemes), ' ') FROM search_overflow WHERE document_id = :id",
)
# OFFSET 0 keeps the plan to one index probe for each word.
_LACKS_A_WORD = sql("""
    SELECT EXISTS (
        SELECT FROM string_to_table(:words, ' ') AS wanted
        WHERE NOT EXISTS (SELECT FROM search_words WHERE word = wanted OFFSET 0)
    )
""")


def difference(connection: Connection, document: Document, text: str) -> str:
    """One sentence, or ""."""
    its = {"id": document.id}
    entry = connection.execute(_ENTRY, its).first()
    if document.status == "purged":
        left = entry or entries.owns_words(connection, document.id)
        return "Search still has words of the erased document." if left else ""
    if entry is None:
        return "The document has no search entry."

    details, indexed = indexing.index_details(document), indexing.index_text(text)
    lexemes = indexed.lexemes.keys() | details.lexemes.keys()
    found = entry._asdict() | {"lexemes": set(entry.lexemes.split())}
    if (mark := indexing.overflow_mark(document.id)) in found["lexemes"]:
        found["lexemes"] = found["lexemes"] - {mark} | set(" ".join(connection.scalars(_OVERFLOW, its)).split())
    expected = entries.row(document, details) | {"passages": indexed.passages, "lexemes": lexemes}
    if columns := [name for name in expected if found[name] != expected[name]]:
        return f"The search entry differs from the document in: {', '.join(columns)}."
    words = list(filter(analysis.is_word, lexemes))
    if len(words) <= entries.MAX_WORDS and connection.scalar(_LACKS_A_WORD, {"words": " ".join(words)}):
        return "The table of search words lacks some of the document's."
    return ""
