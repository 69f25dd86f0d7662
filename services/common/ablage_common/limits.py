"""Limits that more than one service must know."""

MIB = 1024 * 1024

CHUNK_BYTES = MIB // 4
# 2,000 dense pages are about 10 MiB of text.
MAX_TEXT_BYTES = 32 * MIB
MAX_MESSAGE_BYTES = 2 * MAX_TEXT_BYTES
