"""Moves over from paperless-ngx: reads its export, and sends each document to the archive."""
