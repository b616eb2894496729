"""What the kernel will not build, read, move or hand to the prover, each beside a near twin that it will."""

from dataclasses import replace

import pytest
import sympy
from sympy import Piecewise, log

import verify
from bounds.claim import Assumption
from bounds.source import STANDING
from bounds.symbols.quantity import Free, Observable
from verify.derivations.kernel.arithmetic import failures
from verify.derivations.kernel.normal import at_start, derivative, later, make, substitute
from verify.derivations.kernel.reading import read, read_claim
from verify.derivations.kernel.terms import MAX_DEPTH, MAX_SIZE, ONE, ZERO, Refused, T, Tree, W, conjuncts, needs
from verify.rules import a_j, after, d_phi, f_at, inner, neuron_mean, norm, phi, w, w_0, x_i
from verify.vocabulary import (
    LIPSCHITZ,
    L,
    always,
    chain,
    change,
    f,
    f_shrunk,
    first,
    initial,
    kappa,
    n,
    r,
    reached,
    sample_mean,
    sample_min,
    t,
    theta,
    total,
    y,
)

x, z = sympy.symbols("x z", real=True)
X = read(x)
ANY = Free("any", 1)


def differ(attempt, *, accepted, refused, reason):
    """Assert that the attempt succeeds on one argument, and is refused on the other for this reason."""
    attempt(accepted)
    with pytest.raises(Refused, match=reason):
        attempt(refused)


# Terms


def test_a_term_has_a_limited_size():
    differ(lambda k: Tree("add", *[X] * k), accepted=MAX_SIZE - 1, refused=MAX_SIZE, reason="limit of 20,000 parts")


def test_a_term_has_a_limited_depth():
    def nested(depth):
        return Tree("phi", nested(depth - 1)) if depth > 1 else X

    differ(nested, accepted=MAX_DEPTH, refused=MAX_DEPTH + 1, reason="nested beyond the limit")


@pytest.mark.parametrize(
    ("accepted", "refused"),
    [
        (("pi", ""), ("tau", "")),
        (("pi", ""), ("pi", "x")),
        (("number", "1/2"), ("number", "1/0")),
        (("number", "1/2"), ("number", "0.5")),
        (("sample", "1"), ("sample", "0")),
        (("variable", "x1"), ("variable", "x 1")),
    ],
)
def test_heads_and_labels_are_known(accepted, refused):
    differ(lambda pair: Tree(pair[0], label=pair[1]), accepted=accepted, refused=refused, reason="there is no term")


@pytest.mark.parametrize(
    ("head", "accepted", "refused"),
    [
        ("inner", (w, w_0), (w, x_i)),
        ("add", (w, w_0), (w, r)),
        ("mul", (r, w), (w, w_0)),
        ("mean", (norm(x_i),), (x_i,)),
        ("le", (r, r), (w, w)),
        ("block", (w,), (x_i,)),
    ],
)
def test_arguments_have_the_right_sorts(head, accepted, refused):
    differ(lambda args: Tree(head, *map(read, args)), accepted=accepted, refused=refused, reason="cannot take")


@pytest.mark.parametrize("index", [y, a_j])
@pytest.mark.parametrize(("head", "rest"), [("first", [T]), ("reached", []), ("always", [])])
def test_a_condition_on_the_run_has_no_free_index(head, rest, index):
    differ(lambda P: Tree(head, read(P), *rest), accepted=r > 0, refused=index > 0, reason="has a free index")


@pytest.mark.parametrize("value", [x, y, a_j, r, t, norm(w_0), total(n)])
def test_the_constants_of_an_assumption_are_fixed(value):
    differ(lambda c: Tree("holds", read(c), label="1A"), accepted=n * kappa, refused=value, reason="made of constants")


@pytest.mark.parametrize("condition", [read(log(r) > 0), Tree("holds", label="network")])
def test_not_stands_only_before_a_fold_or_a_quantifier(condition):
    differ(lambda P: Tree("not", P), accepted=read(reached(r > 0)), refused=condition, reason="cannot be negated")


