r"""LaTeX as tokens: a character, a macro or a word each, in one spelling, and without what only lays them out.

A word of `\text`, `\mathrm` or the prose around the formulas becomes the one token `\mathrm{word}`. A `Cursor` goes
through the tokens of a text, and `spelled` makes words of the plain syntax that point back at them.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple

from bounds.errors import InputError
from bounds.formula import refusals
from bounds.formula.building import MAX_DEPTH, MAX_TOKENS, TOO_DEEP, TOO_MANY_TOKENS
from bounds.formula.lexer import Word, check_length, error_at
from bounds.formula.parser import macro_name


class Space(IntEnum):
    """How far a token stands from the one before."""

    NONE, THIN, MEDIUM, WIDE, ROW = range(5)


class Token(NamedTuple):
    """A token, with its place in the text. The empty one marks the end."""

    text: str
    start: int
    space: Space = Space.NONE

    @property
    def word(self) -> str:
        """The upright word that it is, if it is one."""
        return self.text.partition("{")[2][:-1] if self.text.startswith((r"\mathrm{", r"\operatorname{")) else ""


def table(rows: dict[str, str]) -> dict[str, str]:
    """A table in which each of the space-separated keys of a row has that row's value."""
    return {key: value for keys, value in rows.items() for key in keys.split()}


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

# fmt: off
_SPACES = {
    **dict.fromkeys((r"\,", r"\!", r"\thinspace", r"\displaystyle", r"\textstyle", r"\nonumber", r"\notag", r"\qedhere",
                     r"\limits", r"\nolimits", r"\allowbreak", r"\mathop", r"\label", r"\tag"), Space.THIN),
    **dict.fromkeys((r"\;", r"\:", r"\>", "\\ ", "\\\n", "~", r"\enspace"), Space.MEDIUM),
    **dict.fromkeys((r"\quad", r"\qquad", "&", r"\hfill", r"\hspace", r"\phantom", r"\hphantom"), Space.WIDE),
    "\\\\": Space.ROW,
}
_WITH_ARGUMENT = {r"\label", r"\tag", r"\hspace", r"\phantom", r"\hphantom"}
_UPRIGHT = {r"\text", r"\textrm", r"\textup", r"\textnormal", r"\textit", r"\mbox", r"\mathrm", r"\mathit", r"\mathsf",
            r"\operatorname"}
_ENVIRONMENTS = {"equation", "align", "aligned", "gather", "gathered", "multline", "split", "eqnarray", "flalign",
                 "displaymath", "math"}
