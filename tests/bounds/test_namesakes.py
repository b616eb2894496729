"""A name or a symbol of the built-in paper means one thing, wherever a page may use it without defining it."""

import re
from collections import defaultdict

import pytest

import verify
from bounds.catalog import PAPER
from bounds.symbols.operators import reached
from bounds.symbols.quantity import Quantity, parts
from verify import vocabulary
from verify.falsifier.search import altered
from verify.vocabulary import S5_TWO_LAYER, L

LINES = [form.claim for proof in PAPER.numbered_proofs for line in proof.lines for form in line.with_repairs()]


def twofold(pairs):
    meanings = defaultdict(set)
    for name, meaning in pairs:
        meanings[name].add(meaning)
    return {name for name in meanings if len(meanings[name]) > 1}


def event(condition):
    """What a premise waits for. "S5" is said both of a step that meets it and of the steps after that."""
    return condition.args[0] if isinstance(condition, reached) else condition


def symbols(*formulas):
    return [(part.latex, part) for part in parts(*formulas) if isinstance(part, Quantity)]


def test_a_premise_that_is_known_by_a_number_is_one_condition():
    """Titles, notes and plots use such a name alone. One such as "small-step" always stands beside its formula."""
    premises = [p for claim in (*PAPER, *LINES) for p in claim.premises if re.fullmatch(r"[A-Z]\d+\W*", p.label)]
    named = [(p.label, event(p.condition)) for p in premises] + [(m.label or m.name, m.at) for m in PAPER.marks]
    assert {"S4", "S5", "S5′", "A8"} <= dict(named).keys() and twofold(named) == set()


def test_the_vocabulary_and_the_marks_give_each_quantity_its_own_symbol():
    public = [each for each in map(vars(vocabulary).get, vocabulary.__all__) if isinstance(each, Quantity)]
    assert twofold(symbols(*public, *(mark.at for mark in PAPER.marks))) == set()


def test_no_statement_gives_one_name_or_symbol_two_meanings():
    for claim in (each.shown for each in (*PAPER, *LINES)):
        labels = [(premise.label, premise.condition) for premise in claim.premises if not premise.is_unnamed]
        assert twofold([*labels, *symbols(*claim.parts)]) == set(), claim.id


@pytest.mark.parametrize("typed", ["S5", "(5)", "S5′", "S5'"])
def test_the_premise_of_theorem_4_1_is_dropped_by_either_name_and_the_id_is_as_it_was(typed):
    assert [claim.id for claim in altered([PAPER["thm-4.1/risk"]], None, typed)] == ["thm-4.1/risk~S5"]


@pytest.mark.parametrize("typed", ["k", "k'", "k′"])
def test_its_k_is_given_a_value_by_either_name(typed):
    assert verify.evaluate("2*k_two_layer", **{typed: 4}) == 8


def test_a_run_says_which_threshold_it_missed():
    own = verify.Claim("own", given=[S5_TWO_LAYER], then=0 < L)
    report = verify.check(verify.problem("two-point", width=2, eta=1), 5, [own, "thm-2.2/norm", "thm-4.1/risk"])
    assert "Premise S5 was never met: L ≤ L_S5 " in report["thm-2.2/norm"].detail
    assert all("Premise S5′ was never met: L ≤ L_S5′ " in report[name].detail for name in ("own", "thm-4.1/risk"))
