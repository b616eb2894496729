"""What becomes of a proof when results are stored, or joined with those of runs."""

import json
from dataclasses import replace

import pytest

from verify.derivations.opinions import joined
from verify.report.public import Report
from verify.results.argument import Formula, Reference
from verify.results.as_json import from_json, to_json
from verify.results.result import Judgement, Verdict, Violation


@pytest.fixture
def proved(paper):
    return replace(Judgement(**vars(paper["thm-3.2"])), trace=None, points=0, borderline=0, tightness=None)


def from_a_run(proved, verdict, **evidence):
    return replace(proved, verdict=verdict, proof=None, argument=None, unneeded=(), **evidence)


def test_a_proof_is_read_back_as_it_was_stored(proved):
    back = from_json(json.loads(json.dumps(to_json(proved))), {proved.claim.id: proved.claim})
    assert back == proved
    # A named tuple equals the plain one, so equality does not show that the pieces kept their types.
    first = back.argument.lines[0]
    assert (type(first.says[0]), type(first.reason[1])) == (Formula, Reference)


def test_a_proved_claim_keeps_the_measures_of_its_runs(proved):
    merged = joined(from_a_run(proved, Verdict.HELD, points=7, tightness=0.5), proved)
    assert (merged.verdict, merged.points, merged.tightness) == (Verdict.PROVED, 7, 0.5)
    assert (merged.proof, merged.argument, merged.unneeded) == (proved.proof, proved.argument, proved.unneeded)


def test_a_proof_outlasts_a_graver_verdict(proved):
    suspected = from_a_run(proved, Verdict.UNRESOLVED, violations=(Violation("log", 1, "2", "1"),))
    merged = joined(suspected, proved)
    assert (merged.verdict, merged.argument, merged.is_contradictory) == (Verdict.UNRESOLVED, proved.argument, False)


def test_a_proof_and_a_counterexample_leave_the_claim_unresolved(proved):
    refuted = from_a_run(proved, Verdict.REFUTED, violations=(Violation("xor", 1, "2", "1", "", {"format": 1}),))
    merged = joined(refuted, proved)
    assert (merged.verdict, Report((merged,)).exit_status) == (Verdict.UNRESOLVED, 4)
