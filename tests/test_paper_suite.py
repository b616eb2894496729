"""tests/paper covers every claim, keeps to the public API, and can fail."""

import ast
import csv
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import all_held, search
from hypothesis import settings
from hypothesis import strategies as st

import verify

ROOT = Path(__file__).parents[1]
FILES = sorted((ROOT / "tests" / "paper").glob("*.py"))
PUBLIC = {"verify": verify, "verify.strategies": verify.strategies, "verify.vocabulary": verify.vocabulary}
OTHERS = {"hypothesis", "mpmath", "numpy", "pytest", "sympy", *sys.stdlib_module_names, *(path.stem for path in FILES)}

FAULTY = """
import sympy
from harness import assert_held, assert_proved, assert_refuted
from hypothesis import strategies as st

import verify
from verify.strategies import datasets, problems, stepsizes

INSEPARABLE = problems(data=datasets(separable=False), activation="linear")
ONE_SEPARABLE = st.just(verify.problem("two-point", "linear", width=1, eta=1))
VANISHING = problems(data="two-point", activation="linear", stepsize=stepsizes(1e-9, 1e-8))


def test_tightened():
    assert_held(verify.CLAIMS["lem-A.3/gradient"].tightened(0.9), problems(activation="linear"))


def test_premises_never_met():
    assert_held("thm-3.2", INSEPARABLE)


def test_premises_seldom_met():
    assert_held("lem-B.2", ONE_SEPARABLE | INSEPARABLE)


def test_only_the_steering_claim_decided():
    assert_held("lem-C.2", VANISHING, towards=verify.CLAIMS["lem-C.1/order"])


def test_an_erratum_as_proved():
    assert_proved("lem-G.7/printed")


def test_an_empty_domain_as_proved():
    x = sympy.Symbol("x", real=True)
    assert_proved(verify.Claim("empty", given=[x > 1, x < 0], then=x <= 2))


def test_a_true_claim_as_refuted():
    assert_refuted("lem-G.7/repaired")
"""


def run_pytest(*arguments, folder=ROOT):
    command = [sys.executable, "-m", "pytest", "-q", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_only_the_public_api_is_used(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names=aliases):
                assert all(alias.name == "verify" or alias.name.partition(".")[0] in OTHERS for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases) if module in PUBLIC:
                assert {alias.name for alias in aliases} <= set(PUBLIC[module].__all__)
            case ast.ImportFrom(module=module):
                assert module.partition(".")[0] in OTHERS
            case ast.Attribute(value=ast.Name(id="verify"), attr=name):
                assert name in verify.__all__


def test_each_claim_has_one_test():
    collected = run_pytest("tests/paper", "--collect-only")
    assert collected.returncode == 0, collected.stdout
    parameters = Counter(re.findall(r"::\w+\[(.+)\]$", collected.stdout, re.MULTILINE))
    assert {name: parameters[name] for name in verify.CLAIMS if parameters[name] != 1} == {}


@pytest.mark.slow
def test_a_keyword_runs_one_theorem_and_an_erratum_is_reported_as_refuted(tmp_path):
    done = run_pytest("tests/paper", "-k", "thm-4.1 or lem-G.7", "--bounds-report", tmp_path)
    assert done.returncode == 0 and re.search("4 passed, .* 1 xfailed", done.stdout), done.stdout
    with (tmp_path / "claims.csv").open(encoding="utf-8-sig") as table:
        assert [(row["claim"], row["verdict"]) for row in csv.DictReader(table)] == [
            ("thm-4.1/transition-printed", "refuted"),
            ("thm-4.1/transition", "held"),
            ("thm-4.1/risk", "held"),
            ("lem-G.7/printed", "refuted"),
            ("lem-G.7/repaired", "proved"),
        ]
    with (tmp_path / "violations.csv").open(encoding="utf-8-sig") as table:
        _, violation = csv.DictReader(table)
    assert verify.replay(tmp_path / violation["certificate"]).confirmed


@pytest.mark.slow
def test_the_harness_fails_what_it_should(tmp_path):
    """In a pytest of its own, where a skip cannot pass for a failure."""
    (tmp_path / "test_faulty.py").write_text(FAULTY, encoding="utf-8")
    for source in (ROOT / "tests" / "conftest.py", ROOT / "tests" / "paper" / "harness.py"):
        (tmp_path / source.name).write_bytes(source.read_bytes())
    run_pytest("--junitxml=junit.xml", "--tb=line", folder=tmp_path)
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    failures = {case.get("name"): failure.get("message") for case in cases for failure in case.iter("failure")}
    expected = {
        "test_tightened": "refuted    lem-A.3/gradient@0.9",
        "test_premises_never_met": "Too few examples met the premises of thm-3.2: 0,",
        "test_premises_seldom_met": "Too few examples met the premises of lem-B.2: 1,",
        "test_only_the_steering_claim_decided": "Too few examples met the premises of lem-C.2: 0,",
        "test_an_erratum_as_proved": "refuted",
        "test_an_empty_domain_as_proved": "It is not proved",
        "test_a_true_claim_as_refuted": "It is not refuted",
    }
    assert failures.keys() == expected.keys()
    assert {name: failures[name] for name, words in expected.items() if words not in failures[name]} == {}


@pytest.mark.slow
@pytest.mark.parametrize("steps", [5, 10**9], ids=["in the last chunk", "before it"])
def test_ctrl_c_during_a_run_stops_the_suite(steps):
    problem = verify.problem("two-point", "linear", width=1, eta=1)
    report = verify.check(
        problem, steps, "thm-3.2", engine="numpy", progress=lambda *_: signal.raise_signal(signal.SIGINT)
    )
    with pytest.raises(KeyboardInterrupt):
        all_held(report)


@pytest.fixture
def drawn():
    """Gives the examples of a search for a number in the middle of a wide range, under some profile."""
    settings.register_profile("earlier", settings())

    def examples(profile, name="a claim"):
        settings.load_profile(profile)
        seen = []

        def score(number):
            seen.append(number)
            return -abs(number - 500_000_000)

        search(st.integers(0, 10**9), score, name=name)
        return seen

    yield examples
    settings.load_profile("earlier")


def test_the_default_profile_repeats_and_gives_each_claim_its_own_examples(drawn):
    assert drawn("seeded") == drawn("seeded") != drawn("seeded", "another claim")


def test_the_default_profile_has_enough_examples_to_climb(drawn):
    seen = drawn("seeded")
    distances = [abs(number - 500_000_000) for number in seen]
    assert min(distances[: len(seen) // 2]) - 1 in distances[len(seen) // 2 :]


def test_exploring_draws_many_fresh_examples(drawn):
    first, second = drawn("explore"), drawn("explore")
    assert first != second
    assert len(first) >= 20 * len(drawn("seeded"))
