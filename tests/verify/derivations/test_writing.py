"""The help that the writer of a derivation gets: a step's fact, where a failure lies, and the built-in lemmas."""

import json
import re
import runpy
from dataclasses import replace

import pytest
import sympy

import verify
from bounds.catalog import CLAIMS, LEMMAS
from bounds.derivation import Step
from bounds.paper.derivations.logistic import ordered
from verify import Claim, InputError, Premise, rules
from verify.cli import execute
from verify.derivations.derive import Deriver, is_vacuous
from verify.prover.tactics.search import Resisted
from verify.rules import assume, cases, cite, conclude, establish, falls, have, holds, induct, lemma, loss_i, sigma_i, w
from verify.vocabulary import ASSUMPTION_1, LIPSCHITZ, S4, G, L, change, q_i, r, rho, t, total

x = sympy.Symbol("x", real=True)
FALLING, MEAN = change(L) <= 0, t * L <= total(L)


def at(place, step):
    return replace(step, place=place)


def failure(derivation, then=G <= L, given=()):
    result = Deriver().judge(Claim("mine", given=given, then=then, derivation=derivation))
    assert result.proof is None
    return result.detail


# What a step gives


@pytest.mark.parametrize(
    ("step", "lines"),
    [
        (cite("lem-C.1/order"), ["[0] G <= L", "[1] L <= F"]),
        (cite("lem-C.1/order")[1], ["[0] L <= F"]),
        (cite("lem-C.1/reverse"), ["given G <= 1/(2*n)", "[0] F <= 2*G"]),
        (holds(LIPSCHITZ), ["given assumption 1A", "[0] f_gradient <= rho"]),
        (have([L <= 2, L < 3], L <= 1), ["given L <= 1", "[0] L <= 2", "[1] L < 3"]),
        (induct(MEAN, FALLING, during=FALLING), ["given always(change(L) <= 0)", "[0] t*L <= total(L)"]),
        (lemma("Mine")(lambda: have(L <= 2, L <= 1)), ["given L <= 1", "[0] L <= 2"]),
        (
            conclude(have(L <= 2, L <= 1)),
            ["`conclude` has no claim yet, and so no conclusions.", "given L <= 1", "cites L <= 2"],
        ),
    ],
    ids=lambda value: getattr(value, "rule", ""),
)
def test_a_step_prints_its_conditions_and_its_numbered_conclusions(step, lines):
    assert str(step).splitlines() == repr(step).splitlines() == lines


def test_every_rule_prints_a_fact():
    below = have(0 <= loss_i)
    steps = [
        *(below.mean(), below.term(), below.every(), below.later(), below.neuron_mean(), below.at(i=1), below.using()),
        *(rules.square(w), rules.cauchy(w, w), rules.blocks(w, w), rules.gradient_along(w), rules.at_origin(L)),
        *(rules.least(q_i), rules.attained(q_i), rules.two_samples(q_i), rules.definition("network")),
        *(rules.reaches(L <= 1), rules.unreached(L <= 1), assume(L <= 1), cases(L <= 1, below, below)),
        *(falls(-x * L, x, 0, 1), establish(LIPSCHITZ, holds(LIPSCHITZ), rho=2 * rho)),
    ]
    assert [step.rule for step in steps if "\n[0] " not in f"\n{step}"] == []


@lemma("Circular")
def circular():
    return have(L <= 1, circular)


@pytest.mark.parametrize(
    ("step", "why"),
    [
        (have(L <= G), "L <= G does not follow from what is cited, which allows L = 2 and G = 1."),
        (cite("lem-C.2/printed"), "false as printed. lem-C.2/repaired repairs it."),
        (cite("first"), "Give any claims of your own to `step.describe`."),
        (conclude()[0], "which has no claim yet."),
        (circular, "it is circular, and comes back to test_writing/circular."),
        (lemma("Broken")(lambda: 1 / 0), "raises ZeroDivisionError: division by zero"),
        (have(at("a.py:1", assume(L <= 1))), "the step at a.py:1 is no formula."),
    ],
    ids=lambda value: getattr(value, "rule", ""),
)
def test_a_step_that_cannot_be_shown_says_why(step, why):
    assert str(step).startswith("Not shown. ") and str(step).endswith(why) and repr(step) == str(step)


