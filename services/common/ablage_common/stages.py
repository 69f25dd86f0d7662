"""The names of the stages, in the order in which they run."""

STAGES = ("extract", "ocr", "enrich", "index", "file")
