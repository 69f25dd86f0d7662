"""Keeps the index in step with the documents, in the transaction that changes them."""

from collections.abc import Iterable
from datetime import UTC, date
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Engine, delete, exists, insert, select
from sqlalchemy import text as sql

from ablage.v1.document_pb2 import Document
from ablage_events.search import analysis, indexing
from ablage_events.search.schema import entries, overflow, words

# About 10,000 different words and their parts. With the details that stays under a tsvector's 1 MB.
MAX_TEXT_LEXEME_BYTES = 500_000
# Words past these, as in a dump of random letters, are found like any other, but not through a typo.
MAX_WORDS = 100_000
LONG_TEXT_CHARACTERS = 1_000_000

# Writers share this advisory lock from before they look for their words until they commit. Whoever erases words holds
# it alone, and so never erases one that a writer has just found and relies on.
WORDS_LOCK = 0x41626C_0002

_COLUMNS = "created_at, doc_date, trashed, title_key, correspondent, tags, details"
_VALUES = ", ".join(f":{column}" for column in _COLUMNS.split(", "))
_SHARE_WORDS = f"RETURNING pg_advisory_xact_lock_shared({WORDS_LOCK})"

# The transaction looks idle while Python analyses, which takes up to a minute for the longest text.
_ALLOW_LONG_ANALYSIS = sql("SET LOCAL idle_in_transaction_session_timeout = '15min'")

_WRITE = sql(f"""
    INSERT INTO search_entries (document_id, {_COLUMNS}, passages, lexemes)
    VALUES (:document_id, {_VALUES}, :passages, CAST(:text_lexemes AS tsvector) || CAST(:lexemes AS tsvector))
    ON CONFLICT (document_id) DO UPDATE SET ({_COLUMNS}, passages, lexemes) =
        ({_VALUES.replace(":", "excluded.")}, excluded.passages, excluded.lexemes)
    {_SHARE_WORDS}
""")

_WRITE_DETAILS = sql(f"""
    UPDATE search_entries SET ({_COLUMNS}) = ({_VALUES}),
        lexemes = ts_filter(lexemes, '{{c,d}}') || CAST(:lexemes AS tsvector)
    WHERE document_id = :document_id
    {_SHARE_WORDS}
""")

# OFFSET 0 keeps the plan to one index probe for each word, however small the table once was.
_ADD_WORDS = sql("""
    INSERT INTO search_words (word, owner)
    SELECT new, :document_id FROM string_to_table(:words, ' ') AS new
    WHERE NOT EXISTS (SELECT FROM search_words WHERE word = new OFFSET 0)
""")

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


def update(connection: Connection, before: Document | None, after: Document, text: str | None) -> None:
    """Index a change. `before` is None where there is no entry to trust, and `text` is None where it is unchanged.

    A purge waits for the other writers, so a transaction that runs beside one must change only one document.
    """
    if after.status == "purged":
        _erase(connection, after.id)
    elif before is None or text is not None:
        _write(connection, after, text or "")
    elif indexing.details(before) != indexing.details(after) or list(before.tags) != list(after.tags):
        details = indexing.index_details(after)
        connection.execute(_WRITE_DETAILS, row(after, details))
        _add_words(connection, after.id, details.lexemes)
    elif (before.status == "trashed") != (after.status == "trashed"):
        connection.execute(entries.update().filter_by(document_id=after.id).values(trashed=after.status == "trashed"))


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


def _write(connection: Connection, document: Document, text: str) -> None:
    if len(text) > LONG_TEXT_CHARACTERS:
        connection.execute(_ALLOW_LONG_ANALYSIS)
    details, indexed = indexing.index_details(document), indexing.index_text(text)
    batches = [indexing.tsvector(batch) for batch in indexing.batches(indexed.lexemes, MAX_TEXT_LEXEME_BYTES)]
    overflows = len(batches) > 1
    own = indexing.tsvector({indexing.overflow_mark(document.id): "D"}) if overflows else "".join(batches)
    connection.execute(_WRITE, row(document, details) | {"text_lexemes": own, "passages": indexed.passages})
    connection.execute(delete(overflow).filter_by(document_id=document.id))
    if overflows:
        connection.execute(insert(overflow), [{"document_id": document.id, "lexemes": batch} for batch in batches])
    _add_words(connection, document.id, details.lexemes | indexed.lexemes)


def _add_words(connection: Connection, document_id: str, lexemes: Iterable[str]) -> None:
    new = " ".join(islice(filter(analysis.is_word, lexemes), MAX_WORDS))
    connection.execute(_ADD_WORDS, {"document_id": document_id, "words": new})


def _erase(connection: Connection, document_id: str) -> None:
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
