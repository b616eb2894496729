"""Small proofs with planted faults. test_printed_proofs.py has those of the built-in paper."""

import re
from fractions import Fraction

import pytest
from sympy import Max, exp, log, sqrt, symbols, tanh

import verify
from verify import Claim, Line, Paper, Premise, Proof, Scenario
from verify.derivations.derive import Deriver
from verify.derivations.entailment import entailment
from verify.jobs.referee.citations import proofs_of
from verify.jobs.referee.steps import Referee
from verify.rules import cite, conclude
from verify.vocabulary import (
    L_0,
    LIPSCHITZ,
    SEPARABLE,
    Eq,
    F,
    G,
    L,
    align,
    alpha,
    chain,
    change,
    eta,
    f,
    gamma,
    grad_norm,
    loss,
    m,
    mean_G,
    q_i,
    r,
    rho,
    stepsize,
    t,
    total,
    v,
)

x = symbols("x", real=True)
SHORT = Scenario("short", "One short run", "two-point", "leaky-softplus", width=2, eta=30, steps=40)


def paper(then, *lines, given=(), others=(), proofs=()):
    claims = [*others, Claim("lem-9", given=given, then=then)]
    return Paper("P", "A draft", claims=claims, scenarios=[SHORT], proofs=[*proofs, Proof("lem-9", lines)])


def refereed(*arguments, **options):
    claims = list(paper(*arguments, **options))
    return Referee(Deriver(claims)).check(proofs_of(claims)[-1])


def marks(proof):
    return [" ".join(f"{form.verdict}/{form.follows}/{form.status}" for form in line.with_repairs()) for line in proof]


SOUND, FALSE, INHERITED = "proved/yes/sound", "refuted/no/false", "refuted/yes/inherited"
UNSUPPORTED, OPEN = "proved/no/unsupported", "proved/unknown/open"

# In real variables

CUBIC = x**3 / 6 <= exp(x)
"""It is true, and takes more than a tangent."""


def test_a_sound_proof():
    first = Line(1 + x <= exp(x))
    proof = refereed(2 + 2 * x <= 2 * exp(x), first, Line("lem-9", by=first))
    assert marks(proof) == [SOUND, SOUND] and proof.standing == "sound"
    assert proof.lines[1].reason == "It follows from line 1." and proof.lines[1].rests_on == (1,)


def test_a_repaired_slip_and_the_line_that_inherits_it():
    first = Line(2 + x <= exp(x), repair=1 + x <= exp(x))
    second = Line(4 + 2 * x <= 2 * exp(x), by=first, repair=2 + 2 * x <= 2 * exp(x))
    proof = refereed(2 * x <= 2 * exp(x), first, second, Line("lem-9", by=second))
    assert marks(proof) == [f"{FALSE} {SOUND}", f"{INHERITED} {SOUND}", SOUND] and proof.standing == "slips"
    assert proof.lines[1].reason == "It inherits the fault of line 1."
    assert proof.lines[2].reason == "It follows from the repair of line 2."


def test_a_false_equation_has_no_smaller_side():
    (line, _) = refereed(x <= exp(x), Line(Eq(exp(x), 2 + x), given=Eq(x, 0)))
    assert "the sides that should be equal are 1 and 2" in line.result.detail


def test_a_fault_of_its_own_is_not_called_inherited():
    first = Line(2 + x <= exp(x))
    assert marks(refereed(x <= exp(x), first, Line(9 + x <= exp(x), by=first)))[1] == "refuted/unknown/false"


def test_nothing_is_inherited_from_an_absurdity():
    first = Line(x < 0)
    assert marks(refereed(x >= 0, first, Line(x >= 7, by=first), given=x >= 1))[1] == "refuted/unknown/false"


def test_a_false_line_without_a_repair_is_a_gap_only_if_the_statement_needs_it():
    false, true = Line(2 + x <= exp(x)), Line(1 + x <= exp(x))
    needed = refereed(x <= exp(x), false, Line("lem-9", by=false))
    assert marks(needed) == [FALSE, UNSUPPORTED] and needed.standing == "gap"
    assert refereed(x <= exp(x), false, true, Line("lem-9", by=true)).standing == "slips"
    assert refereed(x <= exp(x), false, true).standing == "slips"
    assert refereed(x <= exp(x), false).standing == "gap"


def test_a_repair_that_is_false_or_too_weak_is_no_repair():
    for repair, standing in ((3 + x <= exp(x), "gap"), (chain(0, exp(x)), "gap"), (x - 1 <= exp(x), "open")):
        first = Line(x**3 <= exp(x), repair=repair)
        assert refereed(CUBIC, first, Line("lem-9", by=first)).standing == standing


def test_a_false_statement_is_not_reached_through_any_other_relation():
    assert refereed(2 + x <= exp(x), Line("lem-9", repair=1 + x <= exp(x))).standing == "gap"
    assert refereed(2 + x <= exp(x), Line("lem-9", repair=Line(2 + x <= exp(x), given=x >= 2))).standing == "slips"


