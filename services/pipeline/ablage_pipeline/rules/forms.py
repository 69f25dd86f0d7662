"""The form of a mention: the one thing that says most about a date, such as a label of issue or a town before it."""

import re

from ablage_pipeline.rules.labels import OTHER, OWN, names_kind, sorts_of
from ablage_pipeline.rules.mentions import JOINTS, Mention
from ablage_pipeline.rules.sheet import SENTENCE, Sheet
from ablage_pipeline.rules.words import fold

# Forms that behave alike.
GROUPS = {
    "own": ("kind", "plain", "issued", "place", "town"),
    "likely": ("made", "signed", "invoice", "report", "attested", "kind of", "numbered", "mixed"),
    "bare": ("alone", "timed", "leading"),
    "event": ("order", "state", "date", "done", "unknown", "name"),
    "other": ("of", "past", "yours", "service", "planned"),
    "foreign": ("never", "birth", "ahead", "start", "edition", "prose"),
}
GROUP_OF = {form: group for group, forms in GROUPS.items() for form in forms}

PLACE = re.compile(r"([A-ZÄÖÜ(][^\s,\d]+)(, ?(?:den|am|d\.|dem|le|op|il|dnia|a)?|[.;]? den)?$")
# What stands in the name of a town, and not in that of a person.
TOWN = re.compile(
    r"\b(Bad|Sankt|St|Markt|Groß|Klein|Alt|Neu|Königs|New|San|Santa|L[ao]s|Fort|Port|\w+(isch|stadt|bad)"
    r"|am|an|im|ob|bei|[A-Z]{2})\b|\w \("
)
# How near the end a signature stands.
LAST_LINES = 3


def form_of(sheet: Sheet, mention: Mention, kind: str) -> str:
    """`kind` is what the heading calls the document."""
    if mention.is_never_own:
        return "never"
    form = _by_place(sheet, mention) or _by_sentence(mention) or _by_label(mention, kind) or _by_shape(mention)
    # A slip may have no date but that of the service. A letter that has lost its own is not dated by another.
    is_earlier = form in ("past", "service") and sheet.salutation is not None
    is_answered = form == "yours" and "of" in mention.sorts and not names_kind(mention.label, kind)
    is_other = is_earlier or is_answered or GROUP_OF[form] == "foreign"
    return "never" if is_other and mention.source == "before" else form


def _by_place(sheet: Sheet, mention: Mention) -> str:
    """A name and a comma before a date tell where a letter was written, or who was born."""
    lead, sorts = mention.before, mention.sorts
    if not lead[:1].isupper():
        lead = f"{mention.left or mention.above} {lead}".strip()
    place = PLACE.search(lead)
    if not place or "birth" in sorts:
        return ""
    if (place[2] or (mention.before and not sorts)) and "person" not in sorts and place[1] in _towns(sheet):
        return "town"
    name = re.split(r"\d |(?i:datum|date): ", lead[: place.end(1)])[-1]
    if not place[2] or SENTENCE.search(fold(name)):
        return ""
    if ":" not in name and (" " not in name or TOWN.search(name) or "den" in place[2]):
        return "place"
    signs = mention.row >= max(len(sheet.lines) - LAST_LINES, LAST_LINES) and ":" not in name
    return "signed" if signs or sorts & OWN else "birth" if "person" in sorts else "name"


def _towns(sheet: Sheet) -> list[str]:
    return " ".join(re.findall(r"\b\d{4,5} ((?:[A-Z][\w.]+ )?[A-ZÄÖÜ][\w-]+)", sheet.text)).split()


def _by_sentence(mention: Mention) -> str:
    """A sentence tells of something else, unless the document dates itself in it."""
    sorts, opening = mention.sorts, sorts_of(fold(" ".join(mention.before.split()[:2])))
    if not is_prose(mention):
        return "attested" if opening & {"made", "signed", "issued"} and not sorts & (OWN | OTHER) else ""
    said = sorts_of(fold(f"{mention.before} {mention.after}"))
    is_attested = (said & OWN and said & {"this", "signed"}) or "this" in sorts or (sorts | opening) & OWN
    return "attested" if is_attested and "ahead" not in sorts else "prose"


def is_prose(mention: Mention) -> bool:
    lead = mention.before or (mention.above if mention.source == "before" else "")
    if not lead[-1:].isalpha() or "plain" in mention.sorts:
        return False
    words = f"{lead} {mention.after}"
    small = sum(word.islower() for word in words.split())
    is_ended = small > 1 and re.match(r"(.*[a-z]{4})?[.!]( |$)", mention.after)
    return bool(small > 3 or is_ended or SENTENCE.search(fold(words)) or lead in JOINTS)


def _by_label(mention: Mention, kind: str) -> str:
    sorts, is_named = mention.sorts, names_kind(mention.label, kind)
    if "of" in sorts and not sorts & OWN and "yours" not in sorts:
        if is_named or (kind and kind in fold(f"{mention.left or mention.above} {mention.before}")):
            return "past" if "past" in sorts else "kind of"
        return "numbered" if "number" in sorts and not sorts & OTHER else "of"
    is_named = is_named and bool(sorts & {"date", "done"})
    if other := sorts & OTHER:
        return "mixed" if sorts & OWN or is_named else min(other)
    if is_named:
        return "kind"
    return min(sorts & OWN or sorts & {"order", "state"} or sorts & {"date", "done"}, default="")


def _by_shape(mention: Mention) -> str:
    if mention.source == "before" or mention.label.endswith(":"):
        return "numbered" if "number" in mention.sorts and mention.before.endswith("/") else "unknown"
    return "timed" if mention.timed else "leading" if mention.after else "alone"
