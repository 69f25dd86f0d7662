"""JPEG, PNG, WebP and TIFF."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageSequence, PngImagePlugin
from PIL.TiffImagePlugin import TiffImageFile

from ablage_pipeline.reading import MAX_PAGES, MAX_PIXELS, Page, Reading, Unreadable, preview
from ablage_pipeline.reading.formats import Format
from ablage_pipeline.reading.ocr import MAX_OCR_PIXELS, MAX_OCR_SIDE
from ablage_pipeline.reading.tools.installed import Languages

CORRUPT = "The picture is corrupt, or of a rare kind that cannot be decoded. Save it again as JPEG or PNG and add that."
# The limit is checked for each frame, with a message of our own.
Image.MAX_IMAGE_PIXELS = None
# Photoshop's metadata can pass Pillow's limit for one chunk. Its limit for all of them together stays.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
# How to set upright what has each value of the EXIF orientation.
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Picture(Format):
    # Pillow's names. It would otherwise try every decoder that it has.
    decoders: tuple[str, ...] = ("JPEG", "PNG", "WEBP")

    def frames(self, image: Image.Image) -> list[int]:
        """Those that are pages. The further frames of these formats are thumbnails, depth maps or animation."""
        return [0]

    def prepare(self, path: Path, passwords_file: Path | None) -> int:
        with self._open(path) as image:
            return len(self.frames(image))

    def read(self, path: Path) -> Reading:
        return Reading([Page(method="pending", reason="It is a picture.")] * self.prepare(path, None), "pillow")

    def recognise(self, path: Path, number: int, languages: Languages) -> Page:
        from ablage_pipeline.reading.ocr import recognition

        return recognition.recognise(self.page(path, number, "L", MAX_OCR_PIXELS), languages)

    def first_page(self, path: Path) -> Image.Image:
        return self.page(path, 1, "RGB", 6 * preview.WIDTH**2)

    def page(self, path: Path, number: int, mode: str, max_pixels: int) -> Image.Image:
        """Upright, on white, with 8 bits a channel and square pixels."""
        with self._open(path) as file:
            file.seek(self.frames(file)[number - 1])
            if file.width * file.height > MAX_PIXELS:
                raise Unreadable(f"The picture has more than {MAX_PIXELS // 10**6} million pixels. Save it smaller.")
            scale = min(1, math.sqrt(max_pixels / (file.width * file.height)), MAX_OCR_SIDE / max(file.size))
            size = _scaled(file, scale)
            file.draft(mode, size)
            file.load()
            image = _on_white(file).convert(mode).resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
            # Pillow turns a TIFF as it loads, and then drops the tag.
            turn = UPRIGHT.get(_orientation(file))
            return image if turn is None else image.transpose(turn)

    @contextlib.contextmanager
    def _open(self, path: Path) -> Iterator[Image.Image]:
        try:
            with Image.open(path, formats=self.decoders) as image:
                yield image
        except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, TypeError, LookupError) as error:
            # Pillow's decoders raise all of these. Only the system's own errors have a number.
            if isinstance(error, OSError) and error.errno:
                raise
            raise Unreadable(CORRUPT) from None


class Tiff(Picture):
    decoders = ("TIFF",)

    def frames(self, image: Image.Image) -> list[int]:
        assert isinstance(image, TiffImageFile)
        pages = []
        for frame, _ in zip(range(2 * MAX_PAGES + 1), ImageSequence.Iterator(image), strict=False):
            # NewSubfileType marks thumbnails and masks.
            if not image.tag_v2.get(254, 0) & 0b101:
                pages.append(frame)
        return pages or [0]


def _scaled(image: Image.Image, scale: float) -> tuple[int, int]:
    """A fax has half as many rows to the inch as it has columns."""
    across, down = (float(dpi) for dpi in image.info.get("dpi", (1, 1)))
    stretch = across / down if down > 0 and 0.25 <= across / down <= 4 else 1
    return math.ceil(image.width * scale * max(1, 1 / stretch)), math.ceil(image.height * scale * max(1, stretch))


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(0x0112, 1))
    except (SyntaxError, ValueError, TypeError, OSError):
        return 1


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep samples at 255. Scanners use 12 to 16 of the bits.
        deep = image.convert("F")
        brightest = max(float(deep.getextrema()[1]), 1e-6)  # type: ignore[arg-type]
        return deep.point(lambda value: value * (255 / brightest)).convert("L")
    if image.mode == "LAB":
        return image.getchannel("L")
    if not image.has_transparency_data:
        return image
    coloured = image.convert("RGBA")
    # White letters on nothing are meant for a dark page.
    seen = coloured.convert("L").histogram(coloured.getchannel("A"))
    page = Image.new("RGB", image.size, "white" if any(seen[:200]) else "black")
    page.paste(coloured, mask=coloured)
    return page
