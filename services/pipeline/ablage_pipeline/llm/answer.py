"""Reading a model's answer, and keeping of it only what the document supports."""

import datetime
import json
import re
from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from ablage.v1.event_pb2 import DocumentEnriched
from ablage_pipeline.rules.correspondent import is_reader, spelt_as_known
from ablage_pipeline.rules.date import could_be_dated
from ablage_pipeline.rules.language import COMMON_WORDS
from ablage_pipeline.rules.names import core
from ablage_pipeline.rules.words import shorten, visible, words
from ablage_pipeline.work import TryAgain

MAX_TITLE = 150
MAX_SUMMARY = 1000
MAX_NAME = 150
MAX_TAG = 40
MAX_TAGS = 8

REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]")
REASONING_START = re.compile(r"\s*(<(think|thinking|reasoning)>|\[THINK\])")
FENCED = re.compile(r"```(?i:json)?\s*(?=\{)")
# What models write where they were asked for "".
NOTHING = frozenset(["", "-", "null", "none", "n/a", "unknown", "unbekannt", "keine", "nicht angegeben"])
PLURAL_ENDINGS = ("", "s", "n", "en", "e", "es")
LANGUAGE_CODES = frozenset(
    re.findall(
        r"\w\w",
        """af am ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fo fr fy ga gd gl gu ha he hi hr hu hy id is
        it ja ka kk km kn ko ku ky la lb lo lt lv mk ml mn mr ms mt my nb ne nl nn no pa pl ps pt rm ro ru si sk sl so
        sq sr sv sw ta te tg th ti tk tl tr uk ur uz vi xh yi yo zh zu""",
    )
)
LANGUAGE_NAMES = {"german": "de", "deutsch": "de", "deu": "de", "ger": "de", "english": "en", "eng": "en"}


class Answer(BaseModel, strict=True):
    title: str
    summary: str | None
    tags: list[str] | None
    doc_date: str | None = None
    language: str | None = None
    correspondent: str | None = None


def parse(content: str) -> Answer:
    """The JSON object in a message, which may stand behind reasoning, in a fence or between remarks."""
    if not content.lstrip().startswith("{"):
        content = REASONING_END.split(content)[-1]
    fence = None if content.lstrip().startswith("{") else FENCED.search(content)
    start = 0 if re.match(r'\s*\[\s*[{"]', content) else fence.end() if fence else content.find("{")
    try:
        if REASONING_START.match(content):
            raise ValueError
        found, _ = json.JSONDecoder(strict=False).raw_decode(content[max(start, 0) :].lstrip())
    except (ValueError, RecursionError):
        raise TryAgain("The LLM's answer is not valid JSON. If that keeps happening, use a larger model.") from None
    if isinstance(found, dict):
        found = {name: _cleaned(value) for name, value in found.items() if name in Answer.model_fields}
    try:
        answer = Answer.model_validate(found)
    except ValidationError as error:
        wrong = sorted({str(fault["loc"][0]) for fault in error.errors() if fault["loc"]})
        fault = f"missing or of the wrong type: {', '.join(wrong)}" if wrong else "it is not a JSON object"
        raise TryAgain(f"The LLM's answer has the wrong shape ({fault}).") from None
    if not words(answer.title) or _is_nothing(answer.title):
        raise TryAgain("The LLM's answer has an empty title.")
    return answer


def checked(
    answer: Answer,
    text: str,
    *,
    language: str,
    received: datetime.date,
    tags: Sequence[str],
    correspondents: Sequence[str],
) -> DocumentEnriched:
    """`text` is what the model was shown, and `language` what the rules make of it."""
    values = {
        "doc_date": _date(answer.doc_date or "", text, language, received),
        "language": _language(answer.language or "", language),
        "correspondent": _correspondent(answer.correspondent or "", text, correspondents),
    }
    return DocumentEnriched(
        title=shorten(answer.title, MAX_TITLE),
        summary="" if _is_nothing(answer.summary) else shorten(answer.summary or "", MAX_SUMMARY),
        tags=_tags(answer.tags or [], tags),
        doc_date=values["doc_date"],
        language=values["language"],
        correspondent=values["correspondent"],
        dropped=[name for name, kept in values.items() if not kept and not _is_nothing(getattr(answer, name))],
    )


def _cleaned(value: object) -> object:
    if isinstance(value, list):
        return [_cleaned(each) if isinstance(each, str) else each for each in value[:100]]
    return " ".join(visible(value[: 4 * MAX_SUMMARY]).split()) if isinstance(value, str) else value


def _is_nothing(value: str | None) -> bool:
    return (value or "").casefold() in NOTHING


def _date(given: str, text: str, language: str, received: datetime.date) -> str:
    try:
        date = datetime.date.fromisoformat(given[:10])
    except ValueError:
        return ""
    return date.isoformat() if could_be_dated(text, date, language, received) else ""


def _language(given: str, by_rules: str) -> str:
    name = re.split("[-_ ]", given.lower())[0]
    code = LANGUAGE_NAMES.get(name, name)
    # The rules take a language that they do not know for its neighbour, such as Catalan for Spanish.
    beyond_rules = code not in COMMON_WORDS and by_rules not in ("de", "en")
    return code if code in LANGUAGE_CODES and (by_rules in ("", code) or beyond_rules) else ""


def _correspondent(given: str, text: str, known: Sequence[str]) -> str:
    if _is_nothing(given) or len(given) > MAX_NAME or not (name := core(given)):
        return ""
    if is_reader(given, text):
        return ""
    # Chinese and Japanese have no spaces between words.
    written = f" {' '.join(name)} " in f" {' '.join(core(text))} " or (given[0] > "\u3000" and given in text)
    return spelt_as_known(given, known) if written else ""


def _tags(given: list[str], existing: Sequence[str]) -> list[str]:
    """In the model's order. Where there are too many, those that the archive has are the ones that stay."""
    spellings = {"".join(words(tag)): tag for tag in reversed(existing)}
    chosen: dict[str, None] = {}
    for tag in (tag.lstrip("#,; ").rstrip(",;. ") for tag in given):
        if (key := "".join(words(tag))) and not _is_nothing(tag):
            known = next((spellings[form] for form in _forms(key) if form in spellings), None)
            if known or len(tag) <= MAX_TAG:
                chosen[known or spellings.setdefault(key, tag)] = None
    in_archive = set(existing)
    kept = sorted(chosen, key=lambda tag: tag not in in_archive)[:MAX_TAGS]
    return [tag for tag in chosen if tag in kept]


def _forms(key: str) -> list[str]:
    """A word, then its likely plurals and singulars. Short words differ by less than an ending: "Reis", "Reise"."""
    forms = [key + ending for ending in PLURAL_ENDINGS] + [key.removesuffix(ending) for ending in PLURAL_ENDINGS]
    return [
        form
        for form in forms
        if form == key or min(len(form), len(key)) > 4 or form in (key + "s", key[:-1] * key.endswith("s"))
    ]
