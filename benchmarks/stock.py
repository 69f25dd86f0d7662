"""Fills an archive with many seeded German letters in minutes.

The rows are written in bulk, through the real analysis. They have no events and no originals, so they can be listed,
searched and read, but not changed or verified.
"""

import hashlib
import multiprocessing
import os
import random
import uuid
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from itertools import accumulate

from sqlalchemy import create_engine, make_url

from ablage.v1.state_pb2 import State
from ablage_events import projection
from ablage_events.search import analysis, entries, indexing

WORDS_PER_LETTER = 300
BATCH = 1000
FIRST_ARRIVAL = datetime(2015, 1, 1, tzinfo=UTC)

SMALL = """
der die und Sie in für den zu wir von mit Ihre das auf im ist bitte des eine bei an uns nicht dem Ihnen oder ein werden
zum Ihrer sich wird bis am aus nach haben sind zur über können als auch dieser Ihren wenn sehr vom unter gerne wurde
bereits folgende weitere innerhalb erhalten gemäß jährlich monatlich fällig überweisen beachten mitteilen
""".split()  # noqa: SIM905
# Most frequent first. They also end the compounds.
HEADS = """
Rechnung Betrag Vertrag Versicherung Nummer Konto Zahlung Kosten Beitrag Leistung Frist Bescheid Antrag Steuer
Abrechnung Termin Gebühr Preis Angebot Bestätigung Zeitraum Erklärung Kündigung Mahnung Nachweis Auskunft Schein Tarif
Änderung Erhöhung Erstattung Vereinbarung Bescheinigung Bedingung Schutz Verbrauch Zuschuss Prüfung Meldung Auszug Amt
Kasse Geld Plan Stelle Pflicht Anspruch Summe Grenze Bericht Gutachten Wartung Lieferung Beratung Vollmacht Urkunde
""".split()  # noqa: SIM905
MODIFIERS = """
Kunden Jahres Monats Kranken Renten Strom Gas Wasser Miet Neben Haftpflicht Hausrat Lebens Unfall Lohn Kinder Einkommen
Grund Kfz Berufs Privat Rechts Pflege Zahn Arzt Reise Gebäude Heiz Betriebs Umsatz Gewerbe Spar Kredit Giro Bau Wohn
Arbeits Sozial Zusatz Sonder Gesamt Schluss Voraus Nach Mindest Service Mobilfunk Internet Schul Eltern Alters Fahrzeug
Werkstatt Garantie Schadens Anschluss Abfall Kirchen Vereins Depot Darlehens Energie Verwaltungs
""".split()  # noqa: SIM905
ONSETS = """
b br d dr f fl fr g gr h k kl kr l m n p pf r s sch schl schw sp st t tr v w z
""".split()  # noqa: SIM905
RHYMES = """
a ach al am an and ang ar au e eck ei eim el en er ess i ich ie in ind itz o och ol or u uch un ung ä ö ü
""".split()  # noqa: SIM905
ENDINGS = ["", "", "", "en", "er", "e", "lich", "ung", "t", "mann", "berg"]


@cache
def vocabulary(seed):
    """400,000 words by rank, and their summed Zipf weights."""
    chance = random.Random(seed)

    def invented(rank):
        length = chance.choice((1, 1, 2) if rank < 3000 else (2, 2, 2, 3))
        syllables = (chance.choice(ONSETS) + chance.choice(RHYMES) for _ in range(length))
        return "".join(syllables) + chance.choice(ENDINGS)

    def compound(rank):
        # The rarer a compound, the longer and stranger it is.
        front = chance.choices(MODIFIERS, k=1 if rank < 15_000 else 2) if chance.random() < 0.6 else [invented(0)]
        head = chance.choice(HEADS) + chance.choice(("", "", "", "en", "s"))
        return ("-" if front[-1] == "Kfz" else "").join(["".join(front), head]).capitalize()

    words = dict.fromkeys(SMALL[:20] + [word for pair in zip(SMALL[20:], HEADS, strict=False) for word in pair] + HEADS)
    while len(words) < 400_000:
        words[compound(len(words)) if chance.random() < 0.25 else invented(len(words))] = None
    return list(words), list(accumulate(1 / (rank + 2.7) ** 1.1 for rank in range(len(words))))


def zipf(chance, values):
    return values[int(len(values) ** chance.random()) - 1]


@cache
def labels(seed):
    """The tags and the correspondents, most used first."""
    rare = vocabulary(seed)[0][200_000:201_500]
    return [word.lower() for word in HEADS + MODIFIERS], [f"{name.capitalize()} GmbH" for name in rare]


def reference(number):
    """What only the letter with this number has."""
    return f"RE-{7_000_000 + number * 7}"


