import pickle

import pytest
import sympy

from bounds.catalog import CLAIMS, select
from bounds.claim import Claim, Kind, chain
from bounds.descent.vocabulary import F, G, L, t
from bounds.errors import InputError
from bounds.paper.premises import LIPSCHITZ, S4
from bounds.symbols.operators import change, first, total
from bounds.symbols.quantity import Defined

x = sympy.Symbol("x", real=True)


def test_a_conclusion_is_kept_as_small_to_large_with_exact_decimals():
    (conclusion,) = Claim("mine", then=0.1 * F >= L).conclusions
    assert (conclusion.rel_op, conclusion.lhs, conclusion.rhs) == ("<=", L, F / 10)


@pytest.mark.parametrize(
    ("claim", "kind"),
    [
        (Claim("a", given=[x > 0], then=sympy.log(x) <= x), Kind.REAL),
        (Claim("b", given=[LIPSCHITZ, S4], then=change(L) <= 0), Kind.POINTWISE),
        (Claim("c", then=total(G) <= t), Kind.TRAJECTORY),
    ],
)
def test_the_kind_follows_from_the_symbols(claim, kind):
    assert claim.kind is kind


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Claim("c", then=L - F), "must be an inequality"),
        (lambda: Claim("c", then=[]), "concludes nothing"),
        (lambda: Claim("c", then=L**2 >= 0), "reduced to True"),
        (lambda: Claim("c", then=L <= sympy.Symbol("kapa")), "Did you mean kappa"),
        (lambda: Claim("c", then=L <= sympy.Function("g")(F)), "function g is unknown"),
        (lambda: Claim("c", then=L <= sympy.sinh(F)), "no run measures it"),
        (lambda: Claim("c", then=L <= first(L, F)), "takes a condition first"),
        (lambda: Claim("c", given=[L], then=G <= L), "a premise must be"),
        (lambda: Claim("c", then=change(total(L)) <= 1), "one iterate"),
        (lambda: Claim("c", then=Defined("L", F) <= L), "two different symbols are named L"),
        (lambda: Claim("c", then=L <= sympy.Symbol("C", positive=True)), "real and no more"),
        (lambda: Claim("c", then=chain(0, sympy.Symbol("p", prime=True))), "cannot be turned into premises"),
    ],
)
def test_a_mistake_is_reported_when_the_claim_is_declared(declare, message):
    with pytest.raises(InputError, match=message):
        declare()


@pytest.mark.parametrize(("large", "lowered"), [(10, 9), (-10, -11), (0, 0)])
def test_tightening_lowers_the_larger_side_whatever_its_sign(large, lowered):
    claim = Claim("c", then=G <= F).tightened("0.9")
    assert claim.id == "c@0.9"
    assert claim.conclusions[0].rhs.xreplace({F: sympy.Integer(large)}) == lowered


def test_dropping_a_premise_removes_that_one_alone():
    claim = CLAIMS["lem-A.3/descent"].without("S4")
    assert ([premise.name for premise in claim.given], claim.is_altered) == (["1A", "1B"], True)
    with pytest.raises(InputError, match="It has: 1A, 1B"):
        claim.without("S5")


def test_a_claim_can_be_sent_to_another_process():
    claim = Claim("c", then=Defined("half", G / 2) <= L)
    assert pickle.loads(pickle.dumps(claim)) == claim


def test_a_statement_selects_its_rows_and_no_longer_number():
    assert [claim.id for claim in select("lem-A.8")] == ["lem-A.8/printed", "lem-A.8/lower", "lem-A.8/upper"]
    with pytest.raises(InputError, match="Unknown claim"):
        select("lem-A.1")


def test_a_claim_prints_its_statement():
    claim = Claim("mine", "A title", given=[L <= 1], then=chain(G, L, F))
    assert str(claim) == "mine: A title\n  given L <= 1\n  then G <= L\n  then L <= F"