def test_a_claim_of_ones_own_is_shown_as_it_is_now_derived():
    first = Claim("first", given=[L <= 1, r <= 1], then=L <= 2, derivation=conclude(L <= 1))
    assert cite("first").describe(first) == "given L <= 1\n[0] L <= 2"
    assert cite("first").describe([replace(first, derivation=conclude())]).startswith("Not shown. It waits for first")


def test_a_repr_gives_up_early_and_says_so(monkeypatch):
    def prove_or_find(cases, variables, clock, hints):
        allowed.append(clock.seconds)
        return Resisted(case=0, goal=None, is_out_of_time=True)

    allowed, step = [], lemma("Hard")(lambda: have(L <= G))
    monkeypatch.setattr("verify.derivations.deduction.prove_or_find", prove_or_find)
    assert repr(step) == repr(step) and repr(step).endswith("within 1 s. `print` allows it 30 s.")
    assert str(step).endswith("within 30 s.") and allowed == [1, 30]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda step: Claim("mine", then=step),
        lambda step: Claim("mine", then=G <= L, given=[step]),
        lambda step: Claim("mine", then=G <= L, derivation=[step]),
        verify.derive,
    ],
)
def test_an_error_names_a_step_by_its_place_and_proves_nothing(mistake, monkeypatch):
    monkeypatch.setattr(Step, "describer", lambda *_: pytest.fail("The step was worked out."))
    with pytest.raises(InputError, match=r"the step at a\.py:1"):
        mistake(at("a.py:1", have(G <= L)))


def test_an_interrupted_derivation_does_not_seem_circular():
    def written():
        if interruptions:
            raise interruptions.pop()
        return have(0 <= L)

    deriver, interruptions, mine = Deriver(), [KeyboardInterrupt], Claim("mine", then=0 <= L, derivation=written)
    with pytest.raises(KeyboardInterrupt):
        deriver.judge(mine)
    assert deriver.judge(mine).verdict == "proved"


# Where a failure lies

WRONG, SMALL = at("a.py:1", have(L <= G)), at("a.py:2", have(L <= 2, L <= 1))


@pytest.mark.parametrize(
    ("step", "start"),
    [
        (
            induct(t * L + 1 <= total(L)),
            "The base of the induction at a.py:9, which must show t*L + 1 <= total(L) at step 0, fails: 1 <= 0 does",
        ),
        (
            induct(MEAN, base=[WRONG]),
            "The base of the induction at a.py:9, which must show t*L <= total(L) at step 0, fails. The step at a.py:1",
        ),
        (
            induct(2 <= L, since=L >= 1),
            "The base of the induction at a.py:9, which must show 2 <= L at the first step with 1 <= L, fails: 2 <= L",
        ),
        (
            induct(MEAN),
            "The inductive step at a.py:9, which must carry t*L <= total(L) from t to t + 1, fails: (t + 1)",
        ),
        (
            induct(MEAN, WRONG),
            "The inductive step at a.py:9, which must carry t*L <= total(L) from t to t + 1, fails. ",
        ),
        (cases(L <= 1, WRONG, SMALL), "The first case at a.py:9, in which L <= 1, fails. The step at a.py:1 fails"),
        (cases(L <= 1, SMALL, WRONG), "The second case at a.py:9, in which 1 < L, fails. The step at a.py:1 fails"),
        (falls(x * L, x, 0, 1), "`falls` at a.py:9, which must show L <= 0 of the derivative where 0 <= x and x <= 1"),
        (
            establish(LIPSCHITZ, holds(LIPSCHITZ), rho=rho / 2),
            "`establish` at a.py:9, which must show what the assumption says, f_gradient <= rho/2, fails",
        ),
        (SMALL, "The last step at a.py:9, which must give the claim's conclusions, fails: G <= L does not follow"),
    ],
    ids=lambda value: getattr(value, "rule", ""),
)
def test_a_failure_names_the_part_of_the_step(step, start):
    assert failure(at("a.py:9", step)).startswith(start)


