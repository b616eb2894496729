"""The tokens that give a text its structure: brackets, relations, and the words between conditions."""

from bounds.formula.tex.cursor import Cursor
from bounds.formula.tex.tokens import Space, Token, table

GROUPING = {"(": ")", "[": "]", r"\{": r"\}"}
BARS = {r"\lvert": r"\rvert", **{bar: bar for bar in ("|", r"\big|", r"\Big|", r"\bigg|", r"\Bigg|")}}
ROUNDING = {r"\lfloor": r"\rfloor", r"\lceil": r"\rceil"}
RELATIONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "=": "==", ":=": "==", "!=": "!="}
ENDS = {"", "}", r"\rvert", r"\in", *GROUPING.values(), *ROUNDING.values(), *RELATIONS}
"""The tokens before which a sum ends, besides the joints."""

# fmt: off
_JOINTS = table({
    r"\land and": "and", r"\lor or": "or", r"\forall for": "for", "with where such s.t. satisfying": "with",
    "if when whenever provided let suppose assume given": "if", r"\implies implies then we": "then",
    "all any every each real that have holds": "", ",": ",", ";": ";", ":": ":", ".": ".",
})
# fmt: on


def joint_of(token: Token) -> str | None:
    """What a token does between conditions: "" if nothing, as "all" does, and None if it has no place there."""
    return _JOINTS.get(token.word.lower() or token.text)


def relation_follows(cursor: Cursor) -> bool:
    """Whether the rest of this row has a relation, before anything that joins conditions."""
    depth = 0
    for ahead, token in enumerate(cursor.tokens[cursor.index :]):
        depth += (token.text in GROUPING) - (token.text in GROUPING.values())
        if (joint_of(token) not in (None, ".") and depth <= 0) or (ahead and token.space is Space.ROW):
            return False
        if token.text in (*RELATIONS, r"\in"):
            return True
    return False
