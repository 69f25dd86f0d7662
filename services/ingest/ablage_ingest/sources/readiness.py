"""What becomes of a file in the watched folder, and how long it must have been left alone before."""

import enum
import re
from dataclasses import dataclass

from ablage_common.errors import Unsupported
from ablage_ingest import filetypes
from ablage_ingest.intake import Spooled
from ablage_ingest.sources import wholeness

# The first few bytes of any of these would pass for plain text.
_NOT_TEXT = re.compile(r".*\.(pdf|jpe?g|png|tiff?|webp|hei[cf]|docx|odt)", re.IGNORECASE | re.DOTALL)
AGAIN = "Scan or copy it again. To archive it as it is, upload it."


class Wait(enum.Enum):
    # A moment, for a writer that is still at work.
    QUIET = enum.auto()
    # Longer than a scanner's pause between two pages.
    PAUSE = enum.auto()
    # Until there is no more hope for it.
    GIVE_UP = enum.auto()


@dataclass(frozen=True)
class Verdict:
    wait: Wait
    # Why it is to be set aside, or "" if it is to be archived.
    refusal: str = ""


def judge(spooled: Spooled, name: str) -> Verdict:
    if not any(head := spooled.rewound().read(1024)):
        return Verdict(Wait.GIVE_UP, "The file stayed empty. Scan or copy it again.")
    try:
        mime_type = filetypes.tell(spooled.file)
    except Unsupported as refusal:
        # An office file looks like any damaged ZIP file until its last bytes are there.
        may_grow = _NOT_TEXT.fullmatch(name) or len(head) < len(b"RIFF....WEBP")
        return Verdict(Wait.GIVE_UP if may_grow else Wait.PAUSE, str(refusal))
    if mime_type == "text/plain" and _NOT_TEXT.fullmatch(name):
        return Verdict(Wait.GIVE_UP, f"The file is not what its name says, or it is incomplete. {AGAIN}")
    return {
        wholeness.WHOLE: Verdict(Wait.QUIET),
        wholeness.UNSURE: Verdict(Wait.PAUSE),
        wholeness.CUT_SHORT: Verdict(Wait.GIVE_UP, f"The file is incomplete: its end never came. {AGAIN}"),
    }[wholeness.of_file(spooled.file, mime_type)]
