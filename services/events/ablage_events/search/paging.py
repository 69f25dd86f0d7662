"""Walks through hits in order, from a place that a page token names.

A place is made of keys, never of counts, so documents that arrive or go between two pages shift no others.
"""

import base64
import hashlib
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any
from uuid import UUID

from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage_common.errors import Invalid
from ablage_events.search.hits import NEWEST, Hits, Key, Order, Range
from ablage_events.search.ranking import Ranking

# Scoring reads each hit's vector. So a tier is cut into blocks by arrival, and only each block is ordered by score.
BLOCK = 100

_READERS: dict[str, Any] = {
    "timestamptz": datetime.fromisoformat,
    "date": date.fromisoformat,
    "uuid": UUID,
    "text": str,
}


@dataclass(frozen=True)
class Place:
    """Where a hit stands."""

    # How far the query had to be loosened.
    looseness: int = 0
    key: Key = ()
    # The rest is for the order by relevance.
    tier: int = 0
    score: int = 0
    block_first: Key = ()
    block_last: Key = ()


def in_order(hits: Hits, tsquery: str, order: Order, after: Place, limit: int) -> Iterator[Place]:
    return (replace(after, key=key) for key in hits.keys(tsquery, order, Range(after=after.key), limit))


def by_relevance(hits: Hits, ranking: Ranking, after: Place) -> Iterator[Place]:
    for tier in range(after.tier, len(ranking.tiers)):
        resumed = tier == after.tier and bool(after.key)
        within = Range(first=after.block_first, last=after.block_last) if resumed else Range()
        while True:
            # A block that was begun keeps its ends, even if edits have since put more hits between them.
            block = hits.keys(ranking.tiers[tier], NEWEST, within, sys.maxsize if resumed else BLOCK)
            if block:
                scores = hits.scores([key[-1] for key in block], ranking.points, ranking.tiers[:tier])
                ends = (within.first, within.last) if resumed else (block[0], block[-1])
                for score, key in sorted(((scores[key[-1]], key) for key in block if key[-1] in scores), reverse=True):
                    if not resumed or (score, key) < (after.score, after.key):
                        yield Place(after.looseness, key, tier, score, *ends)
            if not resumed and len(block) < BLOCK:
                break
            within, resumed = Range(after=within.last or block[-1]), False


def token(request: ListDocumentsRequest, place: Place) -> str:
    body = json.dumps(list(vars(place).values()), default=str, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(_check(request, body) + body).decode().rstrip("=")


def place(request: ListDocumentsRequest, order: Order) -> Place:
    def key(values: list[str]) -> Key:
        kinds = order.keys.values() if values else ()
        return tuple(_READERS[kind](value.replace("\0", "")) for kind, value in zip(kinds, values, strict=True))

    if not request.page_token:
        return Place()
    try:
        raw = base64.urlsafe_b64decode(request.page_token + "==")
        if raw[:6] == _check(request, raw[6:]):
            looseness, own, tier, score, first, last = json.loads(raw[6:])
            return Place(int(looseness), key(own), max(0, int(tier)), int(score), key(first), key(last))
    except (ValueError, TypeError, AttributeError):
        pass
    raise Invalid("page_token does not belong to this search. Repeat the search that gave it, or leave it out.")


def _check(request: ListDocumentsRequest, body: bytes) -> bytes:
    """Tells a damaged token, or one of another search. It is no secret, as a token opens nothing."""
    search = ListDocumentsRequest()
    search.CopyFrom(request)
    for name in ("page_token", "page_size", "facets"):
        search.ClearField(name)
    return hashlib.blake2b(search.SerializeToString(deterministic=True) + body, digest_size=6).digest()
