"""The side conditions of the rules, each broken beside a near twin that is accepted, and the false proofs they stop.

The facts that a rule is given need not be true here: a rule sees only their form.
"""

import json

import pytest
import sympy
from sympy import Eq, Piecewise, exp, log

import verify
from bounds.descent.vocabulary import slope_at_zero
from bounds.paper.premises import NETWORK, SIGMOID_NETWORK, gamma_two
from bounds.symbols.quantity import Free
from bounds.symbols.unevaluated import node
from verify.derivations.deduction import Support, assume, have
from verify.derivations.derive import Deriver
from verify.derivations.kernel import rules
from verify.derivations.kernel.normal import at_start, derivative, later, make
from verify.derivations.kernel.reading import read, read_claim, read_premise
from verify.derivations.kernel.rules import Sequent
from verify.derivations.kernel.terms import INDEX, Refused, Tree, W
from verify.rules import a_j, cite, comparator, conclude, d_phi, direction, grad_f, inner, norm, w, w_0, x_i
from verify.vocabulary import (
    LIPSCHITZ,
    NEAR_HOMOGENEOUS_ACTIVATION,
    TWO_LAYER,
    L,
    alpha,
    always,
    b,
    chain,
    change,
    eta,
    f,
    f_gradient,
    first,
    kappa,
    m,
    n,
    q_i,
    r,
    r_0,
    reached,
    rho,
    sample_mean,
    stepsize,
    t,
    total,
    y,
)

x, z = sympy.symbols("x z", real=True)
IS_NETWORK = set(read_premise(NETWORK))


def term(expr):
    return expr if isinstance(expr, Tree) else read(sympy.sympify(expr))


def terms(*exprs):
    return tuple(map(term, exprs))


def le(small, large):
    return make("le", term(small), term(large))


def every(condition):
    return make("every", term(condition))


def fact(*then, given=()):
    return Sequent.of(terms(*given), terms(*then))


def at(general, variable, value):
    return rules.instance(general, terms(variable), terms(value))


def by_arithmetic(goal, *cited):
    """The goal from the cited conditions: the prover searches, and the rule checks what it found."""
    found = have(terms(goal), Support(tuple(map(assume, terms(*cited)))))
    return rules.arithmetic(**{**found.arguments, "by": tuple(each.fact for each in found.arguments["by"])})


def differ(attempt, *, accepted, refused, reason):
    """Assert that the attempt succeeds on one argument, and is refused on the other for this reason."""
    attempt(accepted)
    with pytest.raises(Refused, match=reason):
        attempt(refused)


# False derivations


def test_the_slope_at_a_join_is_a_one_sided_limit():
    """With a slope of 0 there, this identity would meet 2A and not move. checker/test_joins.py has more joins."""
    on_the_join = verify.problem(verify.Dataset("one", [[1.0]], [1]), "max(z,0)+min(z,0)", width=1, eta=1, start="zero")
    claim = verify.Claim("steep", then=2 * f_gradient >= 1)
    assert verify.check(on_the_join, 1, claim)["steep"].verdict is verify.Verdict.HELD


@pytest.mark.parametrize("bound", [f_gradient, r, t, r_0, total(L), x, a_j])
@pytest.mark.parametrize(
    "attempt",
    [
        lambda bound: rules.establish("1A", terms(bound), fact(le(f_gradient, bound))),
        lambda bound: at(rules.holds("1A"), rho, bound),
    ],
)
def test_the_gradient_is_not_its_own_lipschitz_constant(attempt, bound):
    differ(attempt, accepted=1 / m, refused=bound, reason="must be made of constants of the problem")


@pytest.mark.parametrize("value", [L, t, total(L), verify.Defined("named", 2 * L)])
def test_the_total_of_the_risk_is_not_t_times_the_risk(value):
    general = fact(Eq(total(x), t * x))
    differ(lambda e: at(general, x, e), accepted=r_0, refused=value, reason="changes along the run cannot enter")


@pytest.mark.parametrize("quantity", [total(r), first(r > 1, r), verify.Defined("named", total(r))])
def test_weights_of_zero_say_nothing_of_earlier_steps(quantity):
    differ(lambda e: rules.at_origin(term(e)), accepted=t * r, refused=quantity, reason="speaks of earlier steps")


