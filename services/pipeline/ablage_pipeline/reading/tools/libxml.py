"""XML and HTML, through lxml. Nothing is fetched and no entity is expanded."""

import codecs
import re

from lxml import etree

from ablage_pipeline.reading import Unreadable

Element = etree._Element

# A thousand pages from Word have about 2 million tags, nested about 30 deep.
MAX_TAGS = 8_000_000
MAX_DEPTH = 200
HTML_BLOCKS = {"p", "div", "br", "tr", "li", "dt", "dd", "blockquote", "pre", "hr", *(f"h{n}" for n in range(1, 7))}


def parse(content: bytes) -> Element:
    """The tags lose their namespaces, which differ between the versions of a format."""
    if content.count(b"<") > MAX_TAGS:
        raise Unreadable(f"Its XML has more than {MAX_TAGS:,} tags. Save it as a PDF and add that.")
    # An invoice's attachment is one text node, which may be larger than libxml2 allows by default.
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(content.removeprefix(codecs.BOM_UTF8).lstrip(), parser)
    except etree.XMLSyntaxError as error:
        cause = "The file is corrupt, or not in the encoding that it declares"
        raise Unreadable(f"{cause}: its XML breaks in line {error.lineno}. Get a new copy.") from None
    definitions = root.getroottree().docinfo.internalDTD
    if definitions is not None and definitions.entities():
        raise Unreadable("Its XML defines entities, which are never expanded. Get a copy without them.")
    if root.xpath("boolean(" + "/*" * (MAX_DEPTH + 1) + ")"):
        raise Unreadable(f"Its XML is nested more than {MAX_DEPTH} deep. Save it as a PDF and add that.")
    for element in root.iter(etree.Element):
        element.tag = str(element.tag).rpartition("}")[2]
    return root


def html_text(html: str) -> str:
    # Mail programs append a footer or a forwarded page after the end, where libxml2 stops reading.
    html = re.sub(r"(?i)</(body|html)\s*>", "", html)
    root = etree.fromstring(html.encode(errors="replace"), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return ""
    etree.strip_elements(root, "head", "title", "script", "style", etree.Comment, with_tail=False)
    parts, preformatted = [], 0
    for event, element in etree.iterwalk(root, ("start", "end")):
        if element.tag == "pre":
            preformatted += 1 if event == "start" else -1
        text = (element.text if event == "start" else element.tail) or ""
        parts.append("\n" if element.tag in HTML_BLOCKS else " " if element.tag in ("td", "th") else "")
        parts.append(text if preformatted else text.replace("\n", " "))
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(parts).split("\n"))))
