"""Finds the documents in an e-mail."""
