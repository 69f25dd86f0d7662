"""The examples from which a document's title is learnt."""

from ablage_pipeline.rules.cells import cells_of, sort_of
from ablage_pipeline.rules.headlines import headlines_in
from ablage_pipeline.rules.sheet import Sheet
from scripts.weights.learning import Example


def examples(chosen, pages):
    """A label gives only some words of the title. Of the cells that hold them, a bold one is meant, or the first."""
    for number, (letter, page) in enumerate(zip(chosen, pages, strict=True)):
        bold = [cell.strip(" #") for row in letter.rows for cell in row.split("|") if cell.strip().startswith("#")]
        if Sheet.of(page.text).mail_headers:
            continue
        rows = page.layout or page.text
        views = [("in rows", rows, letter.correspondent), ("in reading order", page.text, letter.correspondent)]
        if number % 3 == 0:
            views.append(("with no sender found", rows, ""))
        for view, text, sender in views:
            candidates, meant = headlines(text, sender, letter.title, bold)
            yield Example(number, view, candidates, meant)
            # Nearly all of these letters have a subject line. Many real ones have none.
            if meant and number % 2 and view != "in reading order" and Sheet.of(text).salutation is not None:
                others, _ = headlines(text.replace(meant, "", 1), sender, letter.title, bold)
                if not any("kind" in each.traits for each in others):
                    yield Example(number, "without its subject", others, "")


def headlines(text, sender, expected, bold):
    sheet = Sheet.of(text)
    candidates = headlines_in(sheet, cells_of(sheet), sender)
    right = [text for each in candidates for text in each.readings if expected.casefold() in text.casefold()]
    right.sort(key=lambda text: (not text.startswith(tuple(bold)), sort_of(text) in ("prose", "field")))
    is_meant = expected and right and (right[0] in bold or not right[0].endswith((".", ",")))
    return candidates, right[0] if is_meant else ""