def letter(seed, number):
    """The state and the text of a letter. Letters arrive in the order of their numbers."""
    chance = random.Random(f"{seed}:{number}")
    words, weights = vocabulary(seed)
    tags, correspondents = labels(seed)
    drawn = chance.choices(words, cum_weights=weights, k=WORDS_PER_LETTER - 30)
    day = date(2015, 1, 1) + timedelta(days=chance.randrange(3650))
    sender = zipf(chance, correspondents)
    account = random.Random(sender)
    subject = f"{zipf(chance, HEADS)} {chance.choice(words[150:5000]).capitalize()} {day.year}"
    lines = [
        f"{sender}, Postfach {account.randrange(1000, 9999)}, {account.randrange(10000, 99999)} Berlin",
        f"Datum: {day:%d.%m.%Y}   Unser Zeichen: {reference(number)}",
        subject,
        "Sehr geehrte Damen und Herren,",
        *(" ".join(drawn[start : start + 10]) for start in range(0, len(drawn), 10)),
        f"Zu zahlen: {chance.randrange(1, 999)},{chance.randrange(100):02} €. Mit freundlichen Grüßen",
        f"Telefon 030 {account.randrange(100000, 999999)}, IBAN DE{account.randrange(10, 99)} "
        + " ".join(str(account.randrange(1000, 9999)) for _ in range(4))
        + " 00",
    ]
    text = "\n".join(lines)
    state = State(filed=True)
    document = state.document
    document.id = str(uuid.UUID(int=chance.getrandbits(128), version=4))
    document.sha256 = hashlib.sha256(text.encode()).hexdigest()
    document.version, document.status, document.page_count, document.language = 5, "filed", 1, "de"
    document.filename, document.mime_type = f"scan-{number}.pdf", "application/pdf"
    document.title, document.correspondent, document.doc_date = subject, sender, day.isoformat()
    document.summary = " ".join(drawn[:20])
    document.tags.extend(sorted({zipf(chance, tags) for _ in range(3)}))
    document.origins.update(dict.fromkeys(("title", "summary", "tags", "correspondent", "doc_date"), "llm"))
    document.created_at.FromDatetime(FIRST_ARRIVAL + timedelta(minutes=30 * number))
    document.updated_at.CopyFrom(document.created_at)
    return state, text


def connect(url):
    return create_engine(make_url(url).set(drivername="postgresql+psycopg"))


def _copy(connection, table, rows):
    with connection.connection.cursor().copy(f"COPY {table} ({', '.join(rows[0])}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(list(row.values()))


def _load(url, seed, numbers):
    documents, texts, indexed, owners = [], [], [], {}
    for number in numbers:
        state, text = letter(seed, number)
        document = state.document
        details, body = indexing.index_details(document), indexing.index_text(text)
        lexemes = f"{indexing.tsvector(body.lexemes)} {indexing.tsvector(details.lexemes)}"
        documents.append(projection.row(state))
        texts.append({"document_id": document.id, "text": text})
        indexed.append(entries.row(document, details) | {"passages": body.passages, "lexemes": lexemes})
        owners |= dict.fromkeys(body.lexemes | details.lexemes, document.id)
    engine = connect(url)
    with engine.begin() as connection:
        for table, rows in (("documents", documents), ("texts", texts), ("search_entries", indexed)):
            _copy(connection, table, rows)
    engine.dispose()
    return {word: owner for word, owner in owners.items() if analysis.is_word(word)}


def fill(url, numbers, seed):
    """Add the letters with these numbers, a range, to the migrated database at the URL. Nothing else may write."""
    engine = connect(url).execution_options(isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        run = connection.exec_driver_sql
        # Building a GIN index at once is many times faster than growing it.
        names = "('search_entries_lexemes', 'search_words_trigrams')"
        indexes = run(f"SELECT indexname, indexdef FROM pg_indexes WHERE indexname IN {names}").all()
        run(f"DROP INDEX {', '.join(name for name, _ in indexes)}")
        owners = {}
        batches = [numbers[start : start + BATCH] for start in range(0, len(numbers), BATCH)]
        with ProcessPoolExecutor(min(4, os.cpu_count()), multiprocessing.get_context("spawn")) as pool:
            for found in pool.map(partial(_load, url, seed), batches):
                owners |= found
        known = set(run("SELECT word FROM search_words").scalars())
        _copy(
            connection, "search_words", [{"word": w, "owner": owner} for w, owner in owners.items() if w not in known]
        )
        run("SET maintenance_work_mem = '512MB'")
        for _, definition in indexes:
            run(definition)
        run("VACUUM ANALYZE")
    engine.dispose()
