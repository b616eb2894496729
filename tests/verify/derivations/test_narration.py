"""How a derivation reads: what is left out, what each reason says, and what a step of arithmetic unfolds to."""

import json
import math
import random

import pytest
import sympy
from sympy import exp, log

import verify
from bounds.catalog import CLAIMS
from bounds.formula import parse
from bounds.symbols.unevaluated import node
from verify.derivations import narration
from verify.derivations.derive import Deriver
from verify.derivations.kernel.normal import substitute
from verify.derivations.kernel.reading import read
from verify.derivations.notation import Notation
from verify.prover.exposition import UNWRITTEN
from verify.report.html.page import result_html
from verify.results.argument import Argument, ArgumentLine, Reference
from verify.results.as_json import from_json, to_json
from verify.results.result import Judgement, Verdict
from verify.rules import cases, have, induct, loss_i, sigma_i, square, w, w_0
from verify.vocabulary import LEAKY, G, L, always, kappa, loss, m, r, r_0, t, total

x, z, zeta = sympy.symbols("x z zeta", real=True)


def judged(then, derivation, given=(), unfolds=True):
    result = Deriver().judge(verify.Claim("mine", given=given, then=then, derivation=derivation), unfolds=unfolds)
    assert result.verdict == "proved", result.detail
    return result


def lines_of(lines):
    return [each for line in lines for each in (line, *lines_of(line.inner))]


@pytest.mark.parametrize(
    ("formula", "value", "as_conclusion", "as_condition"),
    [
        (x * L + z, 0, "z", "z"),
        (x * L / zeta + z, 0, "z", "z + 0*L/zeta"),
        (x * log(zeta), 0, "0", "0*log(zeta)"),
        (x * L, 1, "L", "L"),
        (-x, -L, "L", "L"),
        (z + log(x), 1, "z", "z"),
        (z * exp(x), 0, "z", "z"),
        (kappa + log(x), exp(-kappa), "0", "0"),
        (1 / x, exp(-kappa), "exp(kappa)", "exp(kappa)"),
        (z * (t - x), t, "0", "0"),
        (z + log(zeta) - x, log(zeta), "z", "z + log(zeta) - log(zeta)"),
        (x**2, -z, "z**2", "z**2"),
        (x**2, sympy.sqrt(z), "z", "sqrt(z)**2"),
        (z / (t - x), t, "z/0", "z/0"),
    ],
)
def test_a_term_is_tidied_but_a_condition_keeps_what_may_lack_a_value(formula, value, as_conclusion, as_condition):
    term = substitute(read(formula), {read(x): read(sympy.sympify(value))})
    written = [Notation([]).formula(term, is_shown) for is_shown in (True, False)]
    assert [each.text for each in written] == [as_conclusion, as_condition]


def test_tidying_keeps_the_value_of_drawn_terms():
    draw, names = random.Random(0), {"x": x, "z": z, "m": m}
    forms = ["{}+{}", "{}-{}", "{}*{}", "{}/{}", "{0}-{0}+{1}", "-{}^2*{}", "abs(-{})*{}", "sqrt({})^2+{}"]
    forms += ["log(exp({}))-{}", "{}/exp({})"]
    leaves, values = ["x", "z", "m", "sqrt(m)", "(1/m)", "2"], ["0", "1", "-z", "z", "exp(-z)", "1/m"]

    def drawn(depth):
        return f"({draw.choice(forms).format(drawn(depth - 1), drawn(depth - 1))})" if depth else draw.choice(leaves)

    def value_of(text, at):
        return eval(text.replace("^", "**"), {**vars(math), "z": 0.7, "m": 3, "x": at})

    compared = 0
    for _ in range(150):
        text, value = drawn(2), draw.choice(values)
        try:
            expected = value_of(text, value_of(value, None))
        except (ArithmeticError, ValueError):
            continue
        term = substitute(read(parse(text, names)), {read(x): read(parse(value, names))})
        for is_shown in (True, False):
            written = Notation([]).formula(term, is_shown).text
            assert value_of(written, None) == pytest.approx(expected, abs=1e-7), (text, value, written)
        compared += 1
    assert compared > 100