def test_a_number_is_no_condition():
    differ(lambda e: conjuncts(read(e)), accepted=r > 0, refused=r, reason="a condition is needed")


# Domains and the normal form


def test_the_condition_of_a_case_has_a_value():
    def cases(condition):
        return needs(read(Piecewise((1, condition), (0, True))))

    differ(cases, accepted=x > 0, refused=log(x) > 0, reason="the condition of a case may lack a value")


@pytest.mark.parametrize("join", ["and", "or"])
def test_a_joined_condition_of_a_case_has_a_value(join):
    def cases(side):
        return needs(Tree("if", Tree(join, read(z > 0), read(side > 0)), ONE, ZERO))

    differ(cases, accepted=x, refused=log(x), reason="the condition of a case may lack a value")


@pytest.mark.parametrize(
    "cancelling",
    [
        lambda e: make("mean", Tree("add", e, Tree("mul", read(sympy.S.NegativeOne), e))),
        lambda e: make("mul", ZERO, e, W),
        lambda e: make("inner", Tree("mul", e, W), Tree("origin")),
    ],
)
def test_a_part_without_a_value_does_not_cancel(cancelling):
    differ(lambda e: cancelling(read(e)), accepted=f, refused=1 / f, reason="may lack a value cancels out")


def test_the_square_of_a_label_is_one_only_if_its_sample_exists():
    def squared(k):
        return make("phi", Tree("power", Tree("y", Tree("sample", label=k)), label="2"))

    differ(squared, accepted="1", refused="2", reason="may lack a value cancels out")


def test_a_product_is_multiplied_out_within_a_limit():
    def squared(k):
        return read(phi(sum(sympy.symbols(f"x:{k}", real=True)) ** 2))

    differ(squared, accepted=31, refused=32, reason="limit of 1,000 terms")


@pytest.mark.parametrize(
    ("base", "most", "reason"), [(X, 2, "limit of 64 factors"), (Tree("number", label="9"), 3, "a number is beyond")]
)
def test_nested_powers_are_multiplied_out_within_a_limit(base, most, reason):
    def tower(height):
        return make("power", tower(height - 1), label="8") if height else base

    differ(lambda height: make("phi", tower(height)), accepted=most, refused=most + 1, reason=reason)


# Substitution


def test_only_a_variable_takes_a_value():
    differ(lambda key: substitute(read(x + t), {key: ONE}), accepted=X, refused=T, reason="t is no variable")


def test_a_value_has_the_sort_of_its_variable():
    differ(lambda e: substitute(W, {W: read(e)}), accepted=w_0, refused=x_i, reason="is of another sort")


@pytest.mark.parametrize(
    ("binder", "accepted", "refused", "reason"),
    [
        (sample_mean(phi(x * f)), a_j, y, "depends on the sample"),
        (sample_min(x * f), a_j, y, "depends on the sample"),
        (neuron_mean(phi(x * a_j)), y, a_j, "depends on the neuron"),
        (total(x), norm(w_0), r, "changes along the run"),
        (first(r > 0, x), y, t, "changes along the run"),
        (reached(r > x), n, total(r), "changes along the run"),
        (always(r > x), n, r, "changes along the run"),
    ],
)
def test_a_binder_captures_nothing(binder, accepted, refused, reason):
    differ(lambda e: substitute(read(binder), {X: read(e)}), accepted=accepted, refused=refused, reason=reason)


@pytest.mark.parametrize(
    ("accepted", "refused"),
    [
        (always(r > 1), always(log(r) > 0)),
        (always(r > 1), reached(r > 1)),
        (first(r > 1, t), first(r > 2, t)),
    ],
)
def test_only_some_folds_have_a_next_value(accepted, refused):
    differ(lambda e: later(read(e), read(r > 1)), accepted=accepted, refused=refused, reason="no known next value")


