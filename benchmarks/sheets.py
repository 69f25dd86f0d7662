"""Seeded letters of about 230 words on A4, in German or English, with a letterhead, a table and small print."""

import re
import textwrap
from collections import Counter

from PIL import Image, ImageDraw, ImageFont

from tests import paper

FONTS = ("LiberationSans-Regular.ttf", "LiberationSerif-Regular.ttf", "DejaVuSans.ttf", "DejaVuSerif.ttf")
NAMES = ("Albrecht", "Brückner", "Demir", "Engelhardt", "Fuchs", "Kowalski", "Lindqvist", "Nguyen", "Schäfer", "Weiß")
PLACES = ("Augsburg", "Bielefeld", "Göttingen", "Lübeck", "Münster", "Potsdam", "Tübingen", "Würzburg")
GERMAN = {
    "trade": ("Versicherung AG", "Hausverwaltung GmbH", "Energie und Wasser", "Steuerberatung", "Sanitär KG"),
    "street": ("Lindenstraße", "Am Mühlbach", "Goethestraße", "Kastanienallee", "Hafenweg"),
    "subject": ("Jahresabrechnung", "Beitragsanpassung", "Kündigungsbestätigung", "Zahlungserinnerung", "Angebot"),
    "greeting": ("Sehr geehrte Frau {name},", "Sehr geehrter Herr {name},"),
    "item": ("Grundgebühr", "Wartung der Heizung", "Arbeitszeit", "Anfahrt", "Ersatzteile", "Müllabfuhr"),
    "close": ("Mit freundlichen Grüßen",),
    "sentence": (
        "Vielen Dank für Ihre Nachricht vom {date}, die wir inzwischen sorgfältig geprüft haben.",
        "Bitte überweisen Sie den offenen Betrag von {amount} Euro bis zum {date} auf unser Konto.",
        "Ihr Vertrag mit der Nummer {number} verlängert sich um zwölf Monate, wenn Sie nicht widersprechen.",
        "Wegen gestiegener Kosten für Material und Löhne müssen wir den monatlichen Abschlag erhöhen.",
        "Unser Mitarbeiter Herr {name} wird die Zähler am {date} zwischen acht und zwölf Uhr ablesen.",
        "Sollten Sie verhindert sein, vereinbaren Sie bitte rechtzeitig einen anderen Termin mit uns.",
        "Das Guthaben in Höhe von {amount} Euro erstatten wir Ihnen in den nächsten Tagen.",
        "Gegen diesen Bescheid können Sie innerhalb eines Monats schriftlich Einspruch einlegen.",
        "Die beigefügten Unterlagen benötigen Sie für Ihre Steuererklärung, bewahren Sie sie daher gut auf.",
        "Für Rückfragen erreichen Sie unsere Geschäftsstelle in {place} werktags bis achtzehn Uhr.",
        "Nach unseren Aufzeichnungen lag Ihr Verbrauch deutlich unter dem des vergangenen Jahres.",
        "Änderungen Ihrer Anschrift oder Bankverbindung teilen Sie uns bitte unverzüglich mit.",
        "Der Schaden wurde von einem unabhängigen Sachverständigen auf {amount} Euro geschätzt.",
        "Im Übrigen gelten unsere allgemeinen Geschäftsbedingungen in der Fassung vom {date}.",
    ),
}
ENGLISH = {
    "trade": ("Insurance Ltd", "Property Services", "Water and Power", "Accountants", "Plumbing Company"),
    "street": ("Station Road", "Mill Lane", "Harbour Street", "Chestnut Avenue"),
    "subject": ("Annual statement", "Change of premium", "Notice of cancellation", "Payment reminder", "Quotation"),
    "greeting": ("Dear Ms {name},", "Dear Mr {name},"),
    "item": ("Standing charge", "Boiler service", "Labour", "Travel", "Spare parts", "Waste collection"),
    "close": ("Yours sincerely",),
    "sentence": (
        "Thank you for your message of {date}, which we have now considered with care.",
        "Please transfer the outstanding amount of {amount} euros to our account by {date}.",
        "Your contract with the number {number} renews for twelve months unless you object.",
        "Because materials and wages have become dearer, we must raise the monthly instalment.",
        "Our engineer Mr {name} will read the meters on {date} between eight and noon.",
        "Should you be away on that day, kindly arrange another appointment in good time.",
        "We will refund your credit of {amount} euros within the next few days.",
        "You may appeal against this decision in writing within one month of receiving it.",
        "You will need the enclosed papers for your tax return, so keep them somewhere safe.",
        "Our office in {place} answers questions on working days until six in the evening.",
        "According to our records, your consumption was well below that of the previous year.",
        "Let us know without delay whenever your address or your bank details change.",
        "An independent surveyor has estimated the damage at {amount} euros.",
        "In all other respects, our general terms apply in the version of {date}.",
    ),
}