def test_a_proof_of_some_cases_or_of_another_bound_is_not_sound():
    first = Line(1 + x <= exp(x), given=x >= 0)
    assert refereed(x <= exp(x), first, Line("lem-9", by=first, given=x >= 0)).standing == "open"
    assert refereed(2 + x <= exp(x), Line(1 + x <= exp(x), shows="lem-9")).standing == "open"
    assert refereed(x <= exp(x), Line("lem-9", given=Max(x, 0) > 0)).standing == "open"


@pytest.mark.parametrize(
    ("cited", "then", "given"),
    [
        (tanh(x) <= x, tanh(x) ** 2 <= x, x >= 0),
        (log(x) <= x, log(x) <= 2 * sqrt(x), x > 0),
        (1 + x <= exp(x), exp(x) * (1 - x) <= 1, x < 1),
    ],
)
def test_a_step_that_may_use_a_range_or_an_instance_is_not_denied(cited, then, given):
    first = Line(cited)
    assert refereed(then, first, Line("lem-9", by=first), given=given).lines[1].follows != "no"


@pytest.mark.parametrize(
    ("statement", "line", "given"),
    [(alpha * x <= x, alpha * x <= x / 2, [2 * alpha <= 1, x >= 0]), (eta <= 2, eta <= 1, [x >= 1, eta * x <= 1])],
)
def test_a_line_keeps_the_premises_on_its_constants(statement, line, given):
    assert refereed(statement, Line(line), given=given).lines[0].verdict == "proved"


def test_a_repair_that_needs_a_further_premise_leaves_a_gap():
    first = Line(x**3 <= exp(x), repair=Line(x**3 <= exp(x), given=Premise("large", x >= 5)))
    proof = refereed(x**3 / 6 <= exp(x), first, Line("lem-9", by=first))
    assert marks(proof)[1] == UNSUPPORTED and "only where large holds" in proof.lines[1].reason


def test_a_true_line_that_its_reason_does_not_give():
    first = Line(chain(0, exp(x)))
    proof = refereed(CUBIC, first, Line("lem-9", by=first))
    assert marks(proof) == [SOUND, UNSUPPORTED] and proof.gaps == proof.lines[1:]


def test_a_repair_may_give_it_another_reason():
    first = Line(chain(0, exp(x)))
    proof = refereed(CUBIC, first, Line("lem-9", by=first, repair=Line("lem-9", by=[])))
    assert marks(proof)[1] == f"{UNSUPPORTED} {SOUND}" and proof.standing == "slips"


def test_the_prover_does_not_pass_a_line_whose_citation_is_beside_the_point():
    proof = refereed(CUBIC, Line(chain(0, x**2)))
    assert marks(proof) == [SOUND, OPEN] and proof.standing == "open"


def test_a_standard_fact_needs_no_citation_and_says_so():
    first = Line(chain(0, x**2))
    assert "needs nothing that it cites" in refereed(1 + x <= exp(x), first, Line("lem-9", by=first)).lines[1].reason


def test_a_fault_that_may_be_the_copys_is_kept_apart():
    first = Line(1 - x <= exp(x), repair=1 + x <= exp(x), doubt="The copy may have the wrong sign.")
    assert refereed(x <= exp(x), first).standing == "doubtful"
    assert refereed(x <= exp(x), first, Line(exp(x) <= 1)).standing == "slips"


def test_no_verdict_comes_from_the_words_of_a_line():
    proof = refereed(x <= exp(x), Line(1 + x <= exp(x), slip="Wrong.", doubt="Lost.", repair=x <= exp(x)))
    assert marks(proof) == [SOUND, SOUND] and proof.standing == "sound"


# About descent

EXPANSION = Eq(change(r**2), 2 * stepsize * v + stepsize**2 * grad_norm**2)
GROWTH = change(r**2) <= 2 * stepsize * v + stepsize**2 * rho**2 * L**2


@pytest.mark.slow
def test_a_run_finds_the_slip_and_the_lines_prove_the_claim():
    expanded, small = Line(EXPANSION, 3), Line(grad_norm <= rho * L, by="lem-A.3/gradient")
    square = stepsize**2 * grad_norm**2
    squared = Line(square <= stepsize * rho**2 * L**2, by=small, repair=square <= stepsize**2 * rho**2 * L**2)
    report = verify.run(paper(GROWTH, expanded, small, squared, given=LIPSCHITZ))
    (proof,) = report.proofs
    assert marks(proof) == [SOUND, SOUND, f"{FALSE} {SOUND}", SOUND] and proof.standing == "slips"
    assert [(result.claim.id, result.verdict) for result in report] == [("lem-9", "proved")]
    assert report.exit_status == 1
    for result in (form.result for line in proof for form in line.with_repairs()):
        assert verify.replay(result.proof or result.violations[0].certificate).confirmed


