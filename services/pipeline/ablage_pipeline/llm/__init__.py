"""Asking an OpenAI-compatible server to describe a document, and checking what it says."""
