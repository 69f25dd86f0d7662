"""The ingest service: the only owner of the files."""