@pytest.mark.slow
def test_a_sound_proof_leaves_the_exit_status_alone():
    report = verify.run(paper(G <= F, Line([G <= L, L <= F], by="lem-C.1/order")))
    assert report.exit_status == 0 and report.proofs[0].standing == "sound"


def asked(cited, then, given=()):
    claims = [Claim(f"lem-{k}", given=given, then=each) for k, each in enumerate([then, *cited])]
    return entailment(Deriver(claims), claims[0], claims[1:])


def test_a_constant_that_the_citations_do_not_give():
    cited = [change(L) <= -(grad_norm**2) / 2, L / 2 <= grad_norm]
    assert asked(cited, change(L) <= -(L**2) / 8)
    values = dict(pair.split(" = ") for pair in re.split(", | and ", asked(cited, change(L) <= -(L**2) / 2).values))
    after, risk, size = (Fraction(values[name]) for name in ("after(L)", "L", "grad_norm"))
    assert -(risk**2) / 2 < after - risk <= -(size**2) / 2 and risk / 2 <= size


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cited", "then", "given"),
    [
        pytest.param([loss(q_i) <= r], L <= r, (), id="a mean"),
        pytest.param([change(L) <= 0], L <= 1, L_0 <= 1, id="an induction"),
        pytest.param([mean_G**2 <= v, total(G**2) <= r * t], mean_G**2 <= r, t >= 1, id="Jensen"),
        pytest.param([align >= gamma * t, r <= v], gamma * t <= sqrt(m) * v, SEPARABLE, id="Cauchy-Schwarz"),
        pytest.param([f <= r], f <= 2 + r * abs(f), abs(f) <= 1, id="a premise on each sample"),
    ],
)
def test_a_step_that_is_more_than_arithmetic_is_never_denied(cited, then, given):
    assert not asked(cited, then, given).values


@pytest.mark.slow
def test_a_written_derivation_that_fails_is_no_reason():
    weak = Claim("lem-8", given=LIPSCHITZ, then=grad_norm**2 <= 9 * rho**2 * L**2, uses="lem-A.3/gradient")
    line = Line(change(r**2) <= 2 * stepsize * v, by="lem-8", derivation=conclude(cite("lem-8")))
    assert refereed(GROWTH, line, given=LIPSCHITZ, others=[weak]).lines[0].follows != "yes"
    line = Line(GROWTH.lhs <= GROWTH.rhs + L, by="lem-8", derivation=conclude(cite("lem-8")), uses="lem-A.3/gradient")
    checked = refereed(GROWTH, line, given=LIPSCHITZ, others=[weak]).lines[0]
    assert checked.verdict == "proved" and checked.follows != "yes"


def test_the_derivation_of_a_line_may_cite_an_auxiliary_lemma():
    line = Line(G <= L, derivation=cite("logistic/ordered").mean())
    assert refereed(G <= 2 * L, line).lines[0].verdict == "proved"


@pytest.mark.slow
def test_a_witness_refutes_the_claim_with_its_line():
    wide = Scenario("wide", "The one width at which it fails", "two-point", "linear", width=37, eta=1, steps=2)
    report = verify.run(paper(1 <= (m - 37) ** 2 + L / (L + 1), Line("lem-9", witness=wide)))
    assert report["lem-9"].verdict == report.proofs[0].lines[0].verdict == "refuted" and report.exit_status == 1


@pytest.mark.slow
def test_a_false_lemma_is_no_reason():
    false = Claim("lem-8", then=F <= L)
    proof = refereed(F <= 2 * L, Line("lem-9", by="lem-8"), others=[false])
    assert marks(proof) == [INHERITED] and proof.lines[0].reason == "It inherits the fault of lem-8."


def test_unknown_and_circular_citations_are_refused_before_any_work():
    with pytest.raises(verify.InputError, match="In the proof of lem-9, line 1: Unknown claim 'lem-7'"):
        verify.run(paper(x <= exp(x), Line(chain(0, exp(x)), by="lem-7")))
    other, back = Claim("lem-8", then=x < exp(x)), Proof("lem-8", [Line("lem-8", by="lem-9")])
    with pytest.raises(verify.InputError, match=r"cite each other in a circle: lem-., lem-."):
        verify.run(paper(x <= exp(x), Line("lem-9", by="lem-8"), others=[other], proofs=[back]))
    with pytest.raises(verify.InputError, match="cite each other in a circle"):
        verify.run(
            paper(x <= exp(x), Line("lem-9", by="lem-8"), others=[Claim("lem-8", then=x < exp(x), cites="lem-9")])
        )


@pytest.mark.slow
def test_a_proof_is_judged_with_its_whole_statement():
    def statements(*ids):
        return [proof.statement for proof in proofs_of([verify.CLAIMS[name] for name in ids])]

    assert statements("lem-A.2/upper") == []
    assert statements("lem-A.2/upper", "lem-A.2/lower-printed", "lem-G.4") == ["lem-A.2", "lem-G.4"]
