"""Formulas as MathML, which browsers typeset with no script and no network, and words among them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape, unescape
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

# The converter passes on \href, \style and raw text, none of which may reach the page from a user's symbol.
_SAFE_ATTRIBUTES = {"accent", "depth", "form", "linethickness", "lspace", "mathvariant", "rspace", "stretchy", "width"}
_BREAKS = set("<≤=≥>+−")
_TIGHT = set("()[]{}|‖⟨⟩∇′*/∞")
_CLOSING = set(")]}|‖⟩∞")
_GREEK_CAPITALS = set("ΓΔΘΛΞΠΣΦΨΩ")
_ACCENTS = {"~": "˜", "¯": "¯", "^": "ˆ"}
_FUNCTIONS = {"log", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan"}
_KEPT_WHOLE = 12
"""The width in ems up to which a formula is never wrapped."""
_TALL = {"mfrac", "mtable", "munder", "munderover"}
_SCRIPT = re.compile(r"(?<=\b\w)([_^])(\w)\b")


@lru_cache(maxsize=4096)
def formula(latex: str) -> Markup:
    """A formula, typeset. A long one is cut before each relation and each term, so that a narrow screen can wrap it."""
    try:
        row = convert_to_element(latex)[0]
    except Exception:  # The converter's errors share no base class, and a user's symbol may hold any LaTeX.
        return Markup("<code>{}</code>").format(latex)
    _polish(row)
    pieces = list(_cut(row)) if _width(row) > _KEPT_WHOLE else [list(row)]
    ems = max(sum(map(_width, piece)) for piece in pieces)
    maths = (f'<math displaystyle="true">{"".join(map(_xml, piece))}</math>' for piece in pieces)
    return Markup(f'<span class="formula" style="--ems:{ems:.0f}">{"<wbr>".join(maths)}</span>')


def prose(text: str) -> Markup:
    """Words about mathematics, with x_i and e^κ set as a subscript and a superscript."""
    tags = {"_": "sub", "^": "sup"}
    return Markup(
        _SCRIPT.sub(lambda found: f"<{tags[found[1]]}>{found[2]}</{tags[found[1]]}>", str(Markup.escape(text)))
    )


def _cut(row: Iterable[Element]) -> Iterator[list[Element]]:
    piece: list[Element] = []
    for element in row:
        if piece and element.tag == "mo" and element.text in _BREAKS and "lspace" not in element.attrib:
            yield piece
            piece = []
            element.set("form", "infix")
        piece.append(element)
    yield piece


def _polish(element: Element) -> None:
    """Supply what TeX does by itself and the converter leaves out: spacing, accents and upright capitals."""
    text = element.text = unescape(element.text or "")
    for child in element:
        _polish(child)
    if text in _FUNCTIONS or (element.tag == "mo" and text.isalpha()):
        element.tag = "mo"
        element.attrib = {"lspace": "0", "rspace": "0.1em", "form": "prefix"}
    elif text in _TIGHT:
        element.tag = "mo"
        element.attrib = {"stretchy": element.get("stretchy", "false"), "lspace": "0", "rspace": "0"}
    elif text in _GREEK_CAPITALS:
        element.set("mathvariant", "normal")
    elif element.tag == "mover" and element[-1].text in _ACCENTS:
        element.set("accent", "true")
        element[-1].text = _ACCENTS[element[-1].text]
        element[-1].set("stretchy", "false")
    elif element.tag in ("msub", "msup", "msubsup"):
        _polish_scripts(element)
    elif element.tag == "mrow":
        _polish_row(element)


def _polish_scripts(element: Element) -> None:
    base, *scripts = element
    for operator in (operator for script in scripts for operator in script.iter("mo")):
        if not (operator.text or "").isalpha():
            operator.attrib.update(lspace="0", rspace="0")
    if element.tag == "msup" and scripts[0].text in ("′", "″"):
        # The glyph of a prime is raised already.
        element.tag = "mrow"
    elif element.tag == "msub" and [child.tag for child in base] == ["msup"]:
        element.tag, element[:] = "msubsup", [base[0][0], scripts[0], base[0][1]]
    elif element.tag == "msub" and base.tag == "mi":
        # Browsers hang a subscript from the letter's descender, where TeX hangs it from the baseline.
        element[0] = Element("mpadded", depth="0")
        element[0].append(base)


def _polish_row(row: Element) -> None:
    if not any(part.tag in _TALL for part in row.iter()):
        for fence in row.findall("mo[@stretchy='true']"):
            fence.set("stretchy", "false")
    for before, element in pairwise(row):
        follows_operator = before.tag == "mo" and before.text not in _CLOSING
        if element.text in ("−", "+") and follows_operator:
            element.attrib = {"lspace": "0", "rspace": "0"}
        elif element.get("form") == "prefix" and not follows_operator:
            element.set("lspace", "0.17em")
    row[:] = list(_join_words(row))


def _join_words(row: Iterable[Element]) -> Iterator[Element]:
    for upright, group in groupby(row, lambda e: e.tag == "mi" and e.get("mathvariant") == "normal"):
        first, *rest = group
        if upright:
            first.text = "".join(letter.text or "" for letter in (first, *rest))
        yield from [first] if upright else [first, *rest]


def _width(element: Element) -> float:
    """A generous guess in ems, by which the style sheet shrinks a formula that would not fit."""
    widths = [_width(child) for child in element]
    if element.tag in ("mfrac", "mover", "mtable"):
        return max(widths, default=0)
    padding = 0.8 if element.tag == "mtd" else 0
    return sum(widths) + 0.62 * len(element.text or "") + padding


def _xml(element: Element) -> str:
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in element.items() if name in _SAFE_ATTRIBUTES)
    return f"<{element.tag}{attributes}>{escape(element.text or '')}{''.join(map(_xml, element))}</{element.tag}>"
