"""Files for tests and benchmarks, made from text. The same text always gives the same bytes, unless it is locked."""

import io
import textwrap
from pathlib import Path

import pikepdf
import pillow_heif
import reportlab
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

pillow_heif.register_heif_opener()

# It comes with reportlab, so every machine draws the same letters.
FONT = Path(reportlab.__file__).parent / "fonts" / "Vera.ttf"
POINTS = 11
LEADING = 15
MARGIN = 56


def lines_of(text, width=80):
    return [
        part
        for line in text.splitlines()
        for part in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False) or [""]
    ]


def text_pdf(*pages):
    """A born-digital PDF of A4 pages, which grow longer where their text needs it. Western European letters only."""
    file = io.BytesIO()
    canvas = Canvas(file, invariant=True)
    for page in pages:
        lines = lines_of(page)
        height = max(A4[1], 2 * MARGIN + LEADING * len(lines))
        canvas.setPageSize((A4[0], height))
        block = canvas.beginText(MARGIN, height - MARGIN)
        block.setFont("Helvetica", POINTS, LEADING)
        for line in lines:
            block.textLine(line)
        canvas.drawText(block)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def page_image(text, dpi=200):
    """Black text on a grey-scale slip of white paper that is just large enough for it."""
    scale = dpi / 72
    font = ImageFont.truetype(FONT, POINTS * scale)
    lines = lines_of(text) or [""]
    margin = 24 * scale
    size = (2 * margin + max(map(font.getlength, lines)), 2 * margin + LEADING * scale * len(lines))
    image = Image.new("L", (round(size[0]), round(size[1])), 255)
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        draw.text((margin, margin + LEADING * scale * row), line, font=font, fill=0)
    image.info["dpi"] = (dpi, dpi)
    return image


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def image_file(text, format="PNG"):
    """The format is Pillow's name for it: JPEG, PNG, TIFF, WEBP or HEIF."""
    return saved(page_image(text).convert("RGB"), format, quality=90) if format != "TIFF" else tiff_file(text)


def tiff_file(*pages):
    first, *others = map(page_image, pages)
    return saved(first, "TIFF", save_all=True, append_images=others, compression="tiff_lzw", dpi=first.info["dpi"])


def pictures_pdf(images, dpi=200, quality=85):
    """What a scanner writes: one JPEG a page, and no text."""
    pdf = pikepdf.new()
    for image in images:
        width, height = (pixels * 72 / dpi for pixels in image.size)
        page = pdf.add_blank_page(page_size=(width, height))
        picture = pdf.make_stream(
            saved(image, "JPEG", quality=quality),
            Type=pikepdf.Name.XObject,
            Subtype=pikepdf.Name.Image,
            Width=image.width,
            Height=image.height,
            BitsPerComponent=8,
            ColorSpace=pikepdf.Name.DeviceGray if image.mode == "L" else pikepdf.Name.DeviceRGB,
            Filter=pikepdf.Name.DCTDecode,
        )
        page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Scan=picture))
        page.Contents = pdf.make_stream(f"q {width:f} 0 0 {height:f} 0 0 cm /Scan Do Q".encode())
    return saved_pdf(pdf, deterministic_id=True)


def scan_pdf(*pages, dpi=200):
    return pictures_pdf((page_image(page, dpi) for page in pages), dpi)


def joined(*contents):
    parts = [pikepdf.open(io.BytesIO(content)) for content in contents]
    whole = pikepdf.new()
    for part in parts:
        whole.pages.extend(part.pages)
    return saved_pdf(whole, deterministic_id=True)


def saved_pdf(pdf, **options):
    file = io.BytesIO()
    pdf.save(file, **options)
    return file.getvalue()


def encrypted(content, password):
    """With the empty password, the PDF opens for everyone but forbids copying its text."""
    encryption = pikepdf.Encryption(user=password, owner="the owner's", allow=pikepdf.Permissions(extract=False))
    with pikepdf.open(io.BytesIO(content)) as pdf:
        return saved_pdf(pdf, encryption=encryption)


def locked_pdf(text, password):
    return encrypted(text_pdf(text), password)


def corrupt_pdf(text="nothing"):
    """It starts and ends like a PDF, and has no page."""
    return b"%PDF-1.7\n" + text.encode() + b"\n%%EOF\n"
