"""Whether a finished page defines every symbol of its formulas. It reads only the HTML, as a reader does.

    python tests/reference/page_symbols.py reports/paper/index.html

A definition is a <dfn>. One in the section "Setting and notation" serves the whole page, and any other serves the
article, the proof or the line that it is in.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from pathlib import Path

KNOWN = {"e", "π", "ℤ", "log", "exp", "min", "max", "argmin", "erf", "sin", "cos", "tan", "sinh", "cosh", "tanh", "lim"}
KNOWN |= {"arcsin", "arccos", "arctan", "atan", "asin", "acos"}
INDICES = {"i", "j"}
VOID = {"br", "wbr", "meta", "link", "input", "img", "hr"}


@dataclass(eq=False)
class Node:
    tag: str
    attributes: dict
    parent: "Node | None" = None
    children: list = field(default_factory=list)
    text: str = ""

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def lineage(self):
        return [self, *self.parent.lineage()] if self.parent else [self]

    def has(self, *classes):
        return not set(classes).isdisjoint((self.attributes.get("class") or "").split())

    def spelled(self):
        return "".join(node.text for node in self.walk())


class Tree(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.root = self.open = Node("", {})
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.open.children.append(node := Node(tag, dict(attributes), self.open))
        self.open = self.open if tag in VOID else node

    def handle_endtag(self, tag):
        self.open = self.open.parent if tag == self.open.tag else self.open

    def handle_data(self, data):
        self.open.text += data


@dataclass(frozen=True)
class Sign:
    """A token. An identifier has `readings`: γ^c is one symbol, or else a power of γ. The c is `part_of` the first."""

    text: str
    readings: tuple = ()
    link: str = ""
    part_of: tuple = ()


def signs(node):
    if node.tag in ("mi", "mo", "mn", "mtext"):
        text = node.spelled()
        is_identifier = node.tag in ("mi", "mo") and text.isalpha() and text.isprintable() and text not in "ˆ"
        link = node.children[0].attributes["href"][1:] if node.children else ""
        return [Sign(text, (text,) * is_identifier, link)]
    base, *scripts = [signs(child) for child in node.children] or [[]]
    marks = {"msub": "_", "msup": "^", "msubsup": "_^", "mover": "~"}.get(node.tag, "")
    if node.tag == "mrow" and [[sign.text for sign in script] for script in scripts] in ([["′"]], [["″"]]):
        marks = "'"
    if not (marks and base and base[0].readings and all(sign.part_of for sign in base[1:])):
        return [*base, *(sign for script in scripts for sign in script)]
    readings, rest = base[0].readings, base[1:]
    for mark, script in zip(marks, scripts, strict=True):
        spelled = mark + "".join(sign.text for sign in script)
        whole = tuple(reading + spelled for reading in readings)
        is_power = (mark in "^'" and spelled != "^*") or spelled == "_j"
        readings = (*whole, *readings) if is_power else whole
        rest += [replace(sign, readings=sign.readings * (mark == "^"), part_of=whole) for sign in script]
    return [replace(base[0], readings=readings), *rest]


def defines(dfn):
    """The symbol that a <dfn> defines, as a name or a row of tokens, and the variable that it binds."""
    row = signs(dfn)
    row = row[: next((at for at, sign in enumerate(row) if sign.text in "=>" and not sign.part_of), len(row))]
    texts = tuple(sign.text for sign in row)
    is_function = texts[-3:] == ("(", "x", ")") and bool(row[0].readings)
    head = row[:-3] if is_function else row
    is_name = head and head[0].readings and all(sign.part_of for sign in head[1:])
    return [texts] * (is_function or not is_name) + ([head[0].readings[0]] if is_name else []), {
        "x"
    } if is_function else set()


def is_part(node):
    in_a_list = node.tag == "dd" and node.parent.has("assumptions", "marks")
    return in_a_list or node.tag in ("article", "td") or node.has("form", "checked")


def faults(html):
    """Each symbol that is not defined, or that does not link to its definition, with the place where it stands."""
    nodes = list(Tree(html).root.walk())
    has_links = any(node.tag == "nav" for node in nodes)
    ids = {node.attributes["id"]: node for node in nodes if "id" in node.attributes}
    defined, bound, found = defaultdict(lambda: defaultdict(list)), {}, []
    for dfn in (node for node in nodes if node.tag == "dfn"):
        symbols, bound[dfn] = defines(dfn)
        owner = next((each for each in dfn.lineage() if is_part(each) or each.has("setting")), dfn)
        for symbol in symbols:
            defined[None if owner.has("setting") else owner][symbol].append(dfn)
    for formula in (node for node in nodes if node.tag == "span" and node.has("formula")):
        lineage, row = formula.lineage(), signs(formula)
        if any(each.attributes.get("id") == ":experiments" for each in lineage):
            continue  # They are about other networks, and explain their terms in sentences.
        visible = [defined[each] for each in (*lineage, None) if each in defined]
        place = next((each.attributes["id"] for each in lineage if is_part(each) and "id" in each.attributes), "")
        place = place or next((each.attributes["id"] for each in lineage if "id" in each.attributes), "")
        texts, in_rows = tuple(sign.text for sign in row), defaultdict(list)
        for symbol, dfns in (item for each in visible for item in each.items() if isinstance(item[0], tuple)):
            for start in (at for at in range(len(row)) if texts[at : at + len(symbol)] == symbol):
                for at in range(start, start + len(symbol)):
                    in_rows[at] += dfns
        for at, sign in enumerate(row):
            if not sign.readings or any(name in each for name in sign.part_of for each in visible):
                continue
            dfns = [*in_rows[at], *(dfn for name in sign.readings for each in visible for dfn in each.get(name, ()))]
            is_bound = sign.text in bound.get(formula.parent, ())
            said = f"{sign.readings[-1]} in {formula.spelled()[:60]} at {place}"
            if sign.link:
                if not any(ids.get(sign.link) in dfn.lineage()[:2] for dfn in dfns):
                    found.append(f"wrong link: {said}")
            elif not (dfns or is_bound or sign.text in KNOWN):
                found.append(f"undefined: {said}")
            elif has_links and len({*dfns}) == 1 and not is_bound and sign.text not in INDICES:
                found.append(f"no link: {said}")
    for link in (node for node in nodes if node.tag == "a" and node.has("assumption")):
        target = ids.get(link.attributes["href"][1:])
        if not (target and target.tag == "dt" and target.spelled() == link.spelled()):
            found.append(f"not stated: assumption {link.spelled()}")
    return list(dict.fromkeys(found))


if __name__ == "__main__":
    found = faults(Path(sys.argv[1]).read_text(encoding="utf-8"))
    print("\n".join([*found, f"{len(found)} faults"]))
    sys.exit(bool(found))
