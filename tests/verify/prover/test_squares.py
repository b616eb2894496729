import random
from fractions import Fraction

import pytest

from verify import Verdict, prove
from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.rules import Square
from verify.prover.kernel.statement import satisfies
from verify.prover.kernel.terms import number, total, variable

X, Y = variable("x"), variable("y")


def test_a_square_loses_no_point_whatever_the_sign_of_its_weight():
    draw = random.Random(0)

    def polynomial():
        return total(X ** draw.randint(0, 2) * Y ** draw.randint(0, 2) * draw.randint(-3, 3) for _ in range(3))

    for _ in range(200):
        point = {name: number(Fraction(draw.randint(-9, 9), 4)) for name in "xy"}
        target = polynomial() + X * Y**3 + Y * X**3
        goal = settle([Fact(target - substitute(target, point), False)])
        subgoals = Square(polynomial(), polynomial()).apply(goal)
        assert any(satisfies(point, subgoal.everything) for subgoal in subgoals if subgoal)


@pytest.mark.parametrize(
    ("statement", "where"),
    [
        ("(a*x + b*y + c*z)^2 <= (a^2 + b^2 + c^2)*(x^2 + y^2 + z^2)", ()),
        ("(a*b*c*d)^(1/4) <= (a + b + c + d)/4", "a >= 0 and b >= 0 and c >= 0 and d >= 0"),
        ("(2*a + 3*b - c + d)^2 <= 15*(a^2 + b^2 + c^2 + d^2)", ()),
        ("a*b + b*c + c*d + d*a < a^2 + b^2 + c^2 + d^2 + 1e-9", ()),
    ],
)
def test_sums_of_squares_are_found_and_shown(statement, where):
    result = prove(statement, where)
    assert result.verdict is Verdict.PROVED
    assert "subtract the square" in " ".join(result.proof_steps)


def test_premises_join_the_sum():
    assert prove("a*c + b*d <= 1", ["a^2 + b^2 <= 1", "c^2 + d^2 <= 1"]).verdict is Verdict.PROVED


def test_a_sum_of_squares_within_the_solvers_tolerance_is_not_a_proof():
    assert prove("(4 + 1e-30)*a*b*c*d <= a^4 + b^4 + c^4 + d^4").verdict is Verdict.REFUTED
