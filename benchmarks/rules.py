"""How often the built-in rules are right about made-up letters that the real tools have read, and what they cost.

The letters and their labels are model-written. In `letters/`, each begins with "=== date | language | correspondent |
part of its title", with "-" for none. "|" parts the cells of a row, "#" makes a cell bold and "~" makes it small.
"""

import datetime
import io
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pypdfium2
from PIL import Image, ImageFilter
from reportlab.lib.pagesizes import A4
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from ablage_pipeline.rules import describe
from benchmarks.table import Row
from tests import paper
from tests.desk import Desk

# The weights are learnt from training/. Nothing is learnt from unseen/, and no rule is mended for it.
LETTERS = Path(__file__).parent / "letters"
RECEIVED = datetime.date(2026, 6, 1)
FONTS = [("Helvetica", "Helvetica-Bold"), ("Times-Roman", "Times-Bold")]


@dataclass(frozen=True)
class Letter:
    doc_date: str
    language: str
    correspondent: str
    title: str
    rows: list[str]


def letters(folder):
    for path in sorted((LETTERS / folder).glob("*.txt")):
        for part in ("\n" + path.read_text("utf-8")).split("\n=== ")[1:]:
            labels, *rows = part.rstrip().splitlines()
            yield Letter(*("" if label == "-" else label for label in labels.split(" | ")), rows)


def printed(letter, chance):
    """What is too long for its cell or for the page is set smaller."""
    file = io.BytesIO()
    canvas = Canvas(file, A4)
    (plain, bold), size = chance.choice(FONTS), min(chance.choice([10, 11]), 550 / max(len(letter.rows), 1))
    for number, row in enumerate(letter.rows):
        cells = [cell.strip() for cell in row.split("|")]
        columns = {2: [0, 290], 3: [0, 250, 380]}.get(len(cells)) or range(0, 500, 500 // len(cells))
        filled = [(x, cell) for x, cell in zip(columns, cells, strict=False) if cell]
        for (x, cell), (end, _) in pairwise([*filled, (530, "")]):
            font, points = {"#": (bold, size + 2), "~": (plain, size - 3)}.get(cell[0], (plain, size))
            text = cell.lstrip("#~")
            canvas.setFont(font, min(points, (end - x - 10) / max(stringWidth(text, font, 1), 1)))
            canvas.drawString(56 + x, 780 - 1.35 * size * number, text)
    canvas.save()
    return file.getvalue()


def scanned(pdf, chance, dpi=200):
    """Tilted, soft and grainy."""
    with pypdfium2.PdfDocument(pdf) as document:
        image = document[0].render(dpi / 72, grayscale=True).to_pil()
    image = image.rotate(chance.uniform(-1, 1), Image.Resampling.BILINEAR, fillcolor=255)
    grain = Image.frombytes("L", image.size, chance.randbytes(image.width * image.height))
    return paper.pictures_pdf([Image.blend(image.filter(ImageFilter.GaussianBlur(0.6)), grain, 0.1)], dpi, quality=60)


def described(pdf):
    desk = Desk(pdf)
    desk.document.filename = "scan_0042.pdf"
    desk.document.created_at.FromJsonString(f"{RECEIVED}T12:00:00Z")
    desk.read()
    return (desk.recognised or desk.extracted).details


def run(seed, quick):
    chance = random.Random(seed)
    training, unseen = list(letters("training"))[:: 40 if quick else 1], list(letters("unseen"))[:: 16 if quick else 1]
    yield from accuracy("training letters, PDFs", training, [printed(letter, chance) for letter in training])
    if unseen:
        pdfs = [printed(letter, chance) for letter in unseen]
        yield from accuracy("unseen letters, PDFs", unseen, pdfs)
        yield from accuracy("unseen letters, scans", unseen, [scanned(pdf, chance) for pdf in pdfs])
    yield from cost()


def accuracy(work, chosen, pdfs):
    with ThreadPoolExecutor(2) as pool:
        pairs = list(zip(chosen, pool.map(described, pdfs), strict=True))
    for field in ("doc_date", "language", "correspondent", "title"):
        misses = [getattr(found, field) for letter, found in pairs if not is_right(field, letter, found)]
        share = 1 - len(misses) / len(pairs)
        measured = f"{share:.1%} of {len(pairs)}; {sum(map(bool, misses))} wrong, {misses.count('')} left empty"
        yield Row(f"Right {field}, {work}", measured, *(("96%", share >= 0.96) if field == "doc_date" else ()))


def is_right(field, letter, found):
    expected, given = getattr(letter, field).casefold(), getattr(found, field).casefold()
    return expected in given if field == "title" else expected == given


def cost():
    known = [f"Firma {number} Handel GmbH" for number in range(5000)]
    texts = ["\n".join(letter.rows) for letter in letters("training")][::30]
    for work, inputs in [
        ("a letter", texts),
        ("2,000 dense pages", ["\f".join(["\n".join(texts[:12])] * 2000)]),
        ("one line of 30 MB", ["Rechnung vom 01.02.2024 " * 1_250_000]),
    ]:
        describe(inputs[0], "scan.pdf", known, RECEIVED)
        started = time.process_time()
        for text in inputs * 5:
            describe(text, "scan.pdf", known, RECEIVED)
        each = (time.process_time() - started) / len(inputs) / 5
        yield Row(f"Rules on {work}, 5,000 correspondents known", f"{each * 1000:.1f} ms of CPU")
