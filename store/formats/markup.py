"""XML whose entities are never expanded."""

import io
import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from store.formats.limits import Limits
from store.formats.records import Unreadable

DEEPEST = 64
_OBJECTS = ("box", "skeleton", "points")  # within an <image>
_FILE = re.compile(r"""\bfile\s*=\s*(?:"[^"<>]*"|'[^'<>]*')""")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")


def parse_xml(text: str, limits: Limits) -> Element:
    if "&" in text:  # dlib writes it bare in a file's name
        text = _FILE.sub(lambda file: _BARE_AMPERSAND.sub("&amp;", file[0]), text)
    depth, image, image_depth = 0, "", 0
    try:
        for event, element in iterparse(io.StringIO(text), events=("start", "end")):
            depth += 1 if event == "start" else -1
            if event == "start" and element.tag == "image":
                limits.count(image := element.get("file") or element.get("name", ""), 0)
                image_depth = depth
            elif event == "start" and element.tag in _OBJECTS and depth == image_depth + 1:
                limits.count(image)
            if depth > DEEPEST:
                raise Unreadable(f"<{element.tag[:40]}> is nested more than {DEEPEST} deep.")
    except DefusedXmlException:
        raise Unreadable("it declares XML entities, which are not expanded. Remove its DOCTYPE.") from None
    except ParseError as error:
        advice = " Write & as &amp;." if _BARE_AMPERSAND.search(text) else ""
        raise Unreadable(f"the XML is broken: {error}.{advice}") from None
    return element


def attribute(element: Element, name: str, where: str) -> str:
    if not (value := element.get(name, "").strip()):
        raise Unreadable(f"{where}: a <{element.tag}> has no {name}.")
    return value


def stated_size(image: Element) -> tuple[int, int] | None:
    width, height = image.get("width", ""), image.get("height", "")
    return (int(width), int(height)) if all(n.isdecimal() and len(n) < 10 for n in (width, height)) else None
