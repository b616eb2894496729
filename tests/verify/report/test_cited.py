"""What comes from the built-in paper says so beside other claims, and a claim that is named is stated."""

import csv

import pytest
from bs4 import BeautifulSoup

import verify
from bounds.catalog import CLAIMS, PAPER
from bounds.credit import credited
from verify.derivations.derive import Deriver
from verify.report import proofs
from verify.report.cited import Cited
from verify.report.html.graph import Graph
from verify.report.html.page import result_html
from verify.results.argument import Argument, ArgumentLine, ProvedLemma, Reference
from verify.results.proofs import CheckedLine, Follows, Status
from verify.rules import cite, conclude
from verify.vocabulary import LEAKY, SEPARABLE, G, L

MINE = verify.Claim("mine", given=[LEAKY, SEPARABLE], then=G <= L, uses=["thm-B.3"])
THREE = verify.Assumption("3", "the network has any width", lambda facts: "")
NAMESAKES = verify.Paper(
    "Another",
    "Us, 2026",
    claims=[
        verify.Claim("lem-B.2", given=[THREE], then=G <= L),
        verify.Claim("thm-1", then=G <= 2 * L, uses="lem-B.2"),
    ],
)
XOR = verify.problem("xor", width=2, eta=1)


def held(claim):
    return verify.Result(claim, verify.Verdict.HELD, "Some detail.")


def page_of(report, folder):
    return BeautifulSoup((report.save(folder) / "index.html").read_text(encoding="utf-8"), "html.parser")


def row(page, claim_id, label):
    return page.find(id=claim_id).find("dt", string=label).find_next_sibling("dd")


def test_only_the_built_in_papers_own_are_credited_and_only_beside_others():
    built_in = CLAIMS["thm-B.3"]
    assert [credited(each, [MINE]) for each in (built_in, SEPARABLE)] == ["thm-B.3 (Cai et al.)", "3 (Cai et al.)"]
    assert [credited(each, PAPER) for each in (built_in, SEPARABLE)] == ["thm-B.3", "3"]
    assert [credited(each, NAMESAKES) for each in (NAMESAKES["lem-B.2"], THREE)] == ["lem-B.2", "3"]


def test_a_claim_that_is_used_and_not_judged_is_stated_with_its_source(tmp_path):
    page = page_of(verify.Report((held(MINE),)), tmp_path)
    uses = row(page, "mine", "Uses")
    card = page.find(id=uses.a["href"][1:])
    assert uses.text.strip() == "thm-B.3 (Cai et al.)"
    assert PAPER.title in card.text and "Theorem B.3" in card.text and "2A (Cai et al.)" in card.text
    assert card.select(".display math")
    assert PAPER.title in result_html(held(MINE))


def test_a_partial_report_of_the_built_in_paper_states_what_it_cites_without_a_credit(tmp_path):
    page = page_of(verify.Report((held(CLAIMS["thm-3.2"]),)), tmp_path)
    links = [*row(page, "thm-3.2", "Uses").select("a"), *row(page, "thm-3.2", "Cites").select("a")]
    assert links and all(page.find(id=link["href"][1:]).select(".display math") for link in links)
    assert "(Cai et al.)" not in row(page, "thm-3.2", "Uses").text


def test_a_whole_report_has_nothing_more_to_state(refereed):
    assert not Cited(refereed.results, refereed.proofs).absent


def test_each_paper_means_its_own_claim_by_an_id_that_both_have(tmp_path):
    user = next(claim for claim in PAPER if "lem-B.2" in claim.cites)
    page = page_of(verify.Report(tuple(held(claim) for claim in (*NAMESAKES, user))), tmp_path)
    assert row(page, "thm-1", "Uses").a["href"] == "#lem-B.2" and "Cai" not in row(page, "thm-1", "Uses").text
    assert row(page, user.id, "Cites").find("a", string="lem-B.2")["href"] == "#:cited:lem-B.2"
    assert not Graph([*NAMESAKES, user], "cites").named


def test_a_claim_that_only_a_lemma_cites_is_stated_too(result):
    inner = Argument((ArgumentLine(1, ("so",), (Reference("claim", "lem-A.7"),)),))
    lemma = ProvedLemma("helper", "A help", ("so",), inner)
    cited = Cited([result(argument=Argument((), lemmas=(lemma,)))])
    assert cited.absent == [CLAIMS["lem-A.7"]] and "our derivations" in cited.source_of(lemma)
    hidden = ProvedLemma("thm-B.3′", CLAIMS["thm-B.3"].title, ("so",), inner)
    assert cited.source_of(hidden).startswith("This is thm-B.3 (Cai et al.).")


def test_a_users_lemma_is_stated_from_the_certificate_and_never_credited():
    lemma = verify.Claim("lem-A.7", then=G <= L)
    claim = verify.Claim("twice", then=G <= 2 * L, derivation=conclude(cite("lem-A.7")))

    cited = Cited([Deriver([lemma, claim]).judge(claim)])
    assert [(each.lines, cited.credit(each)) for each in cited.absent] == [(lemma.lines, "")]


def test_the_terminal_and_the_table_say_whose_an_unmet_assumption_is(tmp_path):
    report = verify.check(XOR, 2, verify.Paper("Another", "Us, 2026", claims=[MINE]))
    with (report.save(tmp_path) / "claims.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["detail"].startswith("Premise 3 (Cai et al.) is not met")
    assert f"From Cai et al., “{PAPER.title}”: Assumption 2A, Assumption 3 and thm-B.3." in str(report)


def test_a_line_of_another_papers_proof_says_whose_claim_it_cites():

    lines = [verify.Line(G <= L, by=["lem-A.3/descent", "lem-B.2", SEPARABLE])]
    claims = [verify.Claim("lem-B.2", then=G <= L), verify.Claim("thm-1", given=[SEPARABLE], then=G <= 2 * L)]
    paper = verify.Paper("Another", "Us", claims=claims, proofs=[verify.Proof("thm-1", lines)])
    line = CheckedLine(paper.numbered_proofs[0].lines[0], None, Follows.YES, Status.SOUND, "", ())
    assert proofs.cited(line) == ["lem-A.3/descent (Cai et al.)", "lem-B.2", "Assumption 3 (Cai et al.)"]


@pytest.mark.parametrize("original", [MINE, CLAIMS["lem-A.3/upper"]])
def test_an_altered_claim_has_its_original_beside_it(original):
    dropped = original.assumptions[0].name
    altered = held(original.without(dropped).tightened("0.5"))
    first, second = BeautifulSoup(result_html(altered), "html.parser").select(".forms > div")
    assert first.b.text == "The original" and dropped in first.text and first.select("math")
    assert "cut to 0.5" in second.b.text and f"premise {dropped}" in second.b.text
    assert f"The original, {original.id}: given {dropped}" in str(altered)
