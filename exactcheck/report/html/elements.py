"""Build markup as a tree, so that text can never become markup."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from exactcheck.report.layout import escape_control_characters

type Content = Element | str | Iterable[Content] | None


def make_element(tag: str, /, *content: Content, **attributes: object) -> Element:
    """In attribute names `_` becomes `-`, and a trailing one is dropped, as in `class_`."""
    node = Element(tag)
    for key, value in attributes.items():
        if value is not None:
            text = f"{value:.1f}" if isinstance(value, float) else str(value)
            node.set(key.rstrip("_").replace("_", "-"), text)
    _append_content(node, content)
    return node


def make_svg(width: int, height: int, *content: Content) -> Element:
    return make_element("svg", content, viewBox=f"0 0 {width} {height}", width=width, role="img")


def _append_content(node: Element, content: Content) -> None:
    if isinstance(content, Element):
        node.append(content)
    elif isinstance(content, str):
        if len(node):
            node[-1].tail = (node[-1].tail or "") + escape_control_characters(content)
        else:
            node.text = (node.text or "") + escape_control_characters(content)
    elif content is not None:
        for part in content:
            _append_content(node, part)