def test_a_step_that_says_nothing_has_no_line_and_the_rest_are_renumbered():
    general = have(0 < zeta, exp(-kappa) <= zeta).at(zeta=exp(-kappa))
    idle = have(node(sympy.Le, [exp(-kappa), exp(-kappa)]))
    assert judged(-L < exp(-kappa), have(-L < exp(-kappa), general.using(idle))).proof_steps == (
        "(1) If exp(-kappa) <= zeta, then 0 < zeta  [algebra and the signs of the terms]",
        "(2) 0 < exp(-kappa)  [(1) at zeta = exp(-kappa)]",
        "(3) -L < exp(-kappa)  [algebra from (2)]",
    )


def test_the_base_of_an_induction_gives_the_value_of_both_sides_and_why_they_have_one():
    bound, positive = 0 <= total(L) / kappa, have(0 < kappa, kappa >= 1)
    steps = judged(bound, induct(bound, positive, base=[positive]), [kappa >= 1]).proof_steps
    assert steps[2] == "  At step 0:  [both sides are 0, and have values by (1)]"


def test_a_claim_that_says_nothing_keeps_its_line():
    same = node(sympy.Le, [L, L])
    assert judged(same, have(same)).proof_steps == ("(1) L <= L  [algebra and the signs of the terms]",)


@pytest.mark.parametrize("others", [[L >= 2], [G + r <= L, 1 + r_0 <= G + r]], ids=["at once", "by a sum"])
def test_a_case_that_cannot_occur_says_so_and_why(others):
    low, goal = L < 1, 1 <= L + r
    steps = judged(goal, cases(low, have(goal, low, others), have(goal, ~low)), others).proof_steps
    assert steps[1] == "  Case L < 1, which leads to a contradiction:"
    assert steps[2].startswith("    (2) A contradiction  [") and "L < 1" in steps[2]
    assert steps[3:] == ("  Case 1 <= L:", "    (3) 1 <= L + r  [algebra from 1 <= L]")


def test_a_proof_by_contradiction_says_so_and_its_other_case_has_nothing_to_show():
    goal = 0 <= L + r
    steps = judged(goal, cases(goal, have(goal, goal), have(goal))).proof_steps
    assert steps[1:3] == (
        "  Case 0 <= L + r:  [there is nothing to show]",
        "  Case L + r < 0, which leads to a contradiction:",
    )


def test_a_reason_names_what_was_squared_added_or_opened():
    goal = 2 * verify.rules.inner(w, w_0) <= r**2 + r_0**2
    assert judged(goal, have(goal, square(w - w_0))).proof_steps[0].endswith("[expanding the squared norm of w - w_0]")
    given = [G <= L, L <= r]
    assert judged(G <= r, have(G <= r, given), given).proof_steps == (
        "(1) G <= r  [adding multiples of G <= L and L <= r]",
    )
    assert judged(sigma_i <= 1, have(sigma_i <= 1, loss)).proof_steps[-1].endswith("with the definition of sigmoid]")


def test_a_name_that_two_facts_share_is_said_to_be_opened_only_if_its_parts_occur_without_it():
    area = verify.Defined("area", G + r)
    given = [area <= L]
    assert judged(area <= 2 * L, have(area <= 2 * L, given), given).proof_steps[-1].endswith("from area <= L]")
    goal = area + 2 * G + 2 * r <= 3 * L
    assert judged(goal, have(goal, given, area), given).proof_steps[-1].endswith("with the definition of area]")


def test_a_condition_is_shown_beside_the_line_that_has_it_and_no_line_is_repeated():
    general = have(x**3 <= 1, x <= 1).at(x=L)
    first, again = have(L <= 1, 2 * L <= 1), have(L <= 1, 3 * L <= 1)
    goal = L**3 + L <= 2
    steps = judged(goal, have(goal, general, again).using(first), [2 * L <= 1, 3 * L <= 1]).proof_steps
    assert [line.partition("  [")[0] for line in steps].count("(1) L <= 1") == 1 and len(steps) == 4
    assert steps[2] == "(3) L**3 <= 1  [(2) at x = L, given (1)]"


