"""Writes the made-up documents in samples/. Run `.venv/bin/python -m scripts.make_samples`."""

import io
import random
from pathlib import Path

import pypdfium2
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4, A5
from reportlab.pdfgen.canvas import Canvas

from tests import paper, wear

SAMPLES = Path(__file__).parent.parent / "samples"
GREY = "#555555"


class Letter:
    """Places are in points from the top left corner."""

    def __init__(self, size, colour, font, bold):
        self.file = io.BytesIO()
        self.canvas = Canvas(self.file, size, invariant=True)
        self.canvas.setTitle("")
        self.width, self.height = size
        self.left, self.right = self.width / 9, self.width * 8 / 9
        self.colour, self.font, self.bold = colour, font, bold

    def write(self, top, text, size=10.5, bold=False, colour="#111111", at=None, flush_right=False):
        self.canvas.setFont(self.bold if bold else self.font, size)
        self.canvas.setFillColor(HexColor(colour))
        draw = self.canvas.drawRightString if flush_right else self.canvas.drawString
        for row, line in enumerate(text.splitlines()):
            draw(at or (self.right if flush_right else self.left), self.height - top - 1.4 * size * row, line)

    def rule(self, top, thickness=0.6):
        self.canvas.setFillColor(HexColor(self.colour))
        self.canvas.rect(self.left, self.height - top, self.right - self.left, thickness, stroke=0, fill=1)

    def head(self, sender, address, recipient, date, subject):
        self.write(74, sender, 20, bold=True, colour=self.colour)
        self.rule(88, 2.5)
        self.write(138, f"{sender} · {address}", 8, colour=GREY)
        self.write(160, recipient)
        self.write(160, date, flush_right=True)
        self.write(262, subject, 14, bold=True)

    def table(self, top, rows):
        """The last row is the sum."""
        for index, (label, amount) in enumerate(rows):
            last = index == len(rows) - 1
            self.write(top + 22 * index, label, bold=last)
            self.write(top + 22 * index, amount, bold=last, flush_right=True)
        self.rule(top - 17)
        self.rule(top + 22 * len(rows) - 36)

    def foot(self, text):
        self.rule(self.height - 72)
        self.write(self.height - 57, text, 8.5, colour=GREY)

    def pdf(self):
        self.canvas.save()
        return self.file.getvalue()

    def picture(self, dpi):
        with pypdfium2.PdfDocument(self.pdf()) as pdf:
            return pdf[0].render(dpi / 72).to_pil().convert("RGB")


def invoice():
    letter = Letter(A4, "#0b5c7a", "Helvetica", "Helvetica-Bold")
    letter.head(
        "Stadtwerke Musterstadt GmbH",
        "Am Wasserturm 4 · 12345 Musterstadt",
        "Erika Mustermann\nLindenstraße 12\n12345 Musterstadt",
        "Rechnungsdatum: 14.02.2025\nKundennummer: 4071 2256\nRechnungsnummer: 2025-018342",
        "Rechnung für Strom 2024",
    )
    letter.write(
        296,
        "Sehr geehrte Frau Mustermann,\n\nvielen Dank für Ihr Vertrauen. Für die Zeit vom 01.01.2024 bis zum "
        "31.12.2024 berechnen wir\nIhnen den Strom, den wir an den Zähler 7730 0415 geliefert haben:",
    )
    rows = [
        ("Arbeitspreis, 2.340 kWh zu 0,28 €", "655,20 €"),
        ("Grundpreis, 12 Monate zu 9,50 €", "114,00 €"),
        ("Umsatzsteuer 19 %", "146,15 €"),
        ("Ihre Abschläge", "-840,00 €"),
        ("Nachzahlung", "75,35 €"),
    ]
    letter.table(392, rows)
    letter.write(
        524,
        "Bitte überweisen Sie den Betrag bis zum 28.02.2025. Ihr monatlicher Abschlag beträgt ab März\n76,00 €. Bei "
        "Fragen zu Ihrer Jahresabrechnung sind wir gern für Sie da.\n\nMit freundlichen Grüßen\nIhr Kundenservice",
    )
    letter.foot("Stadtwerke Musterstadt GmbH · Am Wasserturm 4 · 12345 Musterstadt\nIBAN DE00 1234 5678 0000 4071 22")
    return letter.pdf()


def scan():
    letter = Letter(A4, "#7a1f2b", "Times-Roman", "Times-Bold")
    letter.head(
        "Beispiel Versicherung AG",
        "Hafenweg 21 · 23456 Beispielburg",
        "Erika Mustermann\nLindenstraße 12\n12345 Musterstadt",
        "Beispielburg, 6. November 2024\nVersicherungsschein HR 558 210",
        "Beitragsanpassung Ihrer Hausratversicherung",
    )
    letter.write(
        300,
        "Sehr geehrte Frau Mustermann,\n\nIhre Wohnung ist bei uns gegen Feuer, Einbruch, Leitungswasser und Sturm "
        "versichert.\nWeil Reparaturen teurer geworden sind, steigt die Versicherungssumme auf 58.500 Euro.\nIhr "
        "Jahresbeitrag beträgt ab dem 1. Januar 2025 deshalb 118,40 Euro statt 112,90 Euro.\n\nIhr Fahrrad bleibt bis "
        "1.500 Euro gegen Diebstahl geschützt. Sie müssen nichts tun:\nWir buchen den Beitrag wie gewohnt von Ihrem "
        "Konto ab.\n\nSie können den Vertrag innerhalb eines Monats nach Zugang dieses Schreibens kündigen.\n\n"
        "Mit freundlichen Grüßen\nBeispiel Versicherung AG",
        12,
    )
    letter.foot("Beispiel Versicherung AG · Hafenweg 21 · 23456 Beispielburg")
    return paper.pictures_pdf([wear.scanned(letter.picture(200), random.Random(1), skew=0.7)], quality=32)


def photo():
    letter = Letter(A5, "#1f6b3a", "Helvetica", "Helvetica-Bold")
    letter.write(70, "Fahrradladen Speiche GmbH", 19, bold=True, colour=letter.colour)
    letter.rule(84, 2.5)
    letter.write(104, "Marktplatz 3 · 12345 Musterstadt", colour=GREY)
    letter.write(160, "Quittung für die Inspektion", 15, bold=True)
    letter.write(186, "Datum: 22.04.2025", 11)
    rows = [
        ("Inspektion mit Probefahrt", "59,00 €"),
        ("Bremsbeläge vorn und hinten", "24,80 €"),
        ("Neue Kette", "27,50 €"),
        ("Summe mit 19 % Umsatzsteuer", "111,30 €"),
    ]
    letter.table(244, rows)
    letter.write(366, "Wir haben den Betrag dankend erhalten.\nAuf die Ersatzteile geben wir zwei Jahre Garantie.", 11)
    letter.write(420, "Gute Fahrt!", 13, bold=True, colour=letter.colour)
    taken = wear.photographed(letter.picture(190), random.Random(5))
    return paper.saved(taken.point(lambda value: 262 * (value / 255) ** 0.55), "HEIF", quality=33)


if __name__ == "__main__":
    for name, make in {"rechnung.pdf": invoice, "scan.pdf": scan, "foto.heic": photo}.items():
        (SAMPLES / name).write_bytes(make())
