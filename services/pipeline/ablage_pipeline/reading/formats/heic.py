"""HEIC and HEIF, through pillow-heif's own libheif: Debian's is too old for the photos of iOS 18."""

import tempfile
from pathlib import Path

import pillow_heif
from PIL import Image

from ablage_pipeline.reading import Page
from ablage_pipeline.reading.formats.picture import Picture
from ablage_pipeline.reading.ocr import MAX_OCR_PIXELS
from ablage_pipeline.reading.tools.installed import Languages

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=1)


class Heic(Picture):
    decoders = ("HEIF",)

    def frames(self, image: Image.Image) -> list[int]:
        """The file opens at its main picture, which need not be its first."""
        return sorted(range(getattr(image, "n_frames", 1)), key=lambda frame: frame != image.tell())

    def recognise(self, path: Path, number: int, languages: Languages) -> Page:
        with tempfile.NamedTemporaryFile(suffix=".png") as png:
            self.page(path, number, "L", MAX_OCR_PIXELS).save(png.name, compress_level=0, exif=b"", icc_profile=None)
            return Picture().recognise(Path(png.name), 1, languages)
