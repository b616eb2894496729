"""A script needs only mpmath, and shows the sides that Arb found."""

import csv
import re
import subprocess
import sys

import mpmath
import numpy as np
import pytest
import sympy

import verify
from bounds.catalog import CLAIMS
from bounds.claim import Claim
from bounds.descent.vocabulary import G, L, f, q, r, t
from bounds.paper.vocabulary import QUANTITIES, margin_a
from bounds.symbols.operators import always, change, first, reached, sample_max, total
from bounds.symbols.quantity import Defined, Observable
from verify.checker.exact.certificate import run_violation
from verify.checker.exact.decision import decide
from verify.checker.problem_setting import ProblemSetting
from verify.prover.prove import judge
from verify.report.script import script

OBSERVABLES = [quantity for quantity in QUANTITIES.values() if isinstance(quantity, Observable)]


@pytest.fixture(scope="module")
def setting():
    data = verify.Dataset("three", np.array([[0.6, 0.1], [-0.3, 0.7], [0.2, -0.9]]), np.array([1, -1, 1]))
    return ProblemSetting.of(verify.problem(data, "leaky-softplus", width=2, eta=3, scale=2))


def printed(text, capsys):
    with mpmath.workdps(15):  # The script sets mpmath's own precision.
        exec(text, {})
    return capsys.readouterr().out


def assert_shows(violation, output):
    failures = re.findall(r"is False\n  left side +(\S+)\n  right side (\S+)", output)
    sides = pytest.approx((float(violation.lhs), float(violation.rhs)), rel=1e-5)
    assert any(tuple(map(float, failure)) == sides for failure in failures), output
    assert not re.search(r"Premise .* is False", output)


def violation_of(claim, setting, step):
    return run_violation(claim, setting, step, decide(claim, setting, step), "test")


@pytest.mark.parametrize(
    "side",
    [
        *OBSERVABLES,
        change(sympy.log(r)) / 3 - 1 / (1 + t) ** 2,
        total(G) / t + first(t >= 2, margin_a) * sample_max(f),
        sympy.Piecewise((1 / L, q > 0), (sympy.Rational(-1, 3), True)) ** 3 + sympy.Min(r, 2) ** -2,
        Defined("weights", 2 * Defined("lambda", r)) + Defined("exp", sympy.exp(G)),
    ],
    ids=str,
)
def test_a_script_agrees_with_arb(side, setting, capsys):
    claim = Claim("mine", given=[reached(t >= 1), always(L > 0), sympy.Eq(t, 3) | (f > 9)], then=side <= -1000)
    violation = violation_of(claim, setting, 3)
    assert_shows(violation, printed(script(claim, violation.certificate), capsys))


@pytest.mark.parametrize("name", ["lem-G.7/printed", "ex-2.1/gelu-kappa", "ex-3.1/leaky-sigmoid-slope"])
def test_the_errata_have_scripts(name, capsys):
    (violation,) = judge(CLAIMS[name]).violations
    assert_shows(violation, printed(script(CLAIMS[name], violation.certificate), capsys))


@pytest.mark.parametrize(
    ("statement", "where"),
    [
        ("sinh(x) + 2*cosh(x) + 3*tan(x) <= asin(x) + 2*acos(x)", "x == 1/2"),
        ("log2(x) <= log10(x)", "x >= 3"),
        ("floor(x*(1/3)) + ceil(log2(x + 5)) <= 0", "x == 3"),
        ("ceil(log10(x)) + floor(log2(x/125)) <= 0", "x == 1000"),
        ("(-2)^n >= floor + tan", "floor(n) == n and floor == 1 and tan == 2 and n >= 3"),
    ],
)
def test_a_script_knows_the_functions_of_the_prover(statement, where, capsys):
    result = verify.prove(statement, where, variables=["floor", "tan"] if "tan ==" in where else [])
    (violation,) = result.violations
    assert_shows(violation, printed(script(result.claim, violation.certificate), capsys))


def test_a_script_runs_alone_and_keeps_names_as_text(setting, tmp_path):
    claim = Claim("it's \"odd\" {x}'''", given=[verify.Premise("a'\nraise SystemExit(7)", L > 0)], then=L <= G)
    violation = violation_of(claim, setting, 0)
    text = script(claim, violation.certificate)
    assert set(re.findall(r"^(?:from|import) (\w+)", text, re.MULTILINE)) == {"functools", "mpmath"}
    (tmp_path / "show.py").write_text(text, encoding="ascii")
    done = subprocess.run([sys.executable, "-I", tmp_path / "show.py"], capture_output=True, text=True, check=True)
    assert_shows(violation, done.stdout)


def test_a_saved_report_has_a_script_beside_each_counterexample(setting, tmp_path, capsys):
    report = verify.check(setting.problem, 5, [Claim("mine", then=L <= G), "lem-G.7/printed"])
    with (report.save(tmp_path) / "violations.csv").open(encoding="utf-8") as table:
        for result, row in zip(report, csv.DictReader(table), strict=True):
            assert_shows(result.violations[0], printed((tmp_path / row["script"]).read_text(), capsys))
