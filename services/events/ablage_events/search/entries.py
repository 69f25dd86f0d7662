"""Keeps the index in step with the documents, in the transaction that changes them."""

from collections.abc import Iterable
from datetime import UTC, date
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Engine, delete, exists, select
from sqlalchemy import text as sql

from ablage.v1.document_pb2 import Document
from ablage_events import database
from ablage_events.search import analysis, indexing
from ablage_events.search.schema import entries, overflow, words
from ablage_events.writes import LISTED, Step, Turn, Writes, inserting, replacing, rows_of

# About 10,000 different words and their parts. With the details that stays under a tsvector's 1 MB.
MAX_TEXT_LEXEME_BYTES = 500_000
# Words past these, as in a dump of random letters, are found like any other, but not through a typo.
MAX_WORDS = 100_000
LONG_TEXT_CHARACTERS = 1_000_000

# Writers share this advisory lock from before they look for their words until they commit. Whoever erases words holds
# it alone, and so never erases one that a writer has just found and relies on.
WORDS_LOCK = 0x41626C_0002

_COLUMNS = "created_at, doc_date, trashed, title_key, correspondent, tags, details"
_SHARE_WORDS = f"RETURNING pg_advisory_xact_lock_shared({WORDS_LOCK})"

_WRITE = Step(f"{inserting(entries)} {replacing(entries)} {_SHARE_WORDS}")
# An UPDATE that joins the rows could be planned as a scan of the table. ON CONFLICT always takes the index.
_WRITE_DETAILS = Step(f"""
    INSERT INTO search_entries AS old (document_id, {_COLUMNS}, lexemes, passages)
    SELECT document_id, {_COLUMNS}, lexemes, '' FROM {rows_of(entries)}
    ON CONFLICT (document_id) DO UPDATE SET ({_COLUMNS}) = (excluded.{_COLUMNS.replace(", ", ", excluded.")}),
        lexemes = ts_filter(old.lexemes, '{{c,d}}') || excluded.lexemes
    {_SHARE_WORDS}
""")
_SET_TRASHED = {
    trashed: Step(f"UPDATE search_entries SET trashed = {trashed} WHERE {LISTED} RETURNING 1")
    for trashed in (True, False)
}
_DROP_OVERFLOW = Step(f"DELETE FROM search_overflow WHERE {LISTED} RETURNING 1")
_ADD_OVERFLOW = Step(f"{inserting(overflow)} RETURNING 1")

# OFFSET 0 keeps the plan to one index probe for each word, however small the table once was.
_ADD_WORDS = Step(
    """
    INSERT INTO search_words (word, owner)
    SELECT new, owner FROM json_to_recordset(%s) AS (owner uuid, words text), string_to_table(words, ' ') AS new
    WHERE NOT EXISTS (SELECT FROM search_words WHERE word = new OFFSET 0) RETURNING 1
    """,
    Turn.AFTERWARDS,
)

# Takes some words from their owners. Each goes to a document that has it, if there is one.
_HAND_ON = """
    WITH taken AS (DELETE FROM search_words WHERE {} RETURNING word)
    INSERT INTO search_words (word, owner)
    SELECT word, heir.document_id FROM taken, CAST(quote_literal(word) AS tsquery) AS wanted, LATERAL (
        SELECT document_id FROM search_entries WHERE lexemes @@ wanted
        UNION ALL
        SELECT document_id FROM search_overflow WHERE lexemes @@ wanted
        LIMIT 1
    ) AS heir
"""
_HAND_ON_OWN_WORDS = sql(_HAND_ON.format("owner = :document_id"))
_HAND_ON_LOST_WORDS = sql(
    _HAND_ON.format("""NOT EXISTS (
        SELECT FROM (SELECT lexemes FROM search_entries WHERE document_id = owner OFFSET 0) AS entry
        WHERE lexemes @@ CAST(quote_literal(word) AS tsquery)
    )""")
)
_DROP_COPIES = sql(
    "DELETE FROM search_words USING search_words AS twin WHERE twin.word = search_words.word"
    " AND twin.ctid < search_words.ctid"
)
# Without a scan to choose, the planner looks for an heir in the GIN index.
_LOCK_WORDS = sql(f"SELECT pg_advisory_xact_lock({WORDS_LOCK}), set_config('enable_seqscan', 'off', true)")


def update(writes: Writes, before: Document | None, after: Document, text: str | None) -> None:
    """`before` is None where there is no entry to trust, and `text` is None where it is unchanged."""
    if before is None or text is not None:
        _write(writes, after, text or "")
    elif indexing.details(before) != indexing.details(after) or list(before.tags) != list(after.tags):
        details = indexing.index_details(after)
        writes.add(_WRITE_DETAILS, row(after, details))
        _add_words(writes, after.id, details.lexemes)
    elif (before.status == "trashed") != (after.status == "trashed"):
        writes.add(_SET_TRASHED[after.status == "trashed"], {"document_id": after.id})


def row(document: Document, details: indexing.IndexedDetails) -> dict[str, Any]:
    """The columns of an entry that do not depend on the text."""
    return {
        "document_id": document.id,
        "created_at": document.created_at.ToDatetime(UTC),
        "doc_date": date.fromisoformat(document.doc_date) if document.doc_date else None,
        "trashed": document.status == "trashed",
        "title_key": indexing.title_key(document.title),
        "correspondent": document.correspondent,
        "tags": list(document.tags),
        "lexemes": indexing.tsvector(details.lexemes),
        "details": details.lines,
    }


def _write(writes: Writes, document: Document, text: str) -> None:
    if len(text) > LONG_TEXT_CHARACTERS:
        database.allow_long_idling(writes.connection)
    details, indexed = indexing.index_details(document), indexing.index_text(text)
    batches = [indexing.tsvector(batch) for batch in indexing.batches(indexed.lexemes, MAX_TEXT_LEXEME_BYTES)]
    writes.add(_DROP_OVERFLOW, {"document_id": document.id})
    if len(batches) > 1:
        for batch in batches:
            writes.add(_ADD_OVERFLOW, {"document_id": document.id, "lexemes": batch})
        batches = [indexing.tsvector({indexing.overflow_mark(document.id): "D"})]
    entry = row(document, details)
    writes.add(_WRITE, entry | {"lexemes": " ".join([*batches, entry["lexemes"]]), "passages": indexed.passages})
    _add_words(writes, document.id, details.lexemes | indexed.lexemes)


def _add_words(writes: Writes, document_id: str, lexemes: Iterable[str]) -> None:
    new = " ".join(islice(filter(analysis.is_word, lexemes), MAX_WORDS))
    writes.add(_ADD_WORDS, {"owner": document_id, "words": new})


def erase(connection: Connection, document_id: str) -> None:
    """Waits for all other writers and holds them up, so it comes last in its transaction.

    They in turn must not wait for a document once they have changed an entry.
    """
    had_entry = connection.execute(delete(entries).filter_by(document_id=document_id)).rowcount
    if had_entry or owns_words(connection, document_id):
        connection.execute(_LOCK_WORDS)
        connection.execute(_HAND_ON_OWN_WORDS, {"document_id": document_id})


def owns_words(connection: Connection, document_id: str) -> bool:
    return bool(connection.scalar(select(exists().where(words.c.owner == document_id))))


def prune(engine: Engine) -> None:
    """Drop the words that no document has any more, and the second copies of the others."""
    with engine.begin() as connection:
        connection.execute(_LOCK_WORDS)
        connection.execute(_HAND_ON_LOST_WORDS)
        connection.execute(_DROP_COPIES)