@pytest.mark.parametrize("signed", [kappa, t])
def test_a_slope_is_not_taken_in_a_symbol_that_has_a_sign(signed):
    """−κ² has a slope of at most 0 wherever κ can be, but it does not fall from −1 to 0."""

    def falls(symbol):
        slope = fact(le(derivative(*terms(-(symbol**2), symbol)), 0))
        return rules.falls(*terms(-(symbol**2), symbol, -1, 0), slope)

    differ(falls, accepted=x, refused=signed, reason="it needs a variable of the quantity")


@pytest.mark.parametrize("fixed", [gamma_two, direction, comparator, w_0, t, n, m, b, eta, stepsize])
def test_what_the_problem_fixes_takes_no_value(fixed):
    differ(lambda e: at(rules.holds("two-point"), e, e), accepted=rho, refused=fixed, reason="is fixed")


def test_the_blocks_do_not_make_all_signs_equal():
    differ(
        lambda U: rules.blocks(*terms(U, comparator)),
        accepted=y * comparator,
        refused=a_j * comparator,
        reason="a vector depends on the neuron",
    )


@pytest.mark.parametrize(
    ("name", "variable", "accepted", "refused", "reason"),
    [
        ("gradient", Tree("weight_variable", label="u"), a_j * w, grad_f, "depends on the sample"),
        ("neuron's gradient", Tree("data_variable", label="p"), direction, x_i, "depends on the sample"),
        ("network", W, y * w, a_j * w, "depends on the neuron"),
    ],
)
def test_a_definition_takes_no_vector_with_the_index_of_its_mean(name, variable, accepted, refused, reason):
    differ(lambda U: at(rules.definition(name), variable, U), accepted=accepted, refused=refused, reason=reason)


@pytest.mark.parametrize("unread", [total(log(kappa)), Piecewise((log(kappa), t > 0), (0, True))])
def test_a_part_that_is_never_read_need_not_have_a_value(unread):
    differ(lambda e: by_arithmetic(kappa > 0, e <= 1), accepted=log(kappa), refused=unread, reason="does not follow")


def test_a_label_may_be_positive_though_not_all_are():
    differ(lambda P: rules.unreached(term(P)), accepted=every(y > 0), refused=y > 0, reason="has a free index")
    assert read(reached(y > 0)) == make("reached", every(y > 0))
    assert make("not", every(y > 0)) in rules.unreached(every(y > 0)).then


@pytest.mark.parametrize("rule", [rules.least, rules.attained])
def test_one_positive_margin_gives_the_least_logarithm_no_value(rule):
    assert rule(term(log(q_i))).given == {every(q_i > 0)}
    assert not rule(term(q_i)).given


def test_an_unreached_condition_may_have_had_no_value():
    differ(lambda P: rules.unreached(term(P)), accepted=log(L) > 0, refused=log(r) > 0, reason="may lack a value")


@pytest.mark.parametrize(("side", "need"), [(first(L <= 1, t), reached(L <= 1)), (log(r), r > 0)])
def test_neither_case_holds_of_a_term_without_a_value(side, need):
    joined = rules.cases(term(side <= 1), fact(x > 0, given=[side <= 1]), fact(x > 0, given=[side > 1]))
    assert joined.given == {term(need)}


@pytest.mark.parametrize(("name", "number"), [("e", sympy.E), ("pi", sympy.pi)])
def test_a_variable_is_not_the_number_of_its_name(name, number):
    variable = sympy.Symbol(name, real=True)
    differ(lambda e: by_arithmetic(le(2, e)), accepted=number, refused=variable, reason="does not follow")


@pytest.mark.parametrize("assumption", [NEAR_HOMOGENEOUS_ACTIVATION, SIGMOID_NETWORK])
def test_not_every_network_has_short_points(assumption):
    def short_points(given):
        return rules.gather(terms(norm(x_i) <= 1), (rules.holds(given.name),))

    differ(short_points, accepted=TWO_LAYER, refused=assumption, reason="not among those cited")
    assert {P for P in rules.holds(assumption.name).then if P.head == "holds"} == IS_NETWORK