_BASIC_RELATIONS = ("<", "<=", ">", ">=", "=")
_MATH = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_SAME = table({
    r"\le \leq \leqslant \leqq ≤ ⩽": "<=", r"\ge \geq \geqslant \geqq ≥ ⩾": ">=", r"\ne \neq ≠": "!=", "==": "=",
    r"\lt": "<", r"\gt": ">", r"\coloneqq \triangleq": ":=", r"\colon": ":", "− –": "-", r"\div ÷": "/",
    r"\cdot \times \ast × · ⋅ ∗": "*", r"\dfrac \tfrac \cfrac \nicefrac": r"\frac", r"\vert": "|", "′": "'",
    r"\lbrace": r"\{", r"\rbrace": r"\}", r"\lbrack": "[", r"\rbrack": "]", "⌊": r"\lfloor", "⌋": r"\rfloor",
    "⌈": r"\lceil", "⌉": r"\rceil", r"\widetilde": r"\tilde", r"\widehat": r"\hat", r"\overline": r"\bar",
    "ℓ": r"\ell", "∈": r"\in", "∀": r"\forall", "∞": r"\infty", r"\Rightarrow \Longrightarrow ⇒ ⟹": r"\implies",
    "ℕ": r"\mathbb{N}", "ℤ": r"\mathbb{Z}", "ℝ": r"\mathbb{R}", r"\backslash": r"\setminus",
})
_REFUSED = table({
    r"\sum \prod ∑ ∏": refusals.SUM,
    r"\dots \ldots \cdots \dotsc \dotsb \dotsm ... … ⋯": refusals.DOTS,
    r"\int \iint \oint \partial \lim \limsup \liminf ∫ ∂": refusals.CALCULUS,
    r"\| \Vert \lVert \rVert \norm \langle \top \intercal \nabla \vec \mathbf \boldsymbol \bm ‖ ⟨ ∇": refusals.NORM,
    r"\mathbb{E} \mathbb{P} \Pr \E 𝔼 \operatorname{E} \operatorname{Var}": refusals.EXPECTATION,
    r"\lesssim \gtrsim \ll \gg \asymp \sim \simeq \approx \propto ≲ ≳ ≪ ≫ ≍ ≈": refusals.ORDER,
    r"\exists ∃": "“There exists” cannot be stated. Write the value out, or find a constant with --best.",
    r"\wedge \vee ∧ ∨": r"This has two readings. Write \min(a, b) or \max(a, b), or else \text{ and } or \text{ or }.",
    r"\pm \mp ±": "This stands for two formulas. State each of them.",
    r"\lg": r"This has two readings. Write \log_2 or \log_{10}.",
    r"! \binom": "Factorials cannot be stated. Name one as a variable, and give what is known of it as a premise.",
})
# fmt: on
_SIZE = re.compile(r"\\(left|right|mleft|mright|[bB]igg?[lr]?)")
_SIGN = re.compile(r"[<>=:]=|(?<=\s)!=|\.\.\.")
_WORD = re.compile(r"s\.t\.|[A-Za-z][A-Za-z0-9]*")
_ROW_SPACING = re.compile(r"\*?(\[-?[\d.]+ ?[a-z]{2}\])?")
# What Python makes of \frac, \tau or \nu in a string that is not raw.
_ESCAPED = re.compile(
    r"[\a\b\f\v]|(\t(au|heta|imes|ext[a-z]*|ilde|frac|anh?|ag|op)|\r(ho|ight|floor|ceil|vert|m)|\n(u|eq|abla|onumber))"
    r"(?![A-Za-z])|\ne "
)


class Cursor:
    """The tokens of a text, of which the first `index` have been taken."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, _tokens_of(text)
        self.index = self._depth = 0

    def peek(self, ahead: int = 0) -> Token:
        """A token near this place. Before the first and after the last there is the empty one."""
        return self.tokens[self.index + ahead if 0 <= self.index + ahead < len(self.tokens) else -1]

    def take(self) -> Token:
        token = self.peek()
        self.index += bool(token.text)
        return token

    def accept(self, *texts: str) -> bool:
        """Take these tokens, if they come next."""
        found = all(self.peek(ahead).text == text for ahead, text in enumerate(texts))
        self.index += len(texts) * found
        return found

    def error(self, message: str, at: Token | Word | None = None) -> InputError:
        """An error to raise, which points at a token, or else at the next one."""
        return error_at(message, self.text, (at or self.peek()).start)

    def unexpected(self) -> InputError:
        """The error for a next token that has no place here."""
        return self.error("This cannot stand here." if self.peek().text else "The formula ends too early.")

    @contextmanager
    def nested(self) -> Iterator[None]:
        """One level further in, which keeps the recursion within the limit on nesting."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.error(TOO_DEEP)
        yield
        self._depth -= 1


def spelled(template: str, at: Token | Word, *parts: Sequence[Word]) -> list[Word]:
    """The space-separated words of a template, all placed at one token, with the parts for #0, #1 and so on."""
    pieces = (parts[int(text[1:])] if text[0] == "#" else [Word(text, at.start)] for text in template.split())
    words = [word for piece in pieces for word in piece]
    if len(words) > MAX_TOKENS:
        raise InputError(TOO_MANY_TOKENS)
    return words


def bracketed(words: list[Word]) -> list[Word]:
    """The words as one operand."""
    return spelled("( #0 )", words[0], words) if len(words) > 1 else words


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


def is_marked(text: str) -> bool:
    """Whether a text shows itself to be LaTeX."""
    return "\\" in text or "$" in text


