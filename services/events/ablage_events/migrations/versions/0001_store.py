"""The event store, the projection and the queue."""

from alembic import op

revision = "0001"
down_revision = None

SQL = """
CREATE TABLE events (
    document_id uuid,
    seq integer CHECK (seq > 0),
    event_type text NOT NULL,
    schema_version integer NOT NULL,
    created_at timestamptz NOT NULL,
    actor text NOT NULL,
    payload_digest bytea NOT NULL,
    hash bytea NOT NULL,
    lease_token uuid,
    PRIMARY KEY (document_id, seq)
);

CREATE TABLE payloads (
    document_id uuid,
    seq integer,
    salt bytea NOT NULL,
    payload jsonb NOT NULL,
    PRIMARY KEY (document_id, seq),
    FOREIGN KEY (document_id, seq) REFERENCES events
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'history is append-only: % on % is refused', TG_OP, TG_TABLE_NAME;
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON payloads EXECUTE FUNCTION refuse_change();

CREATE FUNCTION refuse_unless_purged() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM events WHERE document_id = OLD.document_id AND seq > OLD.seq AND event_type = 'DocumentPurged'
    ) THEN
        RAISE EXCEPTION 'history is append-only: a payload is erased only by a purge';
    END IF;
    RETURN OLD;
END $$;

CREATE TRIGGER erased_by_purge BEFORE DELETE ON payloads FOR EACH ROW EXECUTE FUNCTION refuse_unless_purged();

CREATE TABLE texts (
    document_id uuid PRIMARY KEY,
    text text NOT NULL
);

CREATE TABLE documents (
    id uuid PRIMARY KEY,
    state bytea NOT NULL,
    status text NOT NULL,
    sha256 text UNIQUE,
    created_at timestamptz NOT NULL,
    title text NOT NULL,
    tags text[] NOT NULL,
    correspondent text NOT NULL,
    correspondent_confirmed boolean NOT NULL,
    doc_date date,
    enrichment_skipped boolean NOT NULL,
    model text NOT NULL,
    prompt_version text NOT NULL
);

-- Statistics would keep samples of a purged document's words.
ALTER TABLE payloads ALTER payload SET STATISTICS 0;
ALTER TABLE texts ALTER text SET STATISTICS 0;
ALTER TABLE documents
    ALTER state SET STATISTICS 0,
    ALTER sha256 SET STATISTICS 0,
    ALTER title SET STATISTICS 0,
    ALTER tags SET STATISTICS 0,
    ALTER correspondent SET STATISTICS 0;

-- Every row is rewritten several times and then deleted, so vacuum comes by count, not by share.
CREATE TABLE jobs (
    document_id uuid PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    stage text NOT NULL,
    bulk boolean NOT NULL,
    due_at timestamptz NOT NULL,
    lease_token uuid,
    leased_until timestamptz,
    CHECK ((lease_token IS NULL) = (leased_until IS NULL))
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX jobs_waiting ON jobs (stage, bulk, due_at) WHERE lease_token IS NULL;
CREATE INDEX jobs_leased ON jobs (leased_until) WHERE lease_token IS NOT NULL;

CREATE TABLE orphans (
    document_id uuid PRIMARY KEY,
    due_at timestamptz NOT NULL
);

CREATE TABLE tokens (
    sha256 bytea PRIMARY KEY,
    name text NOT NULL,
    scope text NOT NULL,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz
);
CREATE UNIQUE INDEX tokens_valid ON tokens (name) WHERE revoked_at IS NULL;

CREATE TABLE checks (
    name text PRIMARY KEY,
    report bytea NOT NULL
);
"""


def upgrade() -> None:
    op.execute(SQL)
