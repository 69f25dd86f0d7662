"""The search index."""

from alembic import op

revision = "0002"
down_revision = "0001"

STATEMENTS = """
CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TABLE search_entries (
    document_id uuid PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    created_at timestamptz NOT NULL,
    doc_date date,
    trashed boolean NOT NULL,
    title_key text COLLATE "C" NOT NULL,
    correspondent text COLLATE "C" NOT NULL,
    tags text[] COLLATE "C" NOT NULL,
    lexemes tsvector NOT NULL,
    details text COLLATE "C" NOT NULL,
    passages text COLLATE "C" NOT NULL
) WITH (toast_tuple_target = 128, autovacuum_analyze_scale_factor = 0.05);

-- What filters and orders read stays in the row and the rest moves out, so that a page holds many rows.
ALTER TABLE search_entries
    ALTER title_key SET STORAGE MAIN,
    ALTER correspondent SET STORAGE MAIN,
    ALTER tags SET STORAGE MAIN,
    ALTER lexemes SET STORAGE EXTERNAL,
    ALTER details SET STORAGE EXTERNAL;

-- Statistics would keep a purged document's words, and no plan needs these.
ALTER TABLE search_entries
    ALTER title_key SET STATISTICS 0,
    ALTER correspondent SET STATISTICS 0,
    ALTER tags SET STATISTICS 0,
    ALTER lexemes SET STATISTICS 0,
    ALTER details SET STATISTICS 0,
    ALTER passages SET STATISTICS 0;

CREATE INDEX search_entries_arrival ON search_entries (created_at, document_id);
CREATE INDEX search_entries_title ON search_entries (title_key, created_at, document_id);
CREATE INDEX search_entries_trash ON search_entries (created_at) WHERE trashed;
CREATE INDEX search_entries_date_or_first
    ON search_entries (coalesce(doc_date, '0001-01-01'::date), created_at, document_id);
CREATE INDEX search_entries_date_or_last
    ON search_entries (coalesce(doc_date, '9999-12-31'::date), created_at, document_id);
CREATE INDEX search_entries_lexemes ON search_entries USING gin (lexemes) WITH (gin_pending_list_limit = 512);

CREATE TABLE search_overflow (
    document_id uuid NOT NULL REFERENCES search_entries ON DELETE CASCADE,
    lexemes tsvector NOT NULL
);
ALTER TABLE search_overflow ALTER lexemes SET STATISTICS 0;
CREATE INDEX ix_search_overflow_document_id ON search_overflow (document_id);
CREATE INDEX search_overflow_lexemes ON search_overflow USING gin (lexemes) WITH (fastupdate = off);

CREATE TABLE search_words (
    word text COLLATE "C" NOT NULL,
    owner uuid NOT NULL
);
ALTER TABLE search_words ALTER word SET STATISTICS 0;
CREATE INDEX ix_search_words_word ON search_words (word);
CREATE INDEX ix_search_words_owner ON search_words (owner);
CREATE INDEX search_words_trigrams ON search_words USING gin (word gin_trgm_ops) WITH (gin_pending_list_limit = 64);

CREATE INDEX documents_status ON documents (status);
CREATE INDEX documents_skipped ON documents (status) WHERE enrichment_skipped
"""


def upgrade() -> None:
    for statement in STATEMENTS.split(";"):
        op.execute(statement)
