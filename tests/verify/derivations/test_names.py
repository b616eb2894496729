"""No internal name reaches a formula of the report: not in a statement, and not in a proof."""

import re
from dataclasses import replace

import pytest
import sympy

from bounds.catalog import CLAIMS
from bounds.claim import Kind, chain
from bounds.formula.printer import latex
from verify.derivations.real import judge
from verify.report import statement
from verify.results.argument import Formula

WORDS = {"mean", "argmin", "softplus", "erf", "S4", "S5", "A8", "ij"}


def stray_words(formula):
    """The runs of letters that are neither a macro, nor prose, nor a word that mathematics has."""
    bare = re.sub(r"\\(text|begin|end)\{[^}]*\}|\\[A-Za-z]+", " ", formula)
    return set(re.findall(r"[A-Za-z][A-Za-z\d]+", bare)) - WORDS


def formulas_in(lines):
    for line in lines:
        yield from (piece.latex for piece in (*line.says, *line.reason) if isinstance(piece, Formula))
        yield from formulas_in(line.inner)


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_a_statement_reads_as_mathematics(claim):
    terms = [*statement.premises(claim), *statement.symbols(*claim.shown.parts, *claim.about)]
    formulas = [*statement.about(claim), *statement.conclusions(claim), *(term.latex for term in terms)]
    assert {word for formula in formulas for word in stray_words(formula)} == set()
    assert max(map(len, statement.conclusions(claim))) < 300
    assert not re.search(r"Piecewise|\*\*|[a-z]_[a-z]{2}", f"{claim.title} {claim.note}")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [c.id for c in CLAIMS.values() if (c.derivation or c.abbreviated) and not c.is_erratum]
)
def test_so_does_a_proof(name, deriver):
    claim = CLAIMS[name]
    argument = (judge(claim) if claim.kind is Kind.REAL else deriver.judge(claim)).argument
    parts = [argument, *(lemma.argument for lemma in argument.lemmas)]
    formulas = [text for part in parts for text in (*(f.latex for f in part.notation), *formulas_in(part.lines))]
    assert formulas
    assert {word for formula in formulas for word in stray_words(formula)} == set()


def test_an_internal_name_would_be_noticed_and_is_kept_apart():
    stepsize, x, beta_tilde = sympy.symbols("stepsize x beta_tilde")
    assert latex(stepsize * x) == r"\mathrm{stepsize} x"
    assert stray_words(latex(stepsize * x)) == {"stepsize"}
    assert latex(beta_tilde) == r"\tilde{\beta}"


def test_an_erratum_and_its_repair_show_their_different_activations():
    false, repaired = (statement.about(CLAIMS[f"ex-3.1/leaky-sigmoid-slope{end}"]) for end in ("", "-repaired"))
    assert false == [r"\phi(z) = c z + c \sigma\left(z\right)"]
    assert repaired == [r"\phi(z) = c z + \left(1 - c\right) \sigma\left(z\right)"]


def test_short_names_are_shown_only_for_the_claim_that_they_spell():
    claim = CLAIMS["cor-4.2/budget"]
    assert statement.conclusions(claim) == [r"\tau \le \frac{T}{2}"]
    for other in (claim.tightened("0.9"), claim.without("budget-start"), replace(claim, then=chain(0, 1))):
        assert other.shown is other