@pytest.mark.parametrize(("accepted", "refused"), [(always(r > 1), reached(r > 1)), (total(r), first(r > 1, r))])
def test_only_some_folds_have_a_value_at_the_start(accepted, refused):
    differ(lambda e: at_start(read(e)), accepted=accepted, refused=refused, reason="no known value at the start")


@pytest.mark.parametrize(
    ("accepted", "refused"),
    [
        (phi(x), abs(x)),
        (phi(x), Piecewise((1, x > 0), (0, True))),
        (phi(x), d_phi(x)),
        (x**-2, sympy.sqrt(x)),
        (f_at(x * w), norm(x * w + w_0)),
        (x * total(r), total(x * r)),
    ],
)
def test_only_some_terms_have_a_derivative(accepted, refused):
    differ(lambda e: derivative(read(e), X), accepted=accepted, refused=refused, reason="x may occur only in")


# Reading


def test_an_observable_is_not_known_by_its_name():
    differ(read, accepted=r, refused=Observable("r", lambda at: at.outputs), reason="measured by Python code")


def test_cases_are_exhaustive():
    differ(lambda P: read(Piecewise((1, x > 0), (2, P))), accepted=True, refused=x < -1, reason="needs a last case")


def test_a_general_power_has_a_positive_base():
    differ(lambda base: read(base**x), accepted=L, refused=r, reason="needs an evidently positive base")


def test_a_named_exponent_makes_a_general_power_as_it_does_in_runs():
    differ(lambda k: read(f**k), accepted=2, refused=verify.Defined("two", 2), reason="evidently positive base")


def test_an_unknown_function_is_not_read():
    differ(lambda function: read(function(x)), accepted=sympy.sin, refused=sympy.floor, reason="do not know floor")


def test_an_assumption_is_not_known_by_its_name():
    def granted(assumption):
        return read_claim(verify.Claim("mine", given=[assumption, *STANDING], then=L <= 1))[0]

    assert granted(LIPSCHITZ)
    assert granted(Assumption("mine", "more than 1A", requires=[LIPSCHITZ])) == granted(LIPSCHITZ)
    assert not granted(Assumption("1A", "something else"))
    assert not granted(replace(LIPSCHITZ, obstacle=lambda facts: ""))


def test_a_constant_gets_no_sign_from_a_claim_in_real_variables():
    def real(side):
        return read_claim(verify.Claim("mine", then=chain(-(x**2), side)))

    differ(real, accepted=z**2, refused=kappa, reason="has a constant of the problem")


def claimed(side):
    return read_claim(verify.Claim("mine", then=chain(side, L)))


def test_a_parameter_does_not_take_the_name_of_one_in_a_definition():
    differ(lambda e: claimed(e * f_shrunk), accepted=theta, refused=Free("theta", 1), reason="have one name")


def test_a_parameter_is_one_number():
    differ(lambda e: claimed(Free("any", e)), accepted=L, refused=f, reason="a parameter is per sample")


@pytest.mark.parametrize("parameter", [ANY, verify.Defined("hidden", 2 * ANY), f_shrunk])
@pytest.mark.parametrize("across", [after, change, total, initial, lambda e: first(e > 1, t)])
def test_a_parameter_is_read_at_one_step(across, parameter):
    differ(claimed, accepted=parameter * across(r), refused=across(parameter * r), reason="parameter stands under")


# Arithmetic


def test_a_vector_is_no_atom():
    differ(lambda e: failures([], [], [read(e)]), accepted=inner(w, w_0), refused=w, reason="a number or a condition")


def test_a_goal_is_made_of_atoms():
    goal = read(r >= 0)
    differ(lambda e: failures([], [goal], [read(e)]), accepted=r, refused=L, reason="not among the atoms")


def test_a_goal_does_not_divide_by_zero():
    def positive(base):
        return failures([], [Tree("lt", ZERO, Tree("power", base, label="-1"))], [])

    differ(positive, accepted=ONE, refused=ZERO, reason="divides by 0")