def _tokens_of(text: str) -> list[Token]:
    """The tokens of a text, and then the empty one. What is known never to be read is refused here."""
    check_length(text)
    if found := _ESCAPED.search(text):
        message = 'A backslash seems to have become a control character here. In Python, write LaTeX as r"...".'
        raise error_at(message, text, found.start())
    tokens = _Scanner(text).tokens()
    if not tokens:
        raise InputError("The formula is empty.")
    if sum(not (token.text.isdigit() or token.text in "{}") for token in tokens) > MAX_TOKENS:
        raise InputError(TOO_MANY_TOKENS)
    for token in tokens:
        if token.text in _REFUSED:
            raise error_at(_REFUSED[token.text], text, token.start)
    return [*tokens, Token("", len(text.rstrip()))]


class _Group(NamedTuple):
    """Something that is open. `font` is that of the words in it, and is empty in mathematics."""

    closer: str
    start: int
    font: str
    has_braces: bool = False


class _Scanner:
    """Goes through pylatexenc's tokens, and knows at each whether it is in mathematics or among words."""

    def __init__(self, text: str) -> None:
        from pylatexenc.latexwalker import LatexWalker
        from pylatexenc.macrospec import LatexContextDb

        self.text, self.position, self.space = text, 0, Space.NONE
        self._walker = LatexWalker(text, latex_context=LatexContextDb())
        self._groups = [_Group("", 0, r"\mathrm" if self._has_prose() else "")]
        self.position, self.space = 0, Space.NONE

    def tokens(self) -> list[Token]:
        tokens: list[Token] = []
        for piece, start in self._pieces():
            if text := self._meaning(piece, start):
                tokens.append(Token(text, start, self.space))
                self.space = Space.NONE
        if len(self._groups) > 1:
            raise error_at("This is never closed.", self.text, self._groups[-1].start)
        return tokens

    def _pieces(self) -> Iterator[tuple[str, int]]:
        while (found := self._next())[0]:
            yield found

    def _next(self) -> tuple[str, int]:
        """The text of the next token that is no comment, and where it starts."""
        from pylatexenc.latexwalker import LatexWalkerEndOfStream

        while True:
            try:
                token = self._walker.get_token(self.position, environments=False)
            except LatexWalkerEndOfStream:
                return "", len(self.text)
            if token.pre_space:
                self.space = max(self.space, Space.THIN)
            self.position = token.pos + token.len
            if token.tok == "comment" and not is_marked(self.text):
                raise error_at("In LaTeX, % begins a comment. Leave it out.", self.text, token.pos)
            if token.tok == "macro":
                return "\\" + token.arg, token.pos
            if token.tok != "comment" and not token.arg.isspace():
                return token.arg, token.pos

    def _has_prose(self) -> bool:
        """Whether its formulas are set off by delimiters, so that what lies outside those is prose."""
        depth = 0
        for piece, _ in self._pieces():
            depth += (piece == "{") - (piece == "}")
            if depth == 0 and piece in _MATH:
                return True
        return False

    def _meaning(self, piece: str, start: int) -> str:
        """The token that begins with this piece, or nothing if it only lays out the others."""
        group = self._groups[-1]
        if piece in (r"\begin", r"\end"):
            name = self._argument(start)
            if name.removesuffix("*") not in _ENVIRONMENTS:
                advice = "State each case apart, with its premise." if "cases" in name else ""
                raise error_at(f"The environment {name:.30} is not read. {advice}".strip(), self.text, start)
            self.space = Space.ROW
            if piece == r"\begin":
                return self._open(_Group(rf"\end{{{name}}}", start, ""))
            piece = rf"\end{{{name}}}"
        if (piece, group.closer) == ("$$", "$"):
            piece, self.position = "$", start + 1
        if piece == group.closer:
            self._groups.pop()
            if piece != "}":
                self.space = max(self.space, Space.WIDE)
            return "}" if group.has_braces else ""
        if piece in _MATH and group.font:
            self.space = max(self.space, Space.WIDE)
            return self._open(_Group(_MATH[piece], start, ""))
        if piece in ("}", *_MATH, *_MATH.values()) or piece.startswith(r"\end{"):
            raise error_at("This closes nothing that is open.", self.text, start)
        if piece == "{":
            if self.text.startswith("}", self.position) and not self.text[:start].endswith(("}", "^", "_", "frac")):
                self.position += 1  # An empty group only mends the spacing.
                return ""
            return self._open(_Group("}", start, group.font, has_braces=True))
        if piece in _UPRIGHT or piece == r"\rm":
            return self._upright(piece, start)
        if piece in _SPACES:
            return self._spacing(piece, start)
        if group.font and (word := _WORD.match(self.text, start)):
            self.position = word.end()
            return f"{group.font}{{{word[0]}}}"
        return self._symbol(piece, start)

    def _symbol(self, piece: str, start: int) -> str:
        if sign := _SIGN.match(self.text, start):
            piece, self.position = sign[0], sign.end()
        elif piece == "!" and self.text.startswith("=", self.position) and not is_marked(self.text):
            piece, self.position = "!=", self.position + 1
        elif piece == r"\mathbb":
            piece = rf"\mathbb{{{self._argument(start)}}}"
        elif piece in (r"\stackrel", r"\overset"):  # The note above a relation says why it holds, or that it defines.
            note, relation = self._argument(start, is_note=True), self._argument(start)
            relation = _SAME.get(relation, relation)
            if relation in _BASIC_RELATIONS:
                piece = ":=" if relation == "=" and re.search("def|triangle|Delta", note) else relation
        elif _SIZE.fullmatch(piece):
            return self._sized(piece, start)
        elif len(piece) == 1 and unicodedata.name(piece, "").startswith("GREEK"):
            letter = unicodedata.normalize("NFKC", piece)
            piece = "\\" + ("var" if letter != piece else "") + macro_name(letter)
        return _SAME.get(piece, piece)

    def _sized(self, size: str, start: int) -> str:
        """A bracket without its size. A bar keeps what tells it from other bars: its side, or else its size."""
        bracket = self._next()[0]
        bracket = _SAME.get(bracket, bracket)
        if bracket == "|":
            return r"\lvert" if size.endswith(("left", "l")) else r"\rvert" if size.endswith(("t", "r")) else size + "|"
        if not (
            bracket in ("(", ")", "[", "]", "/") or re.match(r"\\([{}|]|[lr]?(floor|ceil|[vV]ert|angle)$)", bracket)
        ):
            raise error_at("A bracket must follow this.", self.text, start)
        return bracket

    def _upright(self, macro: str, start: int) -> str:
        font = macro if macro == r"\operatorname" else r"\mathrm"
        if macro == r"\rm":
            self._groups[-1] = self._groups[-1]._replace(font=font)
            return ""
        piece, place = self._next()
        if piece == "{":
            return self._open(_Group("}", start, font))
        if not (piece.isascii() and piece.isalpha()):
            raise error_at("Put the word in braces.", self.text, place)
        return f"{font}{{{piece}}}"

    def _spacing(self, piece: str, start: int) -> str:
        if piece in (*_WITH_ARGUMENT, "\\\\") and (option := _ROW_SPACING.match(self.text, self.position)):
            self.position = option.end()
        if piece in _WITH_ARGUMENT:
            self._argument(start, is_note=piece == r"\tag")
        self.space = max(self.space, _SPACES[piece])
        return ""

    def _open(self, group: _Group) -> str:
        self._groups.append(group)
        if len(self._groups) > MAX_DEPTH + 1:
            raise error_at(TOO_DEEP, self.text, group.start)
        return "{" if group.has_braces else ""

    def _argument(self, start: int, is_note: bool = False) -> str:
        """The text of a macro's argument, which is passed over. A note must not hide a condition."""
        depth, pieces, space = 0, [], self.space
        for piece, place in self._pieces():
            if is_note and _SAME.get(piece, piece) in (*_BASIC_RELATIONS, "!=", r"\in"):
                raise error_at("This note may be a premise. Give it as one, or leave it out.", self.text, place)
            depth += (piece == "{") - (piece == "}")
            pieces.append(piece)
            if depth <= 0:
                self.space = space
                return "".join(pieces[1:-1] or pieces)
        raise error_at("Its argument is missing, or never closed.", self.text, start)