@pytest.mark.parametrize(
    ("step", "end"),
    [
        (
            induct(MEAN, at("a.py:3", assume(FALLING))),
            "The inductive step has the condition change(L) <= 0. That comes from the step at a.py:3.",
        ),
        (
            induct(MEAN, assume(FALLING), base=[at("a.py:3", assume(FALLING))], during=FALLING),
            "The base has the condition change(L) <= 0. That comes from the step at a.py:3.",
        ),
        (
            have(loss_i <= 2, r <= 1, at("a.py:3", assume(loss_i <= 1))).mean(),
            "The fact has the condition loss_i <= 1. That comes from the step at a.py:3.",
        ),
        (cases(L <= 1, SMALL, assume(1 < L)), "different things: the first L <= 2, and the second 1 < L."),
    ],
    ids=lambda value: getattr(value, "rule", ""),
)
def test_a_refusal_names_what_stands_in_the_way(step, end):
    assert failure(step).endswith(end)


# Conditions that are left

BOTH = at("a.py:4", have(L + r <= 4, L <= 2, r <= 2))


def test_using_shows_the_conditions_that_it_is_given_and_leaves_the_others():
    assert str(BOTH.using(L <= 1)).splitlines() == ["given L <= 1", "given r <= 2", "[0] L + r <= 4"]
    assert str(BOTH.using(L <= 1).using(r <= 1)) == str(BOTH.using(L <= 1, r <= 1))
    mine = Claim("mine", given=[L <= 1, r <= 2], then=L + r <= 4, derivation=BOTH.using(L <= 1))
    assert verify.replay(json.loads(json.dumps(Deriver().judge(mine).proof))).confirmed


def test_a_condition_that_remains_is_traced_to_its_source(monkeypatch):
    monkeypatch.setattr("verify.derivations.derive.CONSEQUENCES", ())
    assert failure(at("a.py:5", BOTH.using(L <= 1, r <= 3)), L + r <= 4, [L <= 1, r <= 3]).startswith(
        "What it cites or assumes needs r <= 2, which was not found to follow from its premises. That comes from the "
        "step at a.py:4. `using` at a.py:5 left it: r <= 2 does not follow from what is cited, which allows r = "
    )
    cited = at("a.py:6", cite("lem-C.1/reverse"))
    (small,), (bound,) = CLAIMS["lem-C.1/reverse"].premises, CLAIMS["lem-C.1/reverse"].conclusions
    assert failure(at("a.py:7", cases(small, at("a.py:1", cited), cited)), bound).endswith(
        "That comes from lem-C.1/reverse, which is cited at a.py:6. The case 1/(2*n) < G at a.py:7 does not assume it."
    )


# The built-in auxiliary lemmas


