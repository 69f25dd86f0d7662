"""The events service: the only owner of PostgreSQL, and the one that decides what happens next."""