def letter(rng, dpi=300):
    """Returns the sheet and its text. One letter in four is English."""
    phrases = ENGLISH if rng.random() < 0.25 else GERMAN
    family, points, scale = rng.choice(FONTS), rng.choice((10, 10.5, 11)), dpi / 72
    sheet = Image.new("RGB", (round(595 * scale), round(842 * scale)), "white")
    draw, written = ImageDraw.Draw(sheet), []

    def fill(pattern):
        return pattern.format(
            name=rng.choice(NAMES),
            place=rng.choice(PLACES),
            number=rng.randrange(10**6, 10**8),
            amount=f"{rng.randrange(12, 990)},{rng.randrange(100):02}",
            date=f"{rng.randint(1, 28):02}.{rng.randint(1, 12):02}.{rng.randint(2015, 2026)}",
            **{key: rng.choice(phrases[key]) for key in ("trade", "street", "subject", "item")},
        )

    def write(left, top, patterns, size=points, colour="black"):
        for pattern in patterns:
            written.append(fill(pattern))
            draw.text((left * scale, top * scale), written[-1], font=_font(family, size * scale), fill=colour)
            top += 1.35 * size
        return top + size

    colour = rng.choice(("navy", "darkred", "darkgreen"))
    draw.ellipse([point * scale for point in (490, 40, 530, 80)], colour)
    write(64, 48, ["{name} {trade}"], 18, colour)
    write(64, 130, ["Familie {name}", f"{{street}} {rng.randint(1, 99)}", f"{rng.randint(10000, 99999)} {{place}}"])
    write(380, 130, ["{place}, {date}", "Nr. {number}"])
    top = write(64, write(64, 220, ["{subject}"], points + 2), [rng.choice(phrases["greeting"])])
    sentences = [fill(sentence) for sentence in rng.sample(phrases["sentence"], 12)]
    for start in range(0, 12, 4):
        top = write(64, top, textwrap.wrap(" ".join(sentences[start : start + 4]), 78))
    write(400, top, ["{amount} EUR"] * 3)
    top = write(64, top, rng.sample(phrases["item"], 3))
    write(64, top, [*phrases["close"], "{name}"])
    draw.line([point * scale for point in (64, 780, 530, 780)], colour, round(scale / 2))
    write(64, 788, ["{name} {trade}, {street} 7, {place}", "Telefon 0421 {number}, Konto {number}"], 8, "#444")
    return sheet, "\n".join(written)


def _font(family, pixels):
    try:
        return ImageFont.truetype(family, pixels)
    except OSError:
        return ImageFont.truetype(paper.FONT, pixels)


def recall(texts, truths):
    """The share of the true words that were read, counted page by page. Search ignores soft hyphens."""
    found = total = 0
    for pair in zip(texts, truths, strict=True):
        read, true = (Counter(re.findall(r"\w+", text.replace("\xad", "").casefold())) for text in pair)
        found, total = found + (read & true).total(), total + true.total()
    return found / total
