"""The stored weights belong to today's traits. If this fails, run `make weights`."""

import pytest

from ablage_pipeline.rules import correspondent, date, title
from ablage_pipeline.rules.choice import weights_in
from benchmarks.rules import letters
from scripts.weights import dates, senders, titles
from scripts.weights.learning import first_page


@pytest.fixture(scope="module")
def training():
    chosen = list(letters("training"))
    return chosen, [first_page(letter) for letter in chosen]


@pytest.mark.parametrize(
    ("rule", "subject", "share"),
    [(date, dates, 0.99), (correspondent, senders, 0.95), (title, titles, 0.95)],
    ids=["date", "sender", "title"],
)
def test_the_weights_fit_the_traits(training, rule, subject, share):
    given, weights = list(subject.examples(*training)), weights_in(rule.WEIGHTS_FILE)
    traits = {trait for example in given for candidate in example.candidates for trait in candidate.traits}
    assert {trait for trait, weight in weights.items() if abs(weight) >= 0.5} <= traits
    right = [rule.likeliest(each.candidates, weights) == each.answer for each in given if each.view == "in rows"]
    assert sum(right) >= share * len(right)
