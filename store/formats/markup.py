"""XML whose entities are never expanded."""

import io
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from store.formats.records import Unreadable

DEEPEST = 64


def parse_xml(text: str) -> Element:
    depth = 0
    try:
        for event, element in iterparse(io.StringIO(text), events=("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > DEEPEST:
                raise Unreadable(f"<{element.tag[:40]}> is nested more than {DEEPEST} deep.")
    except DefusedXmlException:
        raise Unreadable("it declares XML entities, which are not expanded. Remove its DOCTYPE.") from None
    except ParseError as error:
        raise Unreadable(f"the XML is broken: {error}.") from None
    return element


def attribute(element: Element, name: str, where: str) -> str:
    if not (value := element.get(name, "").strip()):
        raise Unreadable(f"{where}: a <{element.tag}> has no {name}.")
    return value


def stated_size(image: Element) -> tuple[int, int] | None:
    width, height = image.get("width", ""), image.get("height", "")
    return (int(width), int(height)) if all(n.isdecimal() and len(n) < 10 for n in (width, height)) else None
