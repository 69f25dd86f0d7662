"""From the picture of a page to its text."""

# A larger picture is shrunk first. This is A2 at 300 dpi.
MAX_OCR_PIXELS = 36_000_000
# Tesseract keeps coordinates in 16 bits.
MAX_OCR_SIDE = 30_000

ILLEGIBLE = "It seems to hold writing, but OCR could read none. It may be handwritten, blurred or in another script."
