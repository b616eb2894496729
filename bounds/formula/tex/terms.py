"""Terms in LaTeX: sums, products, powers, brackets and functions, as words of the plain syntax.

Factors side by side are a product, unless they could be a word, a function's value or a mixed number.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from bounds.errors import InputError
from bounds.formula import refusals
from bounds.formula.lexer import Word, refuse_comma_in_a_number
from bounds.formula.parser import FUNCTION_NAMES
from bounds.formula.refusals import CONSTANTS
from bounds.formula.tex.names import GREEK, Name, Variables, decorated, is_digit, read_letter
from bounds.formula.tex.tokens import (
    BARS,
    ENDS,
    GROUPING,
    RELATIONS,
    ROUNDING,
    Cursor,
    Space,
    Token,
    bracketed,
    joint_of,
    spelled,
    table,
)

UNREAD_WORD = r"This word is not read. For whole numbers write \in \mathbb{Z}, and for a factor write \cdot beside it."

_INDICES = set("jkmnN")  # A multiple of one of these is seldom a whole angle.
_CIRCULAR = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_UNBRACKETED = (*_CIRCULAR, "log", "ln", "exp", "arcsin", "arccos", "arctan", "asin", "acos", "atan", "erf")
_MACROS = {f"\\{name}" for name in (*_CIRCULAR, "log", "ln", "exp", "arcsin", "arccos", "arctan", "max", "min")}
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?|\.[0-9]+")
_ROUNDED = {
    "[": r"This has two readings. Write (x) to group, or \lfloor x \rfloor for the floor.",
    r"\{": r"This has two readings. Write (x) to group, or x - \lfloor x \rfloor for the fractional part.",
}
_LOSS = r"\ell was taken to be the logistic loss, log(1 + exp(-x))."

_LETTER_RUN = re.compile("[A-Za-z]{2,30}")
_MACRO_WORDS = "exp log ln sqrt frac cdot sum in min max sin cos tan sinh cosh tanh arcsin arccos arctan"
_SPELLINGS = {
    **{word: rf"\operatorname{{{word}}}" for word in FUNCTION_NAMES},
    **{word: rf"\text{{ {word} }}" for word in ("and", "or", "if", "for")},
    **{word: f"\\{word}" for word in (*GREEK, *_MACRO_WORDS.split())},
    **{"eps": r"\epsilon", "inf": r"\infty", "norm": r"\lVert"},
}
_UNSTATABLE = table({"O o Theta Omega": refusals.ORDER, "E P Pr Var": refusals.EXPECTATION})
_BUILT_IN = {"sigma": "sigmoid", "psi": "psi", "iota": "iota"}


class _Factor(NamedTuple):
    """A factor's words, and the name that it is or of which it is a power."""

    words: list[Word]
    name: Name | None = None