def lemmas_in(result):
    return [each["name"] for each in result.proof["lemmas"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "how", [{"derivation": conclude(cite("descent/drop").using(S4), S4)}, {"uses": "descent/drop"}]
)
def test_a_built_in_lemma_is_cited_by_its_name(how, deriver, tmp_path, capsys):
    mine = Claim(f"by-{next(iter(how))}", given=[ASSUMPTION_1, S4], then=FALLING, **how)
    result = deriver.judge(mine)
    assert mine.uses == ("descent/drop",) and "descent/drop" in lemmas_in(result) and result.unneeded == ("1C",)
    (tmp_path / "proof.json").write_text(json.dumps(result.proof))
    assert execute(["replay", str(tmp_path / "proof.json")]) == 0
    assert f"{mine.id} (not a claim of the paper) is proved" in capsys.readouterr().out


@pytest.mark.slow
def test_every_lemma_that_a_report_shows_can_be_cited(certificates):
    shown = {each["name"] for proof in certificates.values() for each in proof["lemmas"] if "claim" not in each}
    assert len(shown) > 50 and shown <= LEMMAS.keys()


def test_a_lemma_that_is_reached_in_both_ways_appears_once():
    derivation = conclude(cite("logistic/ordered").mean(), ordered.mean(), cite("lem-C.1/order"))
    result = Deriver().judge(Claim("mine", then=G <= L, derivation=derivation))
    assert sorted(lemmas_in(result)) == ["lem-C.1/order", "logistic/ordered"]


@pytest.mark.parametrize("name", ["descent/dorp", "drop"])
def test_a_near_miss_of_a_lemma_is_mended(name):
    assert "no claim of yours. Did you mean descent/drop" in failure(cite(name))


def test_a_lemma_has_no_verdict():
    with pytest.raises(InputError, match="descent/drop is an auxiliary lemma"):
        verify.derive("descent/drop")


def test_a_namesake_of_a_built_in_lemma_is_kept_apart(tmp_path):
    (tmp_path / "logistic.py").write_text(
        "from verify.rules import have, lemma, loss_i\n@lemma('Mine')\ndef ordered():\n    return have(0 <= loss_i)\n"
    )
    own = runpy.run_path(str(tmp_path / "logistic.py"))["ordered"]
    alone = Deriver().judge(Claim("mine", then=0 <= L, derivation=own.mean()))
    assert lemmas_in(alone) == ["logistic/ordered′"] and str(own) == "[0] 0 <= loss_i"
    both = Claim("mine", then=[0 <= L, G <= L], derivation=conclude(own.mean(), cite("logistic/ordered").mean()))
    lines = verify.replay(json.loads(json.dumps(Deriver().judge(both).proof))).lines
    said = {re.split("[ :]", line)[0]: line for line in lines if line.startswith("logistic/ordered")}
    assert "0 <= loss_i" in said["logistic/ordered′"] and "sigma_i <= loss_i" in said["logistic/ordered"]


def test_a_claim_of_ones_own_hides_a_lemma_of_its_name_from_oneself_alone():
    own = Claim("logistic/ordered", then=0 <= sigma_i, derivation=conclude())
    assert cite("logistic/ordered").describe(own) == "[0] 0 <= sigma_i"
    mine = Claim("mine", then=G <= L, derivation=conclude(cite("lem-C.1/order"), cite("logistic/ordered")))
    assert verify.derive(mine, lemmas=[own]).confirmed


def test_a_built_in_lemma_cites_the_built_in_claims_whatever_ones_own_are_called():
    own = Claim("fact-A.1", then=L <= G)
    assert cite("descent/weighted_error").describe(own) == str(cite("descent/weighted_error"))
    assert str(cite("descent/weighted_error")).startswith("given assumption 1B\n[0] ")


def test_show_states_a_lemma_with_its_title_and_its_names(capsys):
    assert execute(["show", "descent/below_a8"]) == 0
    first, *lines = capsys.readouterr().out.splitlines()
    assert first == "descent/below_a8: What A8 says"
    assert lines[:2] == ["  given L <= threshold_A8", "  [0] 0 <= D"]
    assert any(line.startswith("  where threshold_A8 = min(") for line in lines)


# Premises that are only for runs


def test_a_premise_for_runs_is_no_hypothesis_and_no_part_of_the_statement():
    plain = Claim("mine", given=[r <= 1, Premise("late", t >= 1)], then=0 <= L, derivation=conclude())
    marked = replace(plain, given=[r <= 1, Premise("late", t >= 1, for_runs=True)])
    one, other = Deriver().judge(plain), Deriver().judge(marked)
    assert (one.unneeded, other.unneeded) == (("r<=1", "late"), ("r<=1",))
    assert marked.lines == ["given r <= 1", "tested where t >= 1", "then 0 <= L"]
    assert marked == plain and one.proof == other.proof


def test_a_premise_for_runs_that_the_derivation_needs_proves_nothing():
    small = Premise("small", L <= 1, for_runs=True)
    assert "needs small, so that is a hypothesis" in failure(None, L <= 2, [small])
    assert Deriver().judge(Claim("mine", given=[small, L <= 1], then=L <= 2)).proof
    assert is_vacuous(Claim("mine", given=[small, L >= 2], then=L <= 2))
    with pytest.raises(InputError, match="no run tests it"):
        Claim("mine", given=[Premise("large", x >= 1, for_runs=True)], then=1 <= x**2)


def test_the_papers_testing_devices_are_marked():
    marked = {(claim.id, each.name) for claim in CLAIMS.values() for each in claim.premises if each.for_runs}
    assert marked == {
        ("thm-4.1/transition", "S5-or-t>=tau"),
        ("thm-4.1/transition-printed", "S5-or-t>=tau"),
        ("lem-A.14/lower", "k>=1"),
        ("lem-A.15/upper", "k>=1"),
    }