def test_the_slope_at_zero_is_a_size():
    differ(
        lambda e: by_arithmetic(le(e, slope_at_zero), d_phi(0) < 0),
        accepted=-d_phi(0),
        refused=-2 * d_phi(0),
        reason="does not follow",
    )


@pytest.mark.parametrize("across", [change, total])
def test_a_parameter_that_moves_is_not_taken_for_fixed(across):
    def claimed(kind):
        return read_claim(verify.Claim("mine", then=chain(across(kind("moving", L)), 0)))

    differ(claimed, accepted=verify.Defined, refused=Free, reason="parameter stands under")


# Logic


def test_gather_adds_no_conclusion_and_drops_no_condition():
    by = (fact(x > 0, given=[r > 0]), fact(z > 0, given=[t > 0]))
    differ(lambda P: rules.gather(terms(P), by), accepted=x > 0, refused=x > 1, reason="not among those cited")
    assert rules.gather(terms(x > 0), by).given == set(terms(r > 0, t > 0))


def test_two_facts_do_not_discharge_each_other():
    one, other = fact(x > 0, given=[z > 0]), fact(z > 0, given=[x > 0])
    assert rules.cut(one, (one, other)).given == set(terms(x > 0, z > 0))


@pytest.mark.parametrize(
    ("accepted", "refused"),
    [(le(0, r), r > 0), (le(1, n), le(2, n)), (le(0, alpha), le(0, x)), (le(0, x**2), le(0, x**-2))],
)
def test_arithmetic_needs_a_proof_that_the_goal_has_a_value_and_is_true(accepted, refused):
    def unaided(goal):
        return rules.arithmetic(terms(goal), (), terms(r, n, alpha, x), ())

    differ(unaided, accepted=accepted, refused=refused, reason="its arithmetic is not shown")


def test_arithmetic_keeps_the_conditions_of_what_it_cites():
    assert by_arithmetic(x > 0, x > 1).given == {term(x > 1)}


def test_a_disjunction_gives_its_parts_no_value():
    def positive(join):
        return by_arithmetic(x > 0, node(join, [log(x) > 0, z > 0]))

    differ(positive, accepted=sympy.And, refused=sympy.Or, reason="does not follow")


def test_both_cases_conclude_the_same():
    def joined(P):
        return rules.cases(term(x > 0), fact(z > 0), fact(P))

    differ(joined, accepted=z > 0, refused=z >= 0, reason="conclude different things")


def test_each_case_may_assume_only_its_own_side():
    joined = rules.cases(term(x > 0), fact(z > 0, given=[x <= 0]), fact(z > 0, given=[x > 0]))
    assert joined.given == set(terms(x > 0, x <= 0))


def test_each_variable_gets_one_value():
    def instance(values):
        return rules.instance(fact(x <= z), terms(x, z), terms(*values))

    differ(instance, accepted=(1, 2), refused=(1,), reason="each variable needs one value")


@pytest.mark.parametrize("tie", [t, r_0, total(r)])
@pytest.mark.parametrize("placed", [lambda P: fact(P), lambda P: fact(r > 0, given=[P])])
def test_the_weights_are_free_only_in_a_fact_that_knows_nothing_of_the_run(placed, tie):
    differ(lambda e: at(placed(r <= e), w, 2 * w), accepted=n, refused=tie, reason="w is tied to the run")


@pytest.mark.parametrize(
    ("variable", "value", "conditions"),
    [
        (rho, x, [x >= 0]),
        (rho, r, []),
        (alpha, r, [r > 0]),
        (alpha, exp(x), []),
        (x, log(r), [r > 0]),
        (rho, sympy.sqrt(x), [x >= 0]),
        (INDEX, Tree("sample", label="2"), [n >= 2]),
        (INDEX, Tree("sample", label="1"), []),
    ],
)
def test_an_instance_assumes_that_its_value_exists_and_has_the_right_sign(variable, value, conditions):
    assert at(fact(rho * y <= alpha * x), variable, value).given == set(terms(*conditions))


# Samples and neurons


