"""Alembic migrations. Their file names start with their revision, and each follows the one before."""