class Terms:
    """Reads the terms of one text. If `is_loose`, it may be plain text, in which adjacent letters are one name."""

    def __init__(self, cursor: Cursor, variables: Variables, is_loose: bool = False) -> None:
        self.cursor, self.variables = cursor, variables
        self._neighbours = _Neighbours(cursor, variables, is_loose)
        self._closers: list[str] = []
        self._gap: Token | None = None
        self._bar_may_open = False

    def side(self, may_end: bool = False) -> list[Word]:
        """A side of a relation. If it `may_end` a condition, then a space in it may begin the next one."""
        self._gap, self._bar_may_open = None, False
        words, after = self._sum(), self.cursor.peek()
        if may_end and self._gap and after.text in (*RELATIONS, r"\in") and after.space is not Space.ROW:
            raise self.cursor.error(
                r"The space before this has two readings. Leave it out if the term goes on. Otherwise write "
                r"\text{ and } before a second condition, or \text{ for } before a premise.",
                self._gap,
            )
        return words

    def at_number(self) -> bool:
        return bool(_NUMBER.match(self.cursor.text, self.cursor.peek().start))

    def _number(self) -> list[Word]:
        """The number that comes next, or nothing."""
        cursor, first = self.cursor, self.cursor.peek()
        if not (found := _NUMBER.match(cursor.text, first.start)):
            return []
        if re.match(r"[eE][-+]?[0-9]", cursor.text[found.end() : found.end() + 3]):
            raise cursor.error(r"This has two readings. Write 2 \cdot 10^{-3}, or 2 e - 3.", first)
        if cursor.text.startswith("{,}", found.end()):
            refuse_comma_in_a_number(cursor.text, found.end())
        if re.match("0[0-9]", found[0]):
            raise cursor.error("Write a number without separators, and a decimal with a point.", first)
        cursor.index += len(found[0])
        return [Word(found[0], first.start)]

    def _sum(self) -> list[Word]:
        words = [*self._sign(), *self._product()]
        while (token := self.cursor.peek()).text in ("+", "-"):
            if token.text == "-":
                self._note_space()
            words = spelled("#0 #1 #2 #3", token, words, self._sign(), self._sign(), self._product())
        return words

    def _sign(self) -> list[Word]:
        token = self.cursor.peek()
        return spelled(self.cursor.take().text, token) if token.text in ("+", "-") else []

    def _product(self) -> list[Word]:
        cursor, factor, slash = self.cursor, self._factor(), None
        words = factor.words
        while True:
            token, before = cursor.peek(), factor
            if token.text in ("*", "/"):
                slash = token if cursor.take().text == "/" else None
                sign, factor = self._sign(), self._factor()
                words = spelled(f"#0 {token.text} #1 #2", token, words, sign, factor.words)
            elif self._goes_on():
                self._note_space()
                if token.text == "|" and (self._bar_may_open or cursor.peek(1).text in ("+", "-")):
                    raise cursor.error(r"These bars pair up in two ways. Write each pair as \lvert x \rvert.")
                index, factor = cursor.index, self._factor()
                self._neighbours.check(before, factor, index)
                if slash:
                    message = r"This has two readings, as a/bc has. Write \frac{a}{bc} or \frac{a}{b} c."
                    raise cursor.error(message, slash)
                words = spelled("#0 * #1", token, words, factor.words)
            else:
                return words

    def _goes_on(self) -> bool:
        """Whether another factor follows, with no sign before it."""
        token = self.cursor.peek()
        if token.text in (*ENDS, "+", "-", "*", "/", *self._closers[-1:]):
            return False
        if joint_of(token) is not None and not self.at_number():
            return False
        return bool(self._closers) or token.space < Space.WIDE

    def _at_bracket(self) -> bool:
        """Whether a bracket comes next, perhaps in braces."""
        return self.cursor.peek(self.cursor.peek().text == "{").text in GROUPING

    def _note_space(self) -> None:
        """Remember a space before the next token at which another condition could begin."""
        if not self._closers and self.cursor.peek().space >= Space.MEDIUM:
            self._gap = self.cursor.peek()

    def _factor(self) -> _Factor:
        cursor, token = self.cursor, self.cursor.peek()
        if function := self._function_name():
            with cursor.nested():
                return _Factor(self._function(function))
        if joint_of(token) is None and (name := self._neighbours.declared_word() or read_letter(cursor)):
            return self._variable(name, token)
        base = self._number() or self._enclosed()
        if cursor.peek().text == "^" and (token.text == r"\frac" or _is_bare_root(token, cursor.peek(-1))):
            raise cursor.error("This power has two readings. Put brackets around what is raised.")
        return _Factor(self._raised(base))

    def _variable(self, name: Name, token: Token) -> _Factor:
        cursor = self.cursor
        name = decorated(cursor, name)
        if cursor.peek().text == "^" and cursor.peek(2).text == "(" and name.text not in CONSTANTS:
            inside = "".join(cursor.peek(ahead).text[:1] for ahead in range(1, 12))
            if re.match(r"\{\([^()]*\)\}", inside):
                raise cursor.error("This has two readings. Write x^{t} for a power, and x_{t} for an iterate.")
        exponent = self._exponent()
        if exponent and cursor.peek().text == "_":
            name = decorated(cursor, name)
        word = self.variables.use(cursor, name, token.start)
        if name.subscript in (("+",), ("-",)) and word.text not in self.variables.declared:
            message = rf"This has two readings. Write \max(x, 0) for a positive part, or give --variable {word.text}."
            self.variables.reserve(cursor, word._replace(text=name.stem), message)
        self._neighbours.check_letter(word)
        if len(exponent) == 1 and (label := self.variables.names.get(exponent[0].text)) and label.is_word:
            message = "This has two readings. Write a label as a subscript, and an exponent as a letter."
            self.variables.doubt(cursor, exponent[0], message)
        return _Factor(self._raised([word], exponent), name)

    def _raised(self, base: list[Word], exponent: list[Word] | None = None) -> list[Word]:
        """The base with its exponent, if it has one."""
        exponent = exponent or self._exponent()
        if self.cursor.peek().text == "^":
            raise self.cursor.error("A second exponent has two readings. Write (x^2)^3 or x^{2^3}.")
        if self.cursor.peek().text in ("_", "'"):
            raise self.cursor.error(r"This is read only as part of a name. For a positive part, write \max(x, 0).")
        return spelled("#0 ** #1", base[0], base, exponent) if exponent else base

    def _exponent(self) -> list[Word]:
        return self._script() if self.cursor.accept("^") else []

    def _script(self) -> list[Word]:
        """An argument that a digit must not follow, unless it is in braces."""
        cursor, token = self.cursor, self.cursor.peek()
        words = self._argument()
        if is_digit(token.text) and _NUMBER.match(cursor.text, token.start + 1):
            raise cursor.error(r"TeX takes one digit here, so that x^23 is x^2 \cdot 3. Write that, or x^{23}.", token)
        if [cursor.peek(ahead).text for ahead in (-2, -1, 0)] == ["^", "1", "/"]:
            raise cursor.error("This has two readings. Write x^{1/2} for a root, or x/2.", token)
        return words

    def _argument(self) -> list[Word]:
        """What TeX takes as an argument, as one operand: a group, or a single token."""
        cursor, token = self.cursor, self.cursor.peek()
        if token.text == "{":
            return bracketed(self._inside("}")[0])
        if is_digit(token.text):
            return spelled(cursor.take().text, token)
        if token.text in (r"\frac", r"\sqrt"):
            return self._enclosed()
        if name := read_letter(cursor):
            return [self.variables.use(cursor, name, token.start)]
        if token.text.startswith("\\") and token.text not in (*_MACROS, *GROUPING, *ROUNDING, *BARS):
            raise self._unknown()
        raise cursor.error("TeX takes one character here. Put the whole argument in braces.")

    def _inside(self, closer: str, is_list: bool = False) -> list[list[Word]]:
        """The term, or the list of terms, between the next token and its closer."""
        cursor, opener = self.cursor, self.cursor.peek()
        with cursor.nested():
            cursor.take()
            self._closers.append(closer)
            outside, self._bar_may_open = self._bar_may_open, False
            items = [self._sum()]
            while is_list and cursor.accept(","):
                items.append(self._sum())
            self._closers.pop()
            self._bar_may_open = outside
        if cursor.accept(closer):
            return items
        if cursor.peek().text == ",":
            raise cursor.error(r"A comma separates only the arguments of \max and \min. Write decimals as 0.5.")
        raise cursor.error("This bracket is not closed after its term.", opener)

    def _enclosed(self) -> list[Word]:
        """An operand that shows where it ends."""
        cursor, token = self.cursor, self.cursor.peek()
        if token.text in GROUPING:
            return self._grouped()
        if token.text in ROUNDING:
            return spelled(f"{token.text[2:]} ( #0 )", token, *self._inside(ROUNDING[token.text]))
        if token.text in BARS:
            return self._absolute()
        if token.text == "{":
            return self._braced()
        if token.text in (r"\frac", r"\sqrt"):
            with cursor.nested():
                return self._fraction() if token.text == r"\frac" else self._root()
        raise self._unknown()

    def _grouped(self) -> list[Word]:
        """A term in brackets. Square and curly ones surely group only if they are needed and hold round ones."""
        cursor, token, before, index = self.cursor, self.cursor.peek(), self.cursor.peek(-1), self.cursor.index
        (inner,) = self._inside(GROUPING[token.text])
        after, signs = cursor.peek().text, _signs(inner)
        if _is_sum(inner):
            is_first = before.text in ("", "+", "{", "|", r"\lvert", *GROUPING, *ROUNDING, *RELATIONS)
            is_needed = after in ("^", "*", "/") or self._goes_on() or not (is_first or joint_of(before) is not None)
        else:
            is_needed = after == "^" or before.text == "/"
        is_often_rounded = "/" in signs or signs in ([], ["sqrt"])  # A \frac alone has no signs.
        read = [each.text for each in cursor.tokens[index : cursor.index]]
        is_often_rounded |= r"\lg" in read or (r"\log", "_") in pairwise(read)
        if is_often_rounded or not (is_needed and self._has_round_brackets(index)):
            self._doubt_rounding(token)
        return spelled("( #0 )", token, inner)

    def _has_round_brackets(self, index: int) -> bool:
        return any(token.text == "(" for token in self.cursor.tokens[index : self.cursor.index])

    def _doubt_rounding(self, bracket: Token) -> None:
        if bracket.text in _ROUNDED:
            self.variables.doubt(self.cursor, Word(bracket.text, bracket.start), _ROUNDED[bracket.text])

    def _absolute(self) -> list[Word]:
        cursor, token, second = self.cursor, self.cursor.peek(), self.cursor.peek(1)
        (inner,) = self._inside(BARS[token.text])
        if second.text in BARS and _signs(inner) == ["abs"]:
            raise cursor.error(refusals.NORM, token)
        # In |2|x| - 1| the second bar could open a pair as well as close one.
        self._bar_may_open |= token.text == "|" and cursor.peek().text not in ("|", "^") and self._goes_on()
        return spelled("abs ( #0 )", token, inner)

    def _braced(self) -> list[Word]:
        """A group that is no argument. Braces print as nothing, so they must make no difference."""
        cursor, token = self.cursor, self.cursor.peek()
        before = cursor.peek(-1).text
        (inner,) = self._inside("}")
        signs, after = set(_signs(inner)), cursor.peek()
        is_first = before in ("", "{", r"\lvert", *GROUPING, *ROUNDING, *RELATIONS)
        is_alone = is_first and (after.text in ENDS or joint_of(after) is not None)
        is_raised = after.text == "^" and len(inner) > 1 and (len(signs) > 1 or not _is_closer(cursor.peek(-2)))
        if is_raised or (signs & {"+", "-", "/", *("*" if before == "/" else ())} and not is_alone):
            raise cursor.error("Braces print as nothing, so this has two readings. Use brackets, or none.", token)
        return bracketed(inner)

    def _fraction(self) -> list[Word]:
        token = self.cursor.take()
        above, below = self._argument(), self._script()
        is_differential = len(below) > 4 and below[1].text == "d" and below[2].start == below[3].start
        if is_differential and above[len(above) > 1].text == "d":
            raise self.cursor.error(rf"If d is a factor, write \cdot after it. {refusals.CALCULUS}", token)
        return spelled("( #0 / #1 )", token, above, below)

    def _root(self) -> list[Word]:
        token = self.cursor.take()
        if self.cursor.peek().text != "[":
            return spelled("sqrt ( #0 )", token, self._script())
        degree, radicand = bracketed(self._inside("]")[0]), self._script()
        root = "#0 ** ( 1 / #1 )"
        if degree[0].text.isdigit() and degree[0].text[-1] in "13579" and radicand[0].kind != "number":
            # An odd root of a negative number is real, while its power is undefined.
            root += " if #0 >= 0 else - ( - #0 ) ** ( 1 / #1 )"
        return spelled(f"( {root} )", token, radicand, degree)

    def _function_name(self, ahead: int = 0) -> str:
        """The plain name of the function that comes next, or that far ahead, if one does."""
        token = self.cursor.peek(ahead)
        if token.text == r"\ell":
            is_primed = self.cursor.peek(ahead + 1).text == "'"
            return "d_" * is_primed + "loss" if self.cursor.peek(ahead + 1 + is_primed).text in GROUPING else ""
        return token.text[1:] if token.text in _MACROS else token.word if token.word in FUNCTION_NAMES else ""

    def _function(self, function: str) -> list[Word]:
        cursor, token = self.cursor, self.cursor.take()
        is_inner = cursor.peek(-2).text in _MACROS
        if token.text == r"\ell":
            cursor.accept("'")
            self.variables.notes.append(_LOSS)
            message = r"\ell is also a variable. Write \ell \cdot (x) for a product, or \operatorname{loss}(x)."
            self.variables.reserve(cursor, Word("ell", token.start), message)
        exponent = self._function_exponent()
        if function != "log" and cursor.peek().text == "_":
            raise cursor.error(refusals.CALCULUS, token) if function in ("max", "min") else cursor.unexpected()
        base = self._script() if cursor.accept("_") else []
        exponent = exponent or self._function_exponent()
        argument = self._arguments(function) if self._at_bracket() else self._bare_argument(function, token)
        # Brackets around one letter can only be the function's, so log(x)^2 has one reading.
        if cursor.peek().text == "^" and function in _UNBRACKETED and (len(argument) > 1 or is_inner):
            raise cursor.error(rf"This power has two readings. Write (\{function}(u))^2 or \{function}(u^2).")
        if [word.text for word in base] in (["2"], ["10"]):
            function, base = f"log{base[0].text}", []
        call = spelled("( log ( #0 ) / log ( #1 ) )" if base else f"{function} ( #0 )", token, argument, base)
        return self._raised(call, exponent)

    def _function_exponent(self) -> list[Word]:
        token, is_odd = self.cursor.peek(), self.cursor.peek(2).text in ("-", "(") and self.cursor.peek(1).text == "{"
        if token.text == "^" and is_odd:
            raise self.cursor.error(
                r"This has several readings. Write an inverse by its name, as \arcsin x, and a power as (\sin x)^{-1}."
            )
        return self._exponent()

    def _arguments(self, function: str) -> list[Word]:
        """The arguments of a function, in brackets."""
        cursor = self.cursor
        brace = cursor.peek() if cursor.accept("{") else None
        token, index = cursor.peek(), cursor.index
        words, *more = self._inside(GROUPING[token.text], is_list=function.lower() in ("max", "min"))
        if brace and not cursor.accept("}"):
            raise cursor.error("Put the whole argument in round brackets.", brace)
        if function in _UNBRACKETED and function != "exp":  # Elsewhere the brackets can only be the function's.
            if not (_is_sum(words) or self._has_round_brackets(index)):
                self._doubt_rounding(token)
            is_fraction = any(each.text == r"\frac" for each in cursor.tokens[index : cursor.index])
            if forms := self._forms_after_bracket(function, words, token, is_fraction):
                raise cursor.error(f"The argument has two readings. Write {forms.replace('#', _macro(function))}.")
        for item in more:
            words = spelled("#0 , #1", token, words, item)
        return words

    def _forms_after_bracket(self, function: str, inner: list[Word], bracket: Token, is_fraction: bool) -> str:
        """Both readings, with # for the function, if the bracket could be only a factor, as in cos(2n + 1)x."""
        cursor, is_angle = self.cursor, function in _CIRCULAR
        is_factor = _is_sum(inner) or (is_angle and (inner[0].text == "-" or "/" in _signs(inner) or is_fraction))
        letters = {word.text for word in inner if word.text.isalpha()}
        is_factor |= is_angle and bool(letters) and letters <= _INDICES
        if cursor.peek().text in ("/", "^"):
            is_halved = is_angle and is_factor and cursor.peek().text == "/" and is_digit(cursor.peek(1).text)
            return r"#\frac{u}{2} or \frac{#(u)}{2}" if is_halved else ""
        is_factor |= len(inner) > 1 and cursor.peek().text == bracket.text
        return r"#((u) v) or #(u) \cdot v" if is_factor and self._may_go_on(function, not is_angle) else ""

    def _may_go_on(self, function: str, is_complete: bool) -> bool:
        """Whether a factor follows that could belong to the argument.

        A function of the same family never does. Nor does any but an inverse, if the argument `is_complete`.
        """
        other = self._function_name()
        is_apart = _family(other) == _family(function) or (is_complete and not other.startswith("arc"))
        return self._goes_on() and not (other and is_apart)

    def _bare_argument(self, function: str, at: Token) -> list[Word]:
        """The argument of a function that has no brackets: one factor, after which the product must not go on."""
        cursor, token = self.cursor, self.cursor.peek()
        if function not in _UNBRACKETED or token.text in ("+", "-"):
            raise cursor.error("Put the argument of this function in brackets.", at)
        if token.text == "{":
            (words,) = self._inside("}")
            if _is_sum(words) or cursor.peek().text in ("^", "_"):
                raise cursor.error("Braces print as nothing, so this has two readings. Use brackets.", token)
        else:
            words = self._factor().words
            if function in _CIRCULAR and [word.kind for word in words] == ["number"] and self._at_letter():
                words = spelled("#0 * #1", token, words, self._factor().words)  # sin 2x has one reading.
        if rest := self._rest_after(function, words):
            name = _macro(function)
            raise cursor.error(f"The argument has two readings. Write {name}(x{rest}) or {name}(x){rest}.")
        return words

    def _rest_after(self, function: str, argument: list[Word]) -> str:
        """How the product goes on, if that could belong to an argument that has no brackets."""
        cursor = self.cursor
        is_constant = all(word.kind != "name" or word.text in CONSTANTS for word in argument)
        if cursor.peek().text == "*":
            is_number = argument[0].kind == "number" and is_digit(cursor.peek(1).text)
            return r" \cdot y" if is_number or (is_constant and function in _CIRCULAR) else ""
        is_complete = not (is_constant or argument[0].text in FUNCTION_NAMES)
        if cursor.peek().text == "/":
            other = self._function_name(1)
            return "" if other and (is_complete or _family(other) == _family(function)) else " / y"
        return " y" if self._may_go_on(function, is_complete) else ""

    def _at_letter(self) -> bool:
        token = self.cursor.peek()
        return token.space <= Space.THIN and (token.text.isalpha() or token.text[1:] in GREEK)

    def _unknown(self) -> InputError:
        """The error for a token that begins no term."""
        token = self.cursor.peek()
        if token.text == r"\infty":
            return self.cursor.error("Every number is finite: for an unbounded variable, leave the bound out.")
        if token.text in (r"\sup", r"\inf"):
            return self.cursor.error(refusals.CALCULUS)
        if not re.match(r"\\[A-Za-z]", token.text) or token.text in ENDS or joint_of(token) is not None:
            return self.cursor.unexpected()
        return self.cursor.error(f"{token.text:.40} is not known. Write out what it stands for.")