@pytest.mark.parametrize(
    ("rule", "other", "index", "reason"),
    [
        (rules.mean, a_j, y, "depends on the index that is averaged over"),
        (rules.neuron_mean, y, a_j, "depends on the index that is averaged over"),
        (rules.term, a_j, y, "depends on the index that is averaged over"),
        (rules.every, a_j, y, "a condition depends on the sample"),
    ],
)
def test_what_holds_of_some_indices_is_not_taken_for_all(rule, other, index, reason):
    differ(lambda e: rule(fact(index > 0, given=[e > 0])), accepted=other, refused=index, reason=reason)
    assert rule(fact(index > 0, given=[other > 0])).given == {term(other > 0)}


@pytest.mark.parametrize("rule", [rules.mean, rules.neuron_mean])
def test_only_a_relation_has_a_mean(rule):
    differ(lambda P: rule(fact(P)), accepted=Eq(y * a_j, 1), refused=sympy.Ne(y * a_j, 0), reason="only inequalities")


@pytest.mark.parametrize("refused", [f >= -1, f <= 0])
def test_a_term_is_below_its_sum_only_if_none_is_negative(refused):
    differ(lambda P: rules.term(fact(P)), accepted=f >= 0, refused=refused, reason="must read 0 <= e")


def test_the_worst_sample_of_this_step_enters_no_total():
    differ(lambda e: rules.attained(term(e)), accepted=f + total(r), refused=total(f), reason="changes along the run")


# Vectors


def test_only_a_weight_vector_has_blocks():
    differ(lambda U: rules.blocks(*terms(U, U)), accepted=w, refused=x_i, reason="only a weight vector has blocks")


def falls(quantity=-x, *, low=0, high=1, then=None, given=()):
    return rules.falls(*terms(quantity, x, low, high), fact(*then or [le(-1, 0)], given=given))


def test_a_slope_is_taken_in_a_variable_of_the_quantity():
    differ(falls, accepted=-x, refused=-z, reason="it needs a variable of the quantity")


def test_the_slope_is_that_of_the_quantity():
    differ(falls, accepted=-x, refused=x, reason="not shown to have a value and a derivative")


def test_a_quantity_does_not_fall_through_a_pole():
    slope = le(-(x**-2), 0)
    differ(
        lambda then: falls(1 / x, low=-1, then=then),
        accepted=[slope, sympy.Ne(0, x, evaluate=False)],
        refused=[slope],
        reason="not shown to have a value and a derivative",
    )


@pytest.mark.parametrize(
    ("accepted", "refused"),
    [
        ({"given": [x >= 0, x <= 1]}, {"given": [x >= 0, x <= 2]}),
        ({"given": [x >= 0]}, {"given": [x > 0]}),
        ({"low": z}, {"low": x}),
        ({"high": z}, {"high": x}),
    ],
)
def test_the_slope_is_shown_on_the_whole_of_a_fixed_interval(accepted, refused):
    differ(lambda changes: falls(**changes), accepted=accepted, refused=refused, reason="or an end depends on x")


def test_the_ends_are_assumed_to_have_values_and_to_be_in_order():
    assert falls(low=log(z), high=1 / r).given == {le(log(z), 1 / r), *terms(z > 0, r > 0)}
    assert not falls(low=0, high=r).given


# Steps

CLAIMED, SINCE = terms(L <= 1, r >= 1)


def induct(*, base=None, step=None, base_given=(), step_given=(CLAIMED,), during=()):
    shown = fact(base or at_start(CLAIMED), given=base_given), fact(step or later(CLAIMED), given=step_given)
    return rules.induct((CLAIMED,), *shown, terms(*during))


def induct_since(*, base=CLAIMED, step=None, base_given=(), step_given=(CLAIMED,), since=SINCE):
    shown = fact(base, given=base_given), fact(step or later(CLAIMED), given=step_given)
    return rules.induct_since((CLAIMED,), *shown, term(since))


def test_the_base_is_the_statement_at_the_start():
    differ(lambda P: induct(base=P), accepted=at_start(CLAIMED), refused=CLAIMED, reason="statement at the start")


def test_the_base_is_the_statement_at_the_first_step():
    differ(lambda P: induct_since(base=P), accepted=CLAIMED, refused=at_start(CLAIMED), reason="at the first step")


