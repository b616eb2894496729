"""A place among the tokens of a text, and the plain words that are made of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bounds.errors import InputError
from bounds.formula.lexer import Word, error_at
from bounds.formula.size import MAX_DEPTH, MAX_TOKENS, TOO_DEEP, TOO_MANY_TOKENS
from bounds.formula.tex.tokens import Token, tokens_of


class Cursor:
    """The tokens of a text, of which the first `index` have been taken."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, tokens_of(text)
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