class _Neighbours:
    """Refuses or doubts what stands side by side in one text. If `is_loose`, that may be plain text."""

    def __init__(self, cursor: Cursor, variables: Variables, is_loose: bool) -> None:
        self.cursor, self.variables = cursor, variables
        self._shortest_word = 2 if is_loose else 3
        self._word = range(0)

    def declared_word(self) -> Name | None:
        """Take the next letters, if they were declared to be one variable. Others must not spell a known word."""
        cursor, token = self.cursor, self.cursor.peek()
        if len(token.text) > 1 or not (found := _LETTER_RUN.match(cursor.text, token.start)):
            return None
        run, is_whole = found[0], not cursor.text[token.start - 1 : token.start].isalpha()
        if is_whole and run in self.variables.declared:
            cursor.index += len(run)
            return Name(rf"\mathrm{{{run}}}")
        words = [w for w in _SPELLINGS if (run.startswith(w) if len(w) > 2 or w == "ln" else is_whole and run == w)]
        if word := max(words, key=len, default=""):
            raise cursor.error(f"LaTeX reads {word} as a product. Write {_SPELLINGS[word]}, or else {' '.join(word)}.")
        if is_whole:
            self.variables.reserve(cursor, Word(run, token.start), _word_or_product(run))
            self._word = range(*found.span()) if len(run) >= self._shortest_word else range(0)
        return None

    def check_letter(self, word: Word) -> None:
        """Doubt a variable that is one of several letters in a row."""
        if word.start in self._word:
            run = self.cursor.text[self._word.start : self._word.stop]
            self.variables.doubt(self.cursor, word, _word_or_product(run))

    def check(self, left: _Factor, right: _Factor, index: int) -> None:
        """Look at two factors, of which the second begins at the token of that index."""
        cursor = self.cursor
        before, at, second = cursor.tokens[index - 1 : index + 2]
        opener = second.text if at.text == "{" else at.text
        if right.words[0].kind == "number" and (is_digit(before.text) or len(right.words) == 1):
            raise cursor.error(r"A number after a factor has two readings. Write x \cdot 2, or x_2, or x^2.", at)
        if _shape(right.words) == "(0)" and cursor.peek().text in ("", ".", ","):
            raise cursor.error(r"This has two readings. Write \cdot before a factor, or \tag for a label.", at)
        if opener == r"\frac" and re.fullmatch(r"0\(+0/0\)+", _shape([*left.words, *right.words])):
            raise cursor.error(r"This has two readings. Write 2 + \frac{1}{2}, or 2 \cdot \frac{1}{2}.", at)
        if left.name and opener in GROUPING:
            self._check_application(left.name, left.words[0], right.words, opener)
        elif left.name and right.name and [word.text for word in left.words[1:]] == ["**", "T"]:
            self.variables.doubt(cursor, left.words[-1], rf"If T is an exponent, write \cdot after it. {refusals.NORM}")
        elif left.name and [word.text for word in left.words] == ["Delta"]:
            message = r"This has two readings. Write \Delta \cdot x for a product, or \Delta_x for one quantity."
            self.variables.doubt(cursor, left.words[0], message)
        for factor in (left, right):
            if factor.name and factor.name.is_word:
                self.variables.doubt(cursor, factor.words[0], UNREAD_WORD)

    def _check_application(self, name: Name, word: Word, bracket: list[Word], opener: str) -> None:
        """Look at a name before a bracket, which could be a function's."""
        built_in = rf", or \operatorname{{{_BUILT_IN[name.stem]}}} for ours" if name.stem in _BUILT_IN else ""
        is_index = opener == "[" and bool(re.match(r"\(x([-+]0)?\)", _shape(bracket)))
        message = _UNSTATABLE.get(re.sub("cal|tilde", "", name.stem)) or (
            rf"This has two readings. If {word.text} is a factor, write \cdot after it, or give --variable "
            f"{word.text}. "
            + (refusals.RECURRENCE if is_index else f"If it is a function, write out its formula{built_in}.")
        )
        # Nobody puts one letter in brackets to multiply by it, and f is still a function beside f > 0.
        is_call = is_index or re.match(r"\(+-?[x0]\)", _shape(bracket)) or name.text in ("f", "g", "phi")
        if is_call and word.text not in self.variables.declared:
            raise self.cursor.error(message, word)
        self.variables.doubt(self.cursor, word, message)


def _shape(words: list[Word]) -> str:
    """The words with x for each name and 0 for each number."""
    return "".join({"name": "x", "number": "0"}.get(word.kind or "", word.text) for word in words[:12])


def _word_or_product(run: str) -> str:
    return rf"This has two readings. Write \mathrm{{{run}}} for one variable, or {' '.join(run)} for a product."


def _macro(function: str) -> str:
    return f"\\{function}" if f"\\{function}" in _MACROS else rf"\operatorname{{{function}}}"


def _family(function: str) -> str:
    return "sin" if function in _CIRCULAR else "log" if function == "ln" else function


def _is_sum(words: list[Word]) -> bool:
    return not {"+", "-"}.isdisjoint(_signs(words)[words[0].text in ("+", "-") :])


def _is_closer(token: Token) -> bool:
    return token.text in (*GROUPING.values(), *BARS.values(), *ROUNDING.values())


def _is_bare_root(first: Token, last: Token) -> bool:
    return first.text == r"\sqrt" and last.text != "}"


def _signs(words: list[Word]) -> list[str]:
    """The words that stand outside all brackets."""
    found, depth = [], 0
    for word in words:
        depth += word.text == "("
        found += [] if depth else [word.text]
        depth -= word.text == ")"
    return found