@pytest.mark.parametrize("induction", [induct, induct_since])
def test_the_step_is_the_statement_one_step_later(induction):
    differ(lambda P: induction(step=P), accepted=later(CLAIMED), refused=CLAIMED, reason="statement one step later")


@pytest.mark.parametrize("moving", [L <= 2, t <= 1, total(r) <= 1])
@pytest.mark.parametrize("where", ["base_given", "step_given"])
@pytest.mark.parametrize("induction", [induct, induct_since])
def test_the_conditions_of_an_induction_do_not_move(induction, where, moving):
    differ(lambda P: induction(**{where: [P]}), accepted=r_0 <= 1, refused=moving, reason="changes along the run")
    assert term(r_0 <= 1) in induction(**{where: [r_0 <= 1]}).given


@pytest.mark.parametrize("induction", [induct, induct_since])
def test_only_the_step_may_assume_the_statement(induction):
    differ(
        lambda where: induction(**{where: [CLAIMED]}),
        accepted="step_given",
        refused="base_given",
        reason="changes along the run",
    )


def test_only_the_step_may_assume_what_holds_during_an_induction():
    def during(where):
        return induct(during=[r >= 1], **{where: [r >= 1, always(r >= 1)]})

    differ(during, accepted="step_given", refused="base_given", reason="changes along the run")
    assert during("step_given").given == {term(always(r >= 1))}


@pytest.mark.parametrize("then_only", [r >= 1, always(r < 1)])
def test_only_the_base_may_assume_that_it_is_at_the_first_step(then_only):
    def since(where):
        return induct_since(**{where: [then_only, reached(r >= 1)]})

    differ(since, accepted="base_given", refused="step_given", reason="changes along the run")
    assert since("base_given").given == {term(reached(r >= 1))}


def test_before_its_first_step_a_condition_may_have_had_no_value():
    def since(side):
        return induct_since(since=side >= 1, base_given=[always(side < 1)])

    differ(since, accepted=r, refused=log(r), reason="changes along the run")


def test_a_condition_at_the_first_step_is_false_where_it_has_no_value():
    """Put in its place, the condition itself would leave a case without a value, and `not every` could tell."""
    valueless = term(log(x) <= 0)

    def carried(inside, there):
        statement = make("not", every(inside))
        return rules.induct_since((statement,), fact(make("not", every(there))), fact(statement), SINCE)

    def case(test):
        return le(make("if", test, *terms(1, 0)), 1)

    differ(case, accepted=SINCE, refused=make("first", SINCE, valueless), reason="first cannot be negated")
    differ(
        lambda inside: carried(inside, valueless),
        accepted=le(make("first", SINCE, term(log(x))), 0),
        refused=make("first", SINCE, valueless),
        reason="the base is not the statement at the first step",
    )


def test_a_fact_moves_with_its_conditions():
    assert rules.later(fact(r <= 1, given=[t <= 1])).given == {le(t + 1, 1)}


def test_a_fact_about_a_first_step_does_not_move():
    differ(lambda e: rules.later(fact(e <= 1)), accepted=total(r), refused=first(r > 1, r), reason="no known next")


# Definitions


def test_assumptions_and_definitions_are_the_known_ones():
    differ(rules.holds, accepted="1A", refused="1D", reason="there is no assumption '1D'")
    differ(rules.definition, accepted="gradient", refused="1A", reason="there is no definition '1A'")


def test_that_a_predictor_is_a_network_cannot_be_established():
    def establish(name):
        return rules.establish(name, (), fact(norm(x_i) <= 1))

    differ(establish, accepted="two-layer", refused="network", reason="network is not defined by what it says")
    assert establish("two-layer").given == IS_NETWORK


def lipschitz(constants=(1,), given=()):
    return rules.establish("1A", terms(*constants), fact(f_gradient <= 1, given=given))


def test_an_assumption_is_established_with_all_its_constants():
    differ(lipschitz, accepted=(1,), refused=(), reason="1A has 1 constants")


def test_an_assumption_is_established_from_what_it_says():
    differ(lipschitz, accepted=(1,), refused=(sympy.S.Half,), reason="the fact is not what 1A says")


