"""Tells the pictures that decorate a message from those that are documents."""

import io
import re

# No legible page or receipt is smaller. Banners are wide, but not this high.
PAGE_HEIGHT = 480
PAGE_LONG_SIDE = 640
# Icons are no higher, and two lines of scanned text are.
ICON_HEIGHT = 128
# A large logo is shown small.
SHOWN_AS_LOGO = 250
# Forwarding turns a signature's pictures into attachments, with the names that they were given.
LOGO_NAME = re.compile(r"^(image\d{3}\.|outlook-|~wrd)|logo|banner|signatur|facebook|linkedin|instagram", re.IGNORECASE)


def is_logo(size: tuple[int, int], name: str, *, embedded: bool, shown_width: int | None) -> bool:
    """`embedded` is for a picture that is a piece of the message's HTML, which phones also do with photos."""
    width, height = size
    if height <= ICON_HEIGHT:
        return True
    if height < PAGE_HEIGHT or max(width, height) < PAGE_LONG_SIDE:
        return embedded or bool(LOGO_NAME.search(name))
    # Cameras and scanners give no squares, and no names like these.
    looks_drawn = width == height or bool(LOGO_NAME.search(name))
    return embedded and looks_drawn and (shown_width or width) <= SHOWN_AS_LOGO


def shown_widths(html: str) -> dict[str, int | None]:
    """For each Content-ID that the HTML shows, the width in pixels that it asks for."""
    widths = {}
    for tag in re.findall(r"<[^<>]+>", html):
        if reference := re.search(r"""cid:([^"'\s>)]+)""", tag):
            width = re.search(r"""(?<![\w-])width\s{0,9}[=:]\s{0,9}["']?(\d{1,5})(?:px)?["';\s>]""", tag)
            widths[reference[1]] = int(width[1]) if width else None
    return widths


def size_of(picture: bytes) -> tuple[int, int] | None:
    """Only the header is read. None for other formats, which mail programs do not show in a signature."""
    from PIL import Image

    try:
        return Image.open(io.BytesIO(picture), formats=("PNG", "JPEG", "GIF", "WEBP", "BMP")).size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
