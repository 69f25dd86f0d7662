"""The tables of the search index. All of it follows from `documents` and `texts`."""

from sqlalchemy import Boolean, Column, Date, ForeignKey, Index, Table, Text, text
from sqlalchemy.dialects.postgresql import ARRAY, TSVECTOR

from ablage_events.schema import Id, Moment, documents, metadata

# Compared byte by byte, which is quick and the same under every locale.
Key = Text(collation="C")

# One row for each document that is not purged.
entries = Table(
    "search_entries",
    metadata,
    Column("document_id", Id, ForeignKey(documents.c.id, ondelete="CASCADE"), primary_key=True),
    Column("created_at", Moment, nullable=False),
    Column("doc_date", Date),
    Column("trashed", Boolean, nullable=False),
    Column("title_key", Key, nullable=False),
    Column("correspondent", Key, nullable=False),
    Column("tags", ARRAY(Key), nullable=False),
    # Weight B is a detail, C a lexeme that the text repeats, D any other. The title's lexemes and the labels stand
    # here once more behind a sign, as GIN knows no weights and combines conditions fastest within one index.
    Column("lexemes", TSVECTOR, nullable=False),
    # Lexemes in their order, for phrases: a tsvector has only 16,383 positions. A line for each detail or passage.
    Column("details", Key, nullable=False),
    Column("passages", Key, nullable=False),
    Index("search_entries_arrival", "created_at", "document_id"),
    Index("search_entries_title", "title_key", "created_at", "document_id"),
    Index("search_entries_trash", "created_at", postgresql_where=text("trashed")),
    # Every search reads the whole list of pending insertions, so it is kept short.
    Index("search_entries_lexemes", "lexemes", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 512}),
)

# Documents without a date come last in both directions.
DATE_OR_FIRST = "coalesce(doc_date, '0001-01-01'::date)"
DATE_OR_LAST = "coalesce(doc_date, '9999-12-31'::date)"
Index("search_entries_date_or_first", text(DATE_OR_FIRST), entries.c.created_at, entries.c.document_id)
Index("search_entries_date_or_last", text(DATE_OR_LAST), entries.c.created_at, entries.c.document_id)

# The lexemes of a text that has too many for one tsvector, which holds 1 MB. Its entry has `overflow_mark` instead.
overflow = Table(
    "search_overflow",
    metadata,
    Column("document_id", Id, ForeignKey(entries.c.document_id, ondelete="CASCADE"), nullable=False, index=True),
    Column("lexemes", TSVECTOR, nullable=False),
    Index("search_overflow_lexemes", "lexemes", postgresql_using="gin", postgresql_with={"fastupdate": "off"}),
)

# The distinct words. A unique key would make writers wait for each other, so a word may stand here twice.
words = Table(
    "search_words",
    metadata,
    Column("word", Key, nullable=False, index=True),
    # A document that has the word or once had it. Purging that document erases the word or hands it on.
    Column("owner", Id, nullable=False, index=True),
    Index(
        "search_words_trigrams",
        "word",
        postgresql_using="gin",
        postgresql_ops={"word": "gin_trgm_ops"},
        postgresql_with={"gin_pending_list_limit": 64},
    ),
)

Index("documents_status", documents.c.status)
Index("documents_skipped", documents.c.status, postgresql_where=text("enrichment_skipped"))
