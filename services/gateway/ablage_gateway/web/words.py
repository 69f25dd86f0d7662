"""The app's own words, in the visitor's language. Dates and amounts are left to the browser, which knows its zone."""

import re
import tomllib
from functools import cache
from pathlib import Path

# In the order of the translations in words.toml.
LANGUAGES = ("en", "de")


def language_for(accept_language: str) -> str:
    wishes = re.findall(r"([a-z]+)[\w-]*\s*(?:;\s*q=(\d(?:\.\d*)?))?", accept_language[:1000].lower())
    known = [(name, float(weight or 1)) for name, weight in wishes if name in LANGUAGES and float(weight or 1)]
    return str(max(known, key=lambda wish: wish[1])[0]) if known else LANGUAGES[0]


@cache
def catalogue() -> dict[str, list[str]]:
    sections = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
    return {f"{section}.{key}": texts for section, entries in sections.items() for key, texts in entries.items()}


class Words:
    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, key: str, /, **values: object) -> str:
        """Plain text, never markup. Of `one|many`, the value `n` chooses."""
        forms = catalogue()[key][LANGUAGES.index(self.language)].split("|")
        form = forms[0] if values.get("n") == 1 else forms[-1]
        return form.format_map({name: self.number(v) if isinstance(v, int) else v for name, v in values.items()})

    def knows(self, key: str) -> bool:
        return key in catalogue()

    def get(self, key: str, default: str = "") -> str:
        """For names that come from the services, which may know more of them than the catalogue does."""
        return self(key) if self.knows(key) else default

    def number(self, value: int) -> str:
        return f"{value:,}".replace(",", self("app.thousands"))

    def cause(self, message: str) -> str:
        """Services speak English. This is a translation of their commonest messages, or ""."""
        for key, (pattern, *_) in catalogue().items():
            if key.startswith("cause.") and self.language != "en" and (found := re.search(pattern, message)):
                return self(key, **found.groupdict())
        return ""
