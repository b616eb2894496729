"""Formulas as MathML, which browsers typeset with no script and no network, and words among them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from functools import lru_cache
from html import escape, unescape
from itertools import groupby, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

# The converter passes on \href, \style and raw text, none of which may reach the page from a user's symbol.
_SAFE_ATTRIBUTES = {
    "accent",
    "depth",
    "form",
    "height",
    "linethickness",
    "lspace",
    "mathvariant",
    "rspace",
    "stretchy",
    "width",
}
_BREAKS = set("<≤=≥>+−")
_TIGHT = set("()[]{}|‖⟨⟩∇′*/∞")
_CLOSING = set(")]}|‖⟩∞")
_GREEK_CAPITALS = set("ΓΔΘΛΞΠΣΦΨΩ")
_ACCENTS = {"~": "˜", "¯": "¯", "^": "ˆ"}
_FUNCTIONS = {"log", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan"}
_KEPT_WHOLE = 12
"""The width in ems up to which a formula is never wrapped."""
_LONGEST_BRACKET = 30
"""The width in ems beyond which a bracket is wrapped too."""
_SHORT = set("acegmnopqrsuvwxyzαγεηικμνπρϱστυχω")
_TALL = {"mfrac", "mtable", "munder", "munderover"}
_SCRIPT = re.compile(r"(?<=\b\w)([_^])(\w)\b")
_TOKENS = {"mi", "mo", "mn", "mtext"}
_PRIMES = {"′", "″"}
_MARKS = {"msub": "_", "msup": "^", "msubsup": "_^", "mover": "^"}


class Token(NamedTuple):
    """A letter, a number or a sign of a formula.

    `names` are the symbols of which it may be the letter, the longest first: for the γ of γ^c, γ^c and γ.
    `within` has the symbols of which it may be a mere script, as the c is.
    """

    text: str
    names: tuple[str, ...]
    within: tuple[str, ...]


class Typeset(NamedTuple):
    """A formula as its tokens, and the markup `around` them. It has a `name` if it is one symbol."""

    latex: str
    tokens: tuple[Token, ...]
    around: tuple[str, ...]
    name: str = ""


LINKS: ContextVar[Callable[[Typeset], Sequence[str]]] = ContextVar("links", default=lambda it: [""] * len(it.tokens))
"""What gives the anchor, if any, to which each token of a formula leads."""


def formula(latex: str) -> Markup:
    """A formula, typeset, in which each symbol links to its definition."""
    found = typeset(latex)
    # Chromium has no links in MathML, but a token may hold HTML.
    texts = (
        f'<a href="#{anchor}">{escape(token.text)}</a>' if anchor else escape(token.text)
        for token, anchor in zip(found.tokens, LINKS.get()(found), strict=True)
    )
    return Markup("".join(map("".join, zip(found.around, [*texts, ""], strict=True))))


@lru_cache(maxsize=8192)
def typeset(latex: str) -> Typeset:
    """A formula in MathML. A long one is cut before each relation and term, so that a narrow screen can wrap it."""
    try:
        row = convert_to_element(latex)[0]
    except Exception:  # The converter's errors share no base class, and a user's symbol may hold any LaTeX.
        return Typeset(latex, (), (f"<code>{escape(latex)}</code>",))
    _polish(row)
    pieces = list(_cut(_opened(row))) if _width(row) > _KEPT_WHOLE else [list(row)]
    ems = 1.12 * max(sum(map(_width, piece)) for piece in pieces)  # A fallback font is that much wider.
    maths = "<wbr>".join(f"<math>{''.join(map(_xml, piece))}</math>" for piece in pieces)
    around = f'<span class="formula" style="--ems:{ems:.0f}">{maths}</span>'.split("<>")
    tokens, spelled = tuple(_tokens(row)), _spelled(row)
    return Typeset(latex, tokens, tuple(around), spelled if tokens and spelled in tokens[0].names else "")


def prose(text: str) -> Markup:
    """Words about mathematics, with x_i and e^κ set as a subscript and a superscript."""
    tags = {"_": "sub", "^": "sup"}
    return Markup(
        _SCRIPT.sub(lambda found: f"<{tags[found[1]]}>{found[2]}</{tags[found[1]]}>", str(Markup.escape(text)))
    )


def _opened(row: Iterable[Element]) -> Iterator[Element]:
    """The elements of a row, with the parts of each long bracket in its place."""
    for element in row:
        group = element[0] if element.tag == "msup" else element
        if group.tag != "mrow" or _width(group) <= _LONGEST_BRACKET:
            yield element
            continue
        for fence in group.findall("mo[@stretchy='true']"):  # Its two halves would grow to different heights.
            fence.set("stretchy", "false")
        *parts, last = _opened(group)
        if group is not element:
            last, base = Element("msup"), last
            last.extend((base, element[1]))
        yield from (*parts, last)


def _cut(row: Iterable[Element]) -> Iterator[list[Element]]:
    piece: list[Element] = []
    for element in row:
        if piece and element.tag == "mo" and element.text in _BREAKS and "lspace" not in element.attrib:
            yield piece
            piece = []
            element.set("form", "infix")
        elif piece and (piece[-1].text or "").strip() in (",", "and", "or"):
            yield piece
            piece = []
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
    elif text == ";":
        element.tag = "mo"
    elif text in _GREEK_CAPITALS:
        element.set("mathvariant", "normal")
    elif element.tag == "mover" and element[-1].text in _ACCENTS:
        element.set("accent", "true")
        element[-1].text = _ACCENTS[element[-1].text]
        element[-1].set("stretchy", "false")
        _pad_base(element)
    elif element.tag in ("msub", "msup", "msubsup"):
        _polish_scripts(element)
    elif element.tag == "mrow":
        _polish_row(element)


def _polish_scripts(element: Element) -> None:
    base, *scripts = element
    for operator in (operator for script in scripts for operator in script.iter("mo")):
        if not (operator.text or "").isalpha():
            operator.attrib.update(lspace="0", rspace="0")
    if element.tag == "msup" and scripts[0].text in _PRIMES:
        # The glyph of a prime is raised already.
        element.tag = "mrow"
    elif element.tag == "msub" and [child.tag for child in base] == ["msup"]:
        element.tag, element[:] = "msubsup", [base[0][0], scripts[0], base[0][1]]
    else:
        _pad_base(element)


def _pad_base(element: Element) -> None:
    """Give the letter under a script or an accent the size that TeX gives it.

    Browsers hang a subscript from the descender, and take a letter that is a link to be as tall as its line.
    """
    letter, _, accent = _spelled(base := element[0]).partition("^")
    if not (letter.isalpha() and accent in ("", *_ACCENTS.values())):
        return
    element[0] = Element("mpadded", {"depth": "0"} if "sub" in element.tag else {})
    element[0].append(base)
    if element.tag != "msub" and not accent:
        element[0].set("height", "1ex" if letter in _SHORT else ".7em")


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
    def is_upright(element: Element) -> bool:
        return element.tag == "mi" and element.get("mathvariant") == "normal" and element.text not in _GREEK_CAPITALS

    for upright, group in groupby(row, is_upright):
        first, *rest = group
        if upright:
            first.text = "".join(letter.text or "" for letter in (first, *rest))
        yield from [first] if upright else [first, *rest]


def _width(element: Element) -> float:
    """A generous guess in ems, by which the style sheet shrinks a formula that would not fit."""
    widths = [_width(child) for child in element]
    if element.tag in ("mfrac", "mover", "mtable"):
        return max(widths, default=0)
    is_spaced = element.tag == "mo" and element.text in _BREAKS and "lspace" not in element.attrib
    padding = 0.8 if element.tag == "mtd" else 0.6 * is_spaced
    return sum(widths) + 0.62 * len(element.text or "") + padding


def _xml(element: Element) -> str:
    """The markup of an element, with <> in the place of each token's text."""
    inside = "<>" if element.tag in _TOKENS else "".join(map(_xml, element))
    if element.tag == "mrow" and len(element) == 1:
        return inside
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in element.items() if name in _SAFE_ATTRIBUTES)
    return f"<{element.tag}{attributes}>{inside}</{element.tag}>"


