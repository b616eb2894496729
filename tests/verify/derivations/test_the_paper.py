"""The paper's true claims about descent are derived, and claims that are known to be false are not."""

import re
from pathlib import Path

import pytest

from bounds.catalog import CLAIMS, select
from bounds.claim import Kind
from verify.certificates import Rejected
from verify.derivations.replay import replay
from verify.jobs.derive import judge_by_proof
from verify.prover.exposition import UNWRITTEN
from verify.prover.memo import recalling
from verify.results.argument import Reference, plain

ABOUT_DESCENT = [name for name, claim in CLAIMS.items() if claim.kind is not Kind.REAL and not claim.is_erratum]
SEARCH = (Path(__file__).parents[3] / "docs" / "search.md").read_text(encoding="utf-8")

UNNEEDED = {
    "thm-4.1/transition": ("2B",),
    "thm-4.1/risk": ("2C",),
    "thm-4.3/printed": ("2B",),
    "thm-4.3/stepsize": ("2B", "2C"),
    "thm-4.3/risk": ("2B", "2C", "two-point", "t>=1", "w0=0"),
    "lem-A.3/lower": ("1A", "small-step"),
    "lem-A.7": ("D>=0",),
    "lem-A.7/sign": ("1C",),
    "lem-A.8/lower": ("1A", "small-step"),
    "lem-A.9/lower": ("L<=1/2n",),
    "lem-A.10/order": ("1B",),
    "lem-A.10/ratio-printed": ("1B",),
    "lem-A.10/ratio": ("1B",),
    "lem-C.4": ("2C",),
    "lem-G.2": ("r>0",),
}


def refuted_by_the_search():
    """The ids of the tightened claims, and of those without a premise, that the search's page shows to be false."""
    rows = re.findall(r"^\| `--tighten ([\d.]+)` \| (.*?) \|", SEARCH, re.MULTILINE)
    tightened = [f"{name}@{factor}" for factor, names in rows for name in re.findall(r"`(.*?)`", names)]
    dropped = re.findall(r"^\| `([\w./-]+)` \| `([\w-]+)`.* \| .* \| .* \|$", SEARCH, re.MULTILINE)
    return tightened + [f"{name}~{premise}" for name, premise in dropped]


def lines_of(lines):
    for line in lines:
        yield line
        yield from lines_of(line.inner)


@pytest.mark.sampled(every=27)
@pytest.mark.parametrize("name", ABOUT_DESCENT)
def test_a_claim_is_derived(name, deriver):
    result = deriver.judge(CLAIMS[name])
    assert (result.verdict, result.unneeded) == ("proved", UNNEEDED.get(name, ())), result.detail


@pytest.mark.slow
@pytest.mark.parametrize("name", ABOUT_DESCENT)
def test_an_argument_points_to_what_it_shows_and_uses(name, deriver):
    argument, used = deriver.judge(CLAIMS[name]).argument, set()
    for proof in (argument, *(lemma.argument for lemma in argument.lemmas)):
        lines = list(lines_of(proof.lines))
        numbers = [line.number for line in lines if line.number]
        assert numbers == list(range(1, len(numbers) + 1))
        pointers = [piece for line in lines for piece in line.reason if isinstance(piece, Reference)]
        assert all(int(p.name) in numbers for p in pointers if p.kind == "step")
        assert {p.name for p in pointers if p.kind == "lemma"} <= {lemma.name for lemma in argument.lemmas}
        used |= {p.name for p in pointers if p.kind == "claim"}
    assert used == set(CLAIMS[name].uses)


def arguments_in(name, argument):
    """An argument, and those to which its steps unfold, each with the place where it stands."""
    yield name, argument
    for line in lines_of(argument.lines):
        yield from arguments_in(f"{name} ({line.number})", line.unfolded) if line.unfolded else ()


@pytest.mark.slow
def test_no_step_of_a_proof_is_longer_than_a_few_lines(deriver):
    with recalling(True):
        results = [judge_by_proof(deriver, claim) for claim in CLAIMS.values() if not claim.is_erratum]
    proofs = {result.claim.id: result.argument for result in results}
    assert len(proofs) == 117
    # The prover would stand in for a written derivation that fails.
    assert all((result.proof["kind"] == "derivation") == bool(result.claim.derivation) for result in results)
    proofs |= {lemma.name: lemma.argument for result in results for lemma in result.argument.lemmas}
    too_long, walls = {}, {}
    for name, proof in proofs.items():
        for place, argument in arguments_in(name, proof):
            assert argument != UNWRITTEN, place
            lines = list(lines_of(argument.lines))
            lengths = [len(plain(words)) for line in lines for words in (line.says, line.reason)]
            if (longest := max(*lengths, *(len(each.text) for each in argument.notation))) > 250:
                too_long[place] = longest
            # A derivation may have many steps, since a person chose them.
            is_the_provers = place != name or (name in CLAIMS and not CLAIMS[name].derivation)
            if is_the_provers and (steps := sum(line.number is not None for line in lines)) > 15:
                walls[place] = steps
    assert (too_long, walls) == ({}, {})


def test_what_the_paper_cites_is_kept_apart():
    claim = CLAIMS["thm-3.2"]
    assert (claim.cites, claim.uses) == (("thm-B.3/printed",), ("lem-B.1", "lem-B.2"))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    "claim", [c for c in CLAIMS.values() if c.is_erratum and c.kind is not Kind.REAL], ids=lambda c: c.id
)
def test_the_derivation_of_its_repair_does_not_prove_an_erratum(claim, deriver):
    with pytest.raises(Rejected):
        replay(claim, deriver.judge(CLAIMS[claim.repair]).proof, CLAIMS)


@pytest.mark.slow
def test_only_the_rescaled_claims_rest_on_a_convention(deriver):
    resting = [name for name in ABOUT_DESCENT if "convention" in deriver.judge(CLAIMS[name]).detail]
    assert resting == ["app-D/mean-risk", "app-D/potential-repaired", "app-D/rescaling"]


def test_the_page_lists_the_false_claims():
    names = refuted_by_the_search()
    assert [sum(mark in name for name in names) for mark in ("@0.9", "@0.45", "~")] == [20, 5, 4]


@pytest.mark.slow
@pytest.mark.parametrize("name", refuted_by_the_search())
def test_a_false_claim_is_not_derived(name, deriver, certificates):
    (claim,) = select(name)
    result = deriver.judge(claim)
    assert result.proof is None and re.search("does not follow|not found to follow", result.detail), result.detail
    with pytest.raises(Rejected, match=r"is not the conclusion|assumes more"):
        replay(claim, certificates[re.split("[@~]", name)[0]], CLAIMS)
