"""The memory of the sources."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("CREATE TABLE source_marks (mark bytea PRIMARY KEY)")
