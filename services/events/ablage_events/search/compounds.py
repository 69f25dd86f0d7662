"""Where a German or English word may fall into parts.

No dictionary knows every compound, so a part may start wherever a word could. The index holds the rest of the word
from each such place, and a search for a part is a search for how those rests begin.
"""

import re

MIN_PART = 3

_ONSET = r"sch[lmnrw]?|s[cpt][lr]?|s[hklmnwz]|(?:ch|pf|ph|th|[bcfgkp])[lr]?|[dtw]r|[gk]n|[tz]w|[rw]h|ps|[^\W\d_aeiou]"
# Any vowel could begin a part, which would triple the index. These are the ways in which words do begin.
_VOWEL_ONSET = (
    r"ab|ac[ckt]|ad[adrv]|ae|agen[cdt]|ai|ak[aktuz]|al[abgklpt]|am[abopt]|an[abefghklmnprstwz]|ap|ar[bcmtz]|ass|at[elt]"
    r"|au[cdfgkst]|ebene|ec[ko]|ed[eiu]|eff|eh[er]|ei[cdgmns]|el[et][cgkme]|elte|em[abp]|en[dgt].{2}|ende$|ener|er[a-z]{3}"
    r"|erbe|ess[ei]|eta[gt]|eu[lr]|ev[ae]|ex|id[ey]|im[abmp]|in[a-fh-z].{2}|info|iso|ob|oe|of[ef]|ol[eikptw]|on[kl]|op"
    r"|or[dgit]|ost|out|own|ub[eu]|ueb|ufer|uhr|um[a-z]{2}|un[a-fh-z]|up|ur[a-z]{3}|us[ae]"
)
_START = re.compile(
    rf"(?=.{{{MIN_PART}}})"
    rf"(?:(?=[aeiou])(?={_VOWEL_ONSET})|(?![aeiou]|(?<=c)[hk])(?=(?:{_ONSET})[aeiouy]|kfz|[lp]kw))"
)
# How a word can end: Miet|vertrag, but not Mietv|ertrag.
_END = re.compile(r"(?:[aeiouy]h?[lrmn]{0,3}(?:s?ch|[cgps]h|ck|[fp]f|pp|dt|gd|[bcdfgkpvwx])?[stz]{0,4}h?|kfz|kw)$")
_PREFIXES = frozenset(["ab", "an", "be", "ei", "er", "ge", "in", "ol", "re", "um", "un", "ur", "zu"])
# Endings of the word, which are no parts.
_ENDINGS = re.compile(
    r"[^aeiou]{0,3}(?:e[mnrs]?$|ern$|e?r?ung(?:s|en|$))|(?:l?i(?:ch|g|sch)|end)(?:e[mnrs]?$|$|keit|ung)"
)
# Common words in which another stands by accident: Amt in gesamt, Eis in Hinweis, Osten in Kosten.
_UNDIVIDED = re.compile(
    r"gesamt|wort|sofort|port|weis|preis|kreis|gebue?hr|fue?hr|heirat|vorrat|inserat|parat|start|karte|warte|ferent"
    r"|kurrent|parent|current|schaft|schrift|statt|stadt|leist|reich|strom|sprech|fracht|kosten|pflicht|rechnung|sicher"
    r"|steuer|nummer|scheid|scheinig|zahl|trag|schutz|stell|schlu[es]|schuss|brauch|spruch|krank|grund|konto|kasse|termin"
)


def rests(word: str) -> list[str]:
    """The word from each place where a later part may start. It is in lower case and has no accents."""
    inside = {place for match in _UNDIVIDED.finditer(word) for place in range(match.start() + 1, match.end())}
    places = (match.start() for match in _START.finditer(word, 2))
    return [word[place:] for place in places if place not in inside and _is_seam(word, place)]


def _is_seam(word: str, place: int) -> bool:
    if _ENDINGS.match(word, place):
        return False
    if place < MIN_PART:
        # Only a long word follows a mere prefix: Ab|rechnung, but not Be|rat.
        return len(word) - place >= 2 * MIN_PART and word[:place] in _PREFIXES
    return bool(_END.search(word, max(0, place - 9), place))
