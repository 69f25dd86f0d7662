"""How long search, list and get take through REST at 10,000 and at 100,000 documents."""

import random
import statistics
import tempfile
import time

from benchmarks import stock
from benchmarks.table import Row
from tests import harness

SEARCH_MS, PLAIN_MS, GROWTH = 50, 10, 2


def requests(seed, count, stored):
    """For each kind of request its target and `count` paths with parameters. They suit any archive from `stored` up."""
    chance = random.Random(seed)
    rare_words = set(stock.vocabulary(seed)[0][2000:])
    pick = chance.choice

    def some(make):
        return [("/v1/documents", make()) for _ in range(count)]

    def year():
        number = chance.randrange(2015, 2025)
        return {"date_from": f"{number}-01-01", "date_to": f"{number}-12-31"}

    def label():
        details = document()[0].document
        return pick([{"tag": pick(details.tags)}, {"correspondent": details.correspondent}, year()])

    def rare():
        return pick([word for word in document()[1].split() if word in rare_words])

    def typo():
        word = pick([head for head in stock.HEADS if len(head) > 6])
        place = chance.randrange(2, len(word) - 2)
        return word[:place] + "x" + word[place + 1 :]

    def document():
        return stock.letter(seed, chance.randrange(stored))

    def pair():
        return " ".join(pick(document()[1].splitlines()[4:-2]).split()[2:4])

    return {
        "rare word": (SEARCH_MS, some(lambda: {"q": rare()})),
        "reference number": (SEARCH_MS, some(lambda: {"q": stock.reference(chance.randrange(stored))})),
        "common word": (SEARCH_MS, some(lambda: {"q": pick(stock.HEADS)})),
        "word part": (SEARCH_MS, some(lambda: {"q": pick(stock.MODIFIERS)})),
        "filter": (SEARCH_MS, some(label)),
        "common word and filter": (SEARCH_MS, some(lambda: {"q": pick(stock.HEADS), **label()})),
        "two words": (SEARCH_MS, some(lambda: {"q": f"{pick(stock.MODIFIERS)} {pick(stock.HEADS)}"})),
        "common word with facets": (None, some(lambda: {"q": pick(stock.HEADS), "facets": True})),
        "first three letters": (None, some(lambda: {"q": pick(stock.HEADS)[:3]})),
        "typo": (None, some(lambda: {"q": typo()})),
        "phrase": (None, some(lambda: {"q": f'"{pair()}"'})),
        "list": (PLAIN_MS, some(dict)),
        "get": (PLAIN_MS, [(f"/v1/documents/{document()[0].document.id}", {}) for _ in range(count)]),
    }


def milliseconds(api, path, parameters):
    started = time.perf_counter()
    answer = api.get(path, params=parameters)
    elapsed = time.perf_counter() - started
    body = answer.raise_for_status().json()
    # An empty answer would be quick for the wrong reason. Only a word with a filter may fairly have none.
    assert body.get("id") or body["documents"] or len(parameters) > 1, f"nothing found for {parameters}"
    return elapsed * 1000


def p95(api, calls):
    """Each request is sent once, after a few others of its kind have warmed the services up."""
    times = [milliseconds(api, *call) for call in calls][len(calls) // 6 :]
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def run(seed, quick):
    small, large = (2000, 4000) if quick else (10_000, 100_000)
    kinds = requests(seed, 24 if quick else 120, small)
    measured = {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, harness.up(folder) as api:
        for numbers in (range(small), range(small, large)):
            stock.fill(api.database_url, numbers, seed)
            measured[numbers.stop] = {kind: p95(api, calls) for kind, (_, calls) in kinds.items()}
    for kind, (target, _) in kinds.items():
        before, after = measured[small][kind], measured[large][kind]
        figure = f"{after:.1f} ms, {after / before:.1f} times the {before:.1f} ms at {small:,}"
        work = f"{kind.capitalize()}, p95 at {large:,} documents"
        if target is None or quick:
            yield Row(work, figure)
        elif target == PLAIN_MS:
            yield Row(work, figure, f"at most {target} ms", after <= target)
        else:
            yield Row(work, figure, f"at most {target} ms and {GROWTH} times", after <= min(target, GROWTH * before))