def test_an_induction_does_not_lean_on_a_line_about_the_present_step_alone():
    now, small = have(L <= 2, L <= 1), 2 * L <= 1
    summed = induct(total(L) <= 2 * t, have(L <= 2, small), during=small)
    goal = total(L) + L <= 2 * t + 2
    steps = judged(goal, have(goal, now, summed), [L <= 1, always(small)]).proof_steps
    assert [line.strip() for line in steps if ") L <= 2  [" in line] == [
        "(1) L <= 2  [algebra from L <= 1]",
        "(3) L <= 2  [algebra from 2*L <= 1]",
    ]


def test_arithmetic_unfolds_in_the_steps_own_symbols_only_when_asked():
    goal = sigma_i <= loss_i
    result = judged(goal, have(goal, loss))
    (line,) = result.argument.lines
    text = " ".join(line.unfolded.as_text())
    assert "exp(" in text and "f" in text and "x0" not in text
    plain = judged(goal, have(goal, loss), unfolds=False)
    assert plain.argument.lines[0].unfolded is None and plain.proof_steps == result.proof_steps
    assert from_json(json.loads(json.dumps(to_json(result.argument))), {}) == result.argument
    html = result_html(result)
    assert '<details class="unfolded">' in html and "(1.1)" in html


def test_an_unfolded_step_takes_no_letter_of_its_derivation():
    u = sympy.Symbol("u", real=True)
    tangent = have((1 + x - z) * exp(z) <= exp(x)).at(x=u, z=0)
    general, *_ = judged(1 + L <= exp(L), have(1 + L <= exp(L), tangent.at(u=L))).argument.lines
    assert general.unfolded.variables == ((r"\xi", "a number"),)


def test_a_derivation_stands_though_it_cannot_be_written_out(monkeypatch):
    def failing(*_):
        raise RecursionError

    monkeypatch.setattr(narration, "unfolded", failing)
    (line,) = judged(L + 1 <= exp(L), have(L + 1 <= exp(L))).argument.lines
    assert line.unfolded == UNWRITTEN
    monkeypatch.setattr(narration.Narration, "lines", failing)
    result = judged(L <= exp(L), have(L <= exp(L)))
    assert result.argument == UNWRITTEN and verify.replay(result.proof)


def test_an_argument_that_an_earlier_release_stored_opens():
    reason = {"tuple": [{"Reference": {"kind": "lemma", "name": "sum"}}]}
    line = {"Line": {"number": 1, "says": {"tuple": ["So."]}, "reason": reason, "inner": {"tuple": []}}}
    stored = {"Argument": {"lines": {"tuple": [line]}, "notation": {"tuple": []}, "lemmas": {"tuple": []}}}
    argument = from_json(stored, {})
    assert argument == Argument((ArgumentLine(1, ("So.",), (Reference("lemma", "sum"),)),))
    assert ">sum<" in result_html(Judgement(CLAIMS["lem-B.1"], Verdict.PROVED, "", argument=argument))


@pytest.mark.slow
def test_a_replay_of_another_claim_says_whose_assumptions_it_names():
    slope = verify.rules.d_phi(0)
    claim = verify.Claim("mine", given=[LEAKY], then=slope <= 1, derivation=verify.rules.holds(LEAKY).at(z=0))
    assert "Its steps name the assumptions: 2A (Cai et al.)." in verify.replay(Deriver().judge(claim).proof).lines


@pytest.mark.slow
def test_theorem_3_2_has_no_empty_step_and_its_tangent_unfolds(deriver):
    argument = deriver.judge(CLAIMS["thm-3.2"]).argument
    text = " ".join(line for each in (argument, *(a.argument for a in argument.lemmas)) for line in each.as_text())
    assert "exp(-kappa) <= exp(-kappa)" not in text and " 0*" not in text
    lemmas = [each for each in argument.references() if each.kind == "lemma"]
    assert {(each.name, each.title) for each in lemmas} == {(each.name, each.title) for each in argument.lemmas}
    tangent = deriver.judge(CLAIMS["lem-B.1"], unfolds=True).argument
    assert [line for line in lines_of(tangent.lines) if line.unfolded and "log" in "".join(line.unfolded.as_text())]
