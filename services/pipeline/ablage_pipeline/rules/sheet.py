"""The part of a text that the rules read, and the parts of a letter in it."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

from ablage_pipeline.rules.columns import rejoined
from ablage_pipeline.rules.words import fold, tidy, words

# A dense page has about 5,000 characters. Columns that are laid out with spaces take three times as many.
OPENING_CHARACTERS = 7000
ENDING_CHARACTERS = 1500
PADDING = 3
MAX_ROWS = 400
MAX_LINE_CHARACTERS = 400
# A first page with less is a cover, or the back of a sheet.
COVER_CHARACTERS = 80

# Between the cells of a row there are exactly two spaces.
GAP = "  "
CELL = re.compile(r"\S+(?: \S+)*")
WIDE_SPACE = re.compile(r"\s*(?:\t|\s\s| \| )\s*")
SPACED_OUT = re.compile(r"(?<!\S)(?:[A-ZÄÖÜ] )(?:[A-Za-zÄÖÜäöü] ){3,}[A-Za-zÄÖÜäöü](?!\S)")
SALUTATION = re.compile(
    r"\W{0,2}(sehr ge+h?rt|(meine? )?liebe[rs]? |servus\b|guten (tag|morgen|abend)|hallo\b|moin\b|gruss gott|gruezi"
    r"|werte[rs]? |dear\b|hello\b|hi\b[ ,]|good (morning|afternoon)|to whom it may|ladies and gentlemen"
    r"|gentlemen[:,]|madame,|monsieur,|bonjour|geachte |gentile |egregio |estimad[oa]|szanown)"
)
NO_ONE = frozenset(words("geehrte Damen und Herren Tag Dr Sir Sirs or Madam and of the"))
CLOSING = re.compile(
    r"\W{0,2}((mit )?(freundlich|best|herzlich|viel|lieb|kollegial)\w* (\w+ )?gr\w{2,6}\b|hochachtungsvoll"
    r"|(very )?(sincerely|truly yours)|yours (sincerely|faithfully|truly)|((kind|best|warm) )?regards|best wishes"
    r"|alles liebe|(gruss|grusse|(deine?|eure?) (?!\w+ung\b)\w+|(with|lots of) love|love|best"
    r"|cordially|respectfully)\W?$)"
)
# Words that labels, names and headings seldom have.
SENTENCE = re.compile(
    r"\b(wir|sie|ich|ist|sind|wird|werden|wurde|bitte|dank|kann|diese[rs]?|we|you|is|are|was|will|has|have|please|this)\b"
)
PROSE = re.compile(rf"^(?=(\S+ ){{4}}).*{SENTENCE.pattern}|[a-z]{{2}}[.!?]$|^(\S+ ){{3}}.*\d\.$")
SUM = re.compile(r"(?im)^\W*(summe|gesamt\w*|total|subtotal|zu zahlen)\b")
CLOCK = re.compile(r"\b[0-2]?\d:[0-5]\d\b")
MAIL_HEADER = re.compile(r"(from|von|to|an|cc|date|datum|sent|gesendet|subject|betreff):")
STREET = re.compile(
    r"(stra(ss|b)e|str\.?|weg|platz|allee|gasse|ring|damm|ufer|markt|chaussee|postfach|\bbox) ?\d"
    r"|^(am|an de[rmn]|im|in de[rn]|auf de[rm]|zu[rm]) [a-z -]{3,25} \d{1,3} ?[a-z]?\b"
    r"|\b\d+[a-z]?,? ([\w.']+ ){1,3}(street|st|road|rd|avenue|ave|lane|drive|dr|way|boulevard|blvd|close|court|place"
    r"|square|parkway|plaza|terrace|crescent|gardens|row)\b"
)
US_POSTCODE = re.compile(
    r"[A-Za-z],? +(A[LKZR]|C[AOT]|D[CE](?! \d{5} [A-Z][a-z])|FL|GA|HI|I[DLNA]|K[SY]|LA|M[EDAINSOT]|N[EVHJMYCD]|O[HKR]"
    r"|PA|RI|S[CD]|T[NX]|UT|V[TA]|W[AVIY]|California|Texas|Florida|New York|Illinois|Ohio|Nevada),? +\d{5}\b"
)
UK_POSTCODE = re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b")
CANADIAN_POSTCODE = re.compile(r"\b[ABCEGHJ-NPRSTVXY]\d[A-Z] \d[A-Z]\d\b")
AUSTRALIAN_POSTCODE = re.compile(r"\b(NSW|VIC|QLD|[WS]A|TAS|ACT|NT) +\d{4}\b(?![/-])")
IRISH_POSTCODE = re.compile(r"\b([AC-FHKNPRTV-Y]\d\d|D6W) [AC-FHKNPRTV-Y][AC-FHKNPRTV-Y\d]{3}\b")
POSTCODE = re.compile(
    r"(?<![\w/.-])([A-Z]{1,2}-)?(\d{5}|(?!19|20)\d{4}) [A-ZÄÖÜ][a-zäöüß]|"
    + "|".join(
        each.pattern for each in (US_POSTCODE, UK_POSTCODE, CANADIAN_POSTCODE, AUSTRALIAN_POSTCODE, IRISH_POSTCODE)
    )
)


@dataclass(frozen=True)
class Line:
    text: str
    folded: str
    # Lines with no empty line between them have the same number.
    block: int
    first_page: bool
    # The column at which each cell began, before the gaps were closed.
    starts: tuple[int, ...] = ()

    @property
    def cells(self) -> list[str]:
        return self.text.split(GAP)

    def start(self, cell: int) -> int:
        return self.starts[cell] if cell < len(self.starts) else sum(len(each + GAP) for each in self.cells[:cell])


@dataclass(frozen=True)
class Sheet:
    """The lines that are not empty, from a text's opening and from its ending, where contracts are signed."""

    lines: list[Line]

    @classmethod
    def of(cls, text: str) -> Self:
        start = found.start() if (found := re.search(r"\S", text)) else 0
        opening = text[start : start + PADDING * OPENING_CHARACTERS]
        rows: list[str] = []
        starts: dict[str, tuple[int, ...]] = {}
        read = size = first_rows = 0
        for row in opening.splitlines(keepends=True):
            if size > OPENING_CHARACTERS or len(rows) >= MAX_ROWS:
                break
            rows.append(_clean(row))
            starts.setdefault(rows[-1], tuple(cell.start() for cell in CELL.finditer(row)) if GAP in row else ())
            read, size = read + len(row), size + len(rows[-1])
            if row.endswith("\f") and size > COVER_CHARACTERS:
                first_rows = first_rows or len(rows)
        # The first of these rows may have lost its beginning.
        ending = text[max(start + read, len(text) - ENDING_CHARACTERS) :].splitlines()[1:][-MAX_ROWS // 5 :]
        first_rows = first_rows or len(rows)
        first = _blocks(rows[:first_rows])
        blocks = first + _blocks([*rows[first_rows:], "", *map(_clean, ending)])
        numbered = ((n, row) for n, block in enumerate(blocks) for row in block)
        return cls([Line(row, fold(row), n, n < len(first), starts.get(row, ())) for n, row in numbered])

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def salutation(self) -> int | None:
        """The number of the line that greets the reader."""
        found = (n for n, line in enumerate(self.lines) if line.first_page and SALUTATION.match(line.folded))
        return next((n for n in found if not CLOSING.match(self.lines[n].folded)), None)

    @cached_property
    def greeted(self) -> set[str]:
        """The words of the name in the salutation."""
        greeting = "" if self.salutation is None else self.lines[self.salutation].text
        return set(words(greeting[:60])[1:]) - NO_ONE

    @cached_property
    def closing(self) -> int | None:
        """The number of the line that bids farewell."""
        return next((n for n, line in enumerate(self.lines) if CLOSING.match(line.folded)), None)

    def in_body(self, row: int) -> bool:
        """Whether a line stands between salutation and closing. With no closing, the last sentence ends the body."""
        if self.salutation is None or row <= self.salutation:
            return False
        if self.closing is not None:
            return row < self.closing
        return row <= self._last_prose or not self.lines[row].first_page

    @cached_property
    def _last_prose(self) -> int:
        prose = (n for n, line in enumerate(self.lines) if line.first_page and PROSE.search(line.folded))
        return max(prose, default=-1)

    @cached_property
    def head(self) -> list[Line]:
        """What stands above the salutation, or else the first page."""
        return [line for line in self.lines[: self.salutation] if line.first_page]

    @cached_property
    def is_till(self) -> bool:
        """Whether it is a till's receipt, with a time and a sum."""
        is_letter = self.salutation is not None or self.mail_headers
        return not is_letter and bool(CLOCK.search(self.text) and SUM.search(self.text))

    @cached_property
    def mail_headers(self) -> list[Line]:
        """The header lines, if the text is an e-mail or the print of one."""
        headers = [line for line in self.head[:8] if MAIL_HEADER.match(line.folded)]
        return headers if len(headers) >= 2 and any(line.folded.startswith(("from", "von")) for line in headers) else []


def is_address(text: str) -> bool:
    return bool(POSTCODE.search(text) or STREET.search(fold(text)))


def _blocks(rows: list[str]) -> list[list[str]]:
    return [block for block in rejoined([list(run) for filled, run in groupby(rows, bool) if filled], GAP) if block]


def _clean(row: str) -> str:
    row = tidy(row[: PADDING * MAX_LINE_CHARACTERS]).strip()
    row = SPACED_OUT.sub(lambda word: word[0].replace(" ", ""), row)
    return WIDE_SPACE.sub(GAP, row)[:MAX_LINE_CHARACTERS]