@pytest.mark.parametrize("particular", [r, f, a_j, t, r_0, x])
def test_an_assumption_is_established_for_all_it_speaks_of(particular):
    differ(lambda e: lipschitz(given=[e <= 1]), accepted=m, refused=particular, reason="more than the constants")
    assert lipschitz(given=[m <= 1]).given == {term(m <= 1)}


@pytest.mark.parametrize(
    ("rule", "arguments", "conditions"),
    [
        (rules.each, [f > 0], [every(f > 0)]),
        (rules.two_samples, [f], [Eq(n, 2), n >= 2]),
        (rules.two_samples, [sample_mean(log(f))], [Eq(n, 2), every(f > 0)]),
        (rules.square, [log(x) * w], [x > 0]),
        (rules.cauchy, [w, w_0 / r], [r > 0]),
        (rules.at_origin, [f], [Eq(r, 0)]),
        (rules.at_origin, [log(inner(w, w_0))], [Eq(r, 0), inner(w, w_0) > 0, make("lt", term(0), term(0))]),
        (rules.reaches, [r > 1], [r > 1]),
        (rules.unreached, [r > 1], [~reached(r > 1)]),
        (rules.blocks, [w, w_0 / r], [*IS_NETWORK, r > 0]),
    ],
)
def test_a_rule_assumes_what_it_needs(rule, arguments, conditions):
    assert rule(*terms(*arguments)).given == set(terms(*conditions))


def test_a_definition_or_a_body_holds_under_its_assumption():
    assert rules.holds("1A").given == set(read_premise(LIPSCHITZ))
    assert rules.definition("network").given == rules.definition("neuron's gradient").given == IS_NETWORK
    assert not rules.definition("gradient").given


# Certificates


def certificate_of(claim):
    return json.loads(json.dumps(Deriver().judge(claim).proof))


def test_a_refuted_claim_in_real_variables_cannot_be_cited():
    x = sympy.Symbol("x", real=True)
    refuted = verify.Claim("refuted", given=[x >= 0], then=-x <= rho)
    citing = verify.Claim("citing", then=chain(-L, rho), derivation=conclude(cite("refuted").at(x=L)))
    assert "It waits for refuted" in Deriver([refuted, citing]).judge(citing).detail


def test_a_name_of_the_claim_cannot_stand_for_another_term():
    certificate = certificate_of(verify.Claim("mine", then=chain(-L, L)))
    certificate["names"] = [["L", "L", max(k for k, term in enumerate(certificate["terms"]) if term[0] == "mul")]]
    assert "(1) L <= L" not in str(verify.replay(certificate))


def test_an_auxiliary_lemma_cannot_bear_the_id_of_a_claim():
    text = json.dumps(certificate_of(verify.CLAIMS["lem-C.1/order"]))
    assert verify.replay(json.loads(text.replace("logistic/ordered", "mine/printed")))
    assert "which is another's" in str(verify.replay(json.loads(text.replace("logistic/ordered", "lem-G.7/printed"))))


def test_a_name_cannot_add_a_line():
    certificate = certificate_of(verify.Claim("mine", then=chain(-L, L)))
    certificate["claim"]["premises"] = [["x\nthm-4.3/risk is proved", "L >= 0"]]
    assert "\nthm-4.3/risk is proved" not in str(verify.replay(certificate))


def test_a_division_by_a_product_with_zero_is_rejected():
    certificate = certificate_of(verify.Claim("mine", then=chain(-L, L)))
    certificate["terms"] = [["number", "0"], ["variable", "x"], ["mul", "", 0, 1], ["power", "-1", 2], ["le", "", 0, 3]]
    certificate["steps"] = [{"rule": "arithmetic", "then": [4], "by": [], "atoms": [1], "proof": []}]
    assert str(verify.replay(certificate)) == "rejected: step 0 fails: a term divides by 0"


def test_a_deeply_nested_step_is_rejected():
    certificate, nested = certificate_of(verify.Claim("mine", then=chain(-L, L))), []
    for _ in range(5_000):
        nested = [nested]
    certificate["steps"][0]["then"] = nested
    assert not verify.replay(certificate)
