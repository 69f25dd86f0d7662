"""With --check it writes nothing, and scores each fifth of the letters with weights learnt from the others."""

import sys

from ablage_pipeline.rules import correspondent, date, title
from benchmarks.rules import letters
from scripts.weights import dates, senders, titles
from scripts.weights.learning import check, first_page, learn

chosen = list(letters("training"))
pages = [first_page(letter) for letter in chosen]
for rule, subject in ((date, dates), (correspondent, senders), (title, titles)):
    given = list(subject.examples(chosen, pages))
    if "--check" in sys.argv:
        print(rule.WEIGHTS_FILE.name)
        check(given, rule.likeliest)
    else:
        rows = (f"{weight:+.2f}\t{name}\n" for name, weight in learn(given).items())
        rule.WEIGHTS_FILE.write_text("".join(rows), "utf-8")
