"""Verify, rebuild, export and restore. Each goes through the archive a page at a time, over REST."""