def _spelled(element: Element) -> str:
    """An element as text that tells symbols apart, such as w^¯_*."""
    marks = ["", *_MARKS.get(element.tag, "")] + [""] * len(element)
    return (element.text or "") + "".join(mark + _spelled(child) for mark, child in zip(marks, element, strict=False))


def _tokens(
    element: Element, names: tuple[str, ...] = (), within: tuple[str, ...] = (), is_whole: bool = False
) -> Iterator[Token]:
    """The tokens of an element that is the base of the symbols `names`. If those are whole, it is no symbol alone."""
    spelled, is_primed = _spelled(element), len(element) == 2 and element[1].text in _PRIMES
    if not is_whole:
        names = (*names, spelled, *([spelled.rpartition("^")[0]] if element.tag == "msubsup" else []))
    if element.tag in _TOKENS:
        is_letter = element.tag == "mi" or (element.tag == "mo" and spelled.isalpha())
        yield Token(spelled, names if is_letter else (), within)
    elif element.tag in _MARKS or (element.tag in ("mrow", "mpadded") and (len(element) == 1 or is_primed)):
        # A power, a prime and a neuron's part leave a symbol what it is. Any other mark makes another of it.
        marks = [mark + _spelled(e) for mark, e in zip(_MARKS.get(element.tag, ""), element[1:], strict=False)]
        is_whole |= element.tag == "mover" or any(re.fullmatch(r"_(?!j$).*|\^\*", mark) for mark in marks)
        yield from _tokens(element[0], names, within, is_whole)
        for mark, script in zip(marks or [""], element[1:], strict=False):
            if mark == "^+":
                yield Token("+", ("X^+",), ())
            else:
                yield from _tokens(script, (), (*within, *(name for name in names if mark and mark in name)))
    else:
        for child in element:
            yield from _tokens(child, (), within)
