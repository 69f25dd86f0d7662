"""The tables. The migrations build them, and a test holds the two together."""

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Date,
    DateTime,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    Uuid,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

metadata = MetaData()

Id = Uuid(as_uuid=False)
Moment = DateTime(timezone=True)

# The envelopes. Triggers refuse UPDATE, DELETE and TRUNCATE.
events = Table(
    "events",
    metadata,
    Column("document_id", Id, primary_key=True),
    Column("seq", Integer, CheckConstraint("seq > 0"), primary_key=True),
    Column("event_type", Text, nullable=False),
    Column("schema_version", Integer, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("actor", Text, nullable=False),
    Column("payload_digest", LargeBinary, nullable=False),
    Column("hash", LargeBinary, nullable=False),
    # The lease under which a worker reported it, so that a repeated report is recognised. Not part of the history.
    Column("lease_token", Id),
)

# Triggers refuse UPDATE and TRUNCATE, and DELETE unless the document is purged.
payloads = Table(
    "payloads",
    metadata,
    Column("document_id", Id, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("salt", LargeBinary, nullable=False),
    Column("payload", JSONB, nullable=False),
    ForeignKeyConstraint(["document_id", "seq"], [events.c.document_id, events.c.seq]),
)

# Each document's current text. The event that recorded it has its hash.
texts = Table(
    "texts",
    metadata,
    Column("document_id", Id, primary_key=True),
    Column("text", Text, nullable=False),
)

# The projection. `state` is the folded ablage.v1.State; the other columns repeat what queries need of it.
documents = Table(
    "documents",
    metadata,
    Column("id", Id, primary_key=True),
    Column("state", LargeBinary, nullable=False),
    Column("status", Text, nullable=False),
    # NULL once purged, so that the same bytes can come in again.
    Column("sha256", Text, unique=True),
    Column("created_at", Moment, nullable=False),
    Column("title", Text, nullable=False),
    Column("tags", ARRAY(Text), nullable=False),
    Column("correspondent", Text, nullable=False),
    Column("correspondent_confirmed", Boolean, nullable=False),
    Column("doc_date", Date),
    Column("enrichment_skipped", Boolean, nullable=False),
    Column("model", Text, nullable=False),
    Column("prompt_version", Text, nullable=False),
)

# The queue: at most one row for a document, gone when it has nothing left to do.
jobs = Table(
    "jobs",
    metadata,
    Column("document_id", Id, ForeignKey(documents.c.id, ondelete="CASCADE"), primary_key=True),
    Column("stage", Text, nullable=False),
    Column("bulk", Boolean, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("lease_token", Id),
    Column("leased_until", Moment),
    CheckConstraint("(lease_token IS NULL) = (leased_until IS NULL)"),
    Index("jobs_waiting", "stage", "bulk", "due_at", postgresql_where=text("lease_token IS NULL")),
    Index("jobs_leased", "leased_until", postgresql_where=text("lease_token IS NOT NULL")),
)

# Document ids whose files no document owns. See orphanage.py.
orphans = Table(
    "orphans",
    metadata,
    Column("document_id", Id, primary_key=True),
    Column("due_at", Moment, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("sha256", LargeBinary, primary_key=True),
    Column("name", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    # A revoked row stays, so that a restart with the same ABLAGE_TOKEN does not bring it back.
    Column("revoked_at", Moment),
    Index("tokens_valid", "name", unique=True, postgresql_where=text("revoked_at IS NULL")),
)

# The last ablage.v1.Check of each part of the archive.
checks = Table(
    "checks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("report", LargeBinary, nullable=False),
)

# See SourceService.
source_marks = Table("source_marks", metadata, Column("mark", LargeBinary, primary_key=True))
