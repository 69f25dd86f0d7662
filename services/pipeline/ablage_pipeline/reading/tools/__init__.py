"""One module for each outside tool, with its quirks."""
