"""What no inequality in real variables can state, and what to do instead."""

import re

from bounds.formula.lexer import error_at
from bounds.formula.parser import FUNCTION_NAMES
from bounds.formula.size import MAX_LENGTH

_DERIVE = "or write a derivation (docs/derivations.md)."

SUM = (
    "A sum or a product of many terms cannot be stated. State the induction step, with a variable for the terms so "
    f"far and its bound as a premise, {_DERIVE}"
)
DOTS = f"Dots cannot be stated. For t = 1, 2, … give --integer t and the premise t >= 1. {SUM}"
CALCULUS = (
    "An integral, a derivative, a limit or an extremum over a set cannot be stated. Write its closed form, or name it "
    "as a variable and give what is known of it as a premise."
)
NORM = (
    "A vector, a norm or an inner product cannot be stated. Name each norm or inner product as a variable, with what "
    f"is known of it as a premise, such as r >= 0 or abs(p) <= r*s, {_DERIVE}"
)
EXPECTATION = (
    "An expectation or a probability cannot be stated. State the inequality for each outcome, or name the expectation "
    "as a variable and give what is known of it as a premise."
)
RECURRENCE = (
    "A recurrence cannot be stated. State the induction step, with a variable for each term, and the recurrence and "
    f"the induction hypothesis as premises, {_DERIVE}"
)
ORDER = (
    "An O, Θ, Ω or ≲ cannot be stated, since it hides a constant. Write the inequality with a constant C, and find "
    "that with --best C, or in Python with best_constant."
)

_IN_PLAIN_TEXT = {
    r"\b([Ss]um|[Pp]rod|[Pp]roduct|Σ|Π)(\s*[(\[]|_\{)|[∑∏]": SUM,
    r"\.\.\.|[…⋯]": DOTS,
    r"\b(int|integrate|[Ii]ntegral|diff|lim|limit|sup)(\s*[(\[]|_\{)|[∫∂]": CALCULUS,
    r"\b([Nn]orm|dot|inner)\s*\(|\|\|[^|]+\|\||[‖∥⟨∇]": NORM,
    r"\b(E|𝔼|P|Pr|ℙ|Var|mean)\s*[(\[]": EXPECTATION,
    r"\b(O|Õ|𝒪|o|Theta|Θ|Omega|Ω)\s*\(|[≲≳≪≫≍≈∼]": ORDER,
    rf"\b(?!({'|'.join(sorted(FUNCTION_NAMES))})\[)[^\W\d]\w{{0,30}}\[\w+( ?[-+] ?\w+)?\]": RECURRENCE,
    r"\b\w{1,30}_[{(][A-Za-z]( ?[-+] ?\w+)?[})]": f"{RECURRENCE} To have subscripts in braces read, give --latex.",
}


def refuse_unstatable(text: str) -> None:
    """Raise InputError if a plain text, which could not be read, has one of these things."""
    for pattern, message in _IN_PLAIN_TEXT.items():
        if found := re.search(pattern, text[:MAX_LENGTH]):
            raise error_at(message, text, found.start()) from None
