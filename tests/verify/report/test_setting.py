"""Every symbol and assumption of a page is defined, and links to the definition that it has where it stands."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import sympy
from page_symbols import Tree, faults

import verify
from bounds.catalog import CLAIMS, PAPER, known_with
from bounds.symbols.quantity import Quantity
from verify.cli import execute
from verify.cli.options import claims_in
from verify.derivations.derive import Deriver
from verify.derivations.kernel.reading import read
from verify.derivations.notation import Notation
from verify.report import tex
from verify.report.html.page import proofs_html, result_html, summary_html
from verify.report.listing import describe_claim
from verify.report.public import Report
from verify.results.argument import Argument, ArgumentLine, Formula
from verify.results.proofs import CheckedLine, CheckedProof, Follows, Status
from verify.results.result import Judgement, Verdict
from verify.vocabulary import LEAKY, SEPARABLE, G, L, align, gamma, k, r, sigmoid, t

LINEAR = Path(__file__).parents[3] / "examples" / "linear_predictor" / "paper.py"
OWN_K = verify.Defined("own_k", 2 * t + 1, "k", "an odd number")
NORM = verify.Observable("length", lambda at: at.norm(at.w), "norm")


def page_of(folder, *claims, **evidence):
    report = Report(tuple(Judgement(claim, Verdict.HELD, "It held.", **evidence) for claim in claims))
    return saved(report, folder)


def saved(report, folder):
    return (report.save(folder) / "index.html").read_text(encoding="utf-8")


def element(html, anchor):
    return next(node for node in Tree(html).root.walk() if node.attributes.get("id") == anchor)


def setting(html):
    """The text of the section, with each formula as its bare tokens."""
    section = re.search(r'(?s)<section id=":setting".*?</section>', html)[0]
    return " ".join(re.sub("<[^>]+>", "", section).split())


def meanings(html, anchor, letter):
    """What the links on a letter lead to, in one part of a page."""
    links = (node for node in element(html, anchor).walk() if node.parent.tag == "mi" and node.text == letter)
    targets = (element(html, link.attributes["href"][1:]) for link in links)
    return {
        " ".join(filter(None, [*(c.spelled().strip() for c in each.children), each.attributes.get("title")]))
        for each in targets
    }


@pytest.fixture(scope="module")
def theorem(tmp_path_factory):
    own = verify.Claim("mine", given=[LEAKY], then=align <= G * r)
    return page_of(tmp_path_factory.mktemp("page"), CLAIMS["thm-4.1/transition"], own)


def test_the_setting_has_the_network_the_loss_the_update_and_the_assumptions(theorem):
    said = setting(theorem)
    network = ["aj=±1", "frozen", "fi=meanj[ajϕ(zij)]", "zij=⟨xi,wj⟩"]
    loss = ["L=meani[ℓ(qi)]", "ℓ(x)=softplus(−x)", "softplus(x)=log(ex+1)", "σ(x)=11+e−x"]
    rest = ["Δw=−η˜∇L", "η˜=ηm", "[w¯*]j=ajw*", "α≤ϕ′(z)", "‖w*‖=1", "‖xi‖≤1", "the gradient potential"]
    assert [formula for formula in (*network, *loss, *rest) if formula not in said] == []
    assert "the modified margin" not in said and "1A" not in said
    assert '<a href="#:setting">' in theorem.partition("</nav>")[0]
    assert theorem.index('id=":setting"') < theorem.index('id=":claims"')
    assert faults(theorem) == []


@pytest.mark.parametrize(
    ("removed", "fault"),
    [
        (r'<dfn id="[^"]*" title="the weights that stack.*?</dfn>', "w~¯_*"),
        (r'<li id="[^"]*">\s*<dfn>(?:(?!</li>).)*the gradient potential.*?</li>', "G in"),
        (r"<dt>Where</dt>.*?</dd>", "at thm-4.1/transition"),
        (r'<dt id=":assumption-1">.*?</dt>', "not stated: assumption"),
    ],
)
def test_a_definition_that_is_taken_away_is_missed(theorem, removed, fault):
    damaged, count = re.subn(removed, "", theorem, count=1, flags=re.S)
    assert count == 1 and any(fault in each for each in faults(damaged))


def test_so_is_a_link_that_is_lost_or_leads_astray(theorem):
    risk, potential = (re.findall(f'<a href="#[^"]*">{letter}</a>', theorem)[-1] for letter in "LG")
    astray = theorem.replace(potential, risk.replace(">L<", ">G<"))
    assert {each.partition(" in ")[0] for each in faults(astray)} == {"wrong link: G"}
    assert {each.partition(" in ")[0] for each in faults(theorem.replace(potential, "G"))} == {"no link: G"}
    assert any("undefined: G" in each for each in faults(re.sub("</?dfn[^>]*>", "", theorem.replace(potential, "G"))))


def test_a_letter_means_what_its_own_claim_or_proof_says(tmp_path):
    real_r = sympy.Symbol("r", real=True)
    claims = [
        verify.Claim("usual", then=L <= k + r),
        verify.Claim("own", then=L <= OWN_K + NORM),
        verify.Claim("both", then=k <= OWN_K),
        verify.Claim("real", then=sigmoid(real_r) <= 1),
    ]
    lines = (ArgumentLine(1, (Formula("", r"m \le D + n"),)),)
    argument = Argument(lines, (Formula("big = 2*n", "D = 2 n"),), variables=(("m", "a number"),))
    first, second = page_of(tmp_path, *claims[:1], argument=argument), page_of(tmp_path, *claims)
    assert meanings(first, "usual", "m") == {"m be a number"} and meanings(first, "usual", "D") == {"D=2n"}
    assert meanings(first, "usual", "n") == {"n the number of samples"}
    assert meanings(second, "usual", "k") == {"k=t−s the steps since s"}
    assert meanings(second, "own", "k") == {"k=1+2t an odd number"}
    assert meanings(second, "own", "n") == meanings(second, "own", "r") == {"norm a quantity that Python code measures"}
    assert meanings(second, "both", "k") == set()
    assert meanings(second, "real", "r") == {"r a real variable"}
    assert faults(first) == faults(second) == []


def test_two_proofs_may_typeset_one_name_differently():
    for typeset in ("A", "z_{2j}"):
        assert Notation([(read(G + L), Quantity("moved", typeset))]).formula(read(G + L)).latex == typeset


def test_a_page_in_real_variables_defines_its_functions_and_no_network(tmp_path):
    x = sympy.Symbol("x", real=True)
    html = page_of(tmp_path, verify.Claim("mine", then=sigmoid(-x) <= verify.vocabulary.loss(x)))
    assert all(name in setting(html) for name in ("σ(x)=", "ℓ(x)=", "softplus(x)=")) and "neuron" not in setting(html)
    assert faults(html) == []
    assert ":setting" not in page_of(tmp_path, verify.Claim("mine", then=x <= x**2 + 1))


def test_a_fragment_carries_its_definitions_and_has_no_anchor(paper, refereed):
    few = replace(refereed, results=refereed.results[:3], proofs=refereed.proofs[1:2], runs=(), experiments=())
    erratum = Report((paper["thm-4.1/transition-printed"], paper["thm-4.1/transition"]))
    for html in (result_html(paper["thm-4.1/risk"]), proofs_html(few), summary_html(erratum)):
        assert "Setting and notation" in html and faults(html) == []
        assert not re.search(r' id=":|href="#:', html)


@pytest.mark.parametrize(
    ("dynamics", "said", "unsaid"),
    [
        ({"weight_decay": 0.5}, "the step has weight decay", "Δw=−η˜∇L"),
        ({"stepsize": "2/(t + 1)"}, "η˜=21+t", "has a constant stepsize"),
        ({"loss": "exp(-z)"}, "L=meani[e−qi]", "ℓ"),
        ({"scale": 2}, "A network with the scale b", "weight decay"),
    ],
)
def test_the_setting_is_that_in_which_the_claims_were_judged(dynamics, said, unsaid, tmp_path):
    problem = verify.problem("xor", width=2, **{"stepsize": 1, **dynamics})
    html = saved(verify.check(problem, 3, verify.Claim("mine", then=G <= 2 * L)), tmp_path)
    assert said in setting(html) and unsaid not in setting(html)
    assert faults(html) == []


def test_a_borrowed_assumption_is_credited_and_stated_and_a_namesake_is_not(tmp_path):
    namesake = verify.Assumption("2A", "the data are tidy", lambda facts: "", requires=[SEPARABLE, gamma >= 0.5])
    claims = [verify.Claim("a", given=[LEAKY], then=G <= L), verify.Claim("b", given=[namesake], then=G <= L)]
    html = page_of(tmp_path, *claims)
    assert "2A (Cai et al.) a two-layer network with 0" in setting(html) and "2A the data are tidy" in setting(html)
    assert "3 (Cai et al.) a unit" in setting(html) and faults(html) == []
    for name, cited in (("a", "2A (Cai et al.)"), ("b", "2A")):
        assert [node.text for node in element(html, name).walk() if node.has("assumption")] == [cited]
    assert "3 (Cai et al.): a unit" in describe_claim(claims[1])
    assert "Assumption 3 (Cai et al.)" in tex.theorems(claims[1:])
    assert "(Cai et al.)" not in tex.theorems([CLAIMS["thm-3.2"]]) + describe_claim(CLAIMS["thm-3.2"])


def test_show_defines_the_setting_once_before_its_theorems(capsys):
    assert execute(["show", "thm-4.1", "--latex"]) == 0
    opening, *theorems = capsys.readouterr().out.split(r"\begin{theorem}")
    for defined in (r"$a_j = \pm 1$", r"$\bar{w}_*$", r"\sigma\left(x\right) =", r"\alpha \leq \phi'\left(z\right)"):
        assert opening.count(defined) == 1 and defined not in "".join(theorems)
    assert len(theorems) > 1 and all(r"\tau =" in each or r"k' =" in each for each in theorems)


@pytest.mark.slow
def test_no_statement_and_no_line_of_the_paper_has_an_undefined_symbol(paper, tmp_path):
    def sound(line):
        result = Judgement(line.claim, Verdict.PROVED, "")
        return CheckedLine(line, result, Follows.YES, Status.SOUND, "", (), line.repair and sound(line.repair))

    proofs = tuple(CheckedProof(proof, tuple(map(sound, proof.lines))) for proof in PAPER.numbered_proofs)
    results = tuple(replace(result, argument=None, trace=None) for result in paper)
    assert faults(saved(Report(results, paper.runs[:1], proofs=proofs), tmp_path)) == []


@pytest.mark.slow
@pytest.mark.parametrize("names", [("thm-3.2",), ("split",)], ids=["built in", "another paper"])
def test_no_step_and_no_auxiliary_lemma_has_an_undefined_symbol(names, tmp_path):
    own = claims_in(LINEAR) if "split" in names else []
    known, deriver = known_with(own), Deriver(own)
    html = saved(Report(tuple(deriver.judge(known[name]) for name in names)), tmp_path)
    assert '<ol class="steps">' in html and faults(html) == []
    assert ("2A (Cai et al.) a two-layer network" in setting(html)) == ("split" in names)


@pytest.mark.slow
def test_a_proof_tells_a_cited_constant_from_the_claims_own_of_that_letter():
    argument = Deriver().judge(CLAIMS["lem-A.10/ratio-printed"]).argument
    said = [piece.latex for line in argument.lines for piece in line.says if isinstance(piece, Formula)]
    assert r"{c}' \leq c" in said and any(each.latex.startswith("{c}' = ") for each in argument.notation)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "run --only lem-G.7",
        "check --data xor --width 2 --eta 1 --steps 5 --only lem-A.7,lem-C.1/order@0.5",
        "sweep --data xor --width 2 --eta 1,2 --seed 1 --steps 5 --only lem-A.7 --workers 1",
        "falsify --only lem-A.7 --tighten 0.5 --trials 1 --workers 1",
    ],
    ids=lambda command: command[:11],
)
def test_no_page_of_a_command_has_an_undefined_symbol(command, tmp_path):
    execute([*command.split(), "--out", str(tmp_path)])
    html = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "Setting and notation" in html and faults(html) == []
