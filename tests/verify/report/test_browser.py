"""The page as a reader meets it, in headless Chromium. test_layout.py has what is tried in Firefox too."""

import shutil
from dataclasses import replace

import browsers
import pytest
import sympy

from bounds.claim import Assumption, Premise
from bounds.descent.vocabulary import L
from bounds.symbols.quantity import Defined
from verify.report.html.page import result_html
from verify.report.public import Report
from verify.results.argument import Argument, ArgumentLine, Formula, ProvedLemma, Reference
from verify.results.result import Violation
from verify.results.run_summary import Trace

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on PATH")]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with browsers.chromium(tmp_path_factory.mktemp("fonts")) as browser:
        yield browser


def visit(browser, path):
    """Open a page, and on leaving require that it logged no error and asked for no other file."""
    page, problems = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.partition("?")[0] == path.as_uri() or problems.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def saved(paper, tmp_path_factory):
    return paper.save(tmp_path_factory.mktemp("paper"))


@pytest.fixture(scope="module")
def page(browser, saved):
    yield from visit(browser, saved / "index.html")


def shown(page):
    return page.locator(".verdicts tbody tr:not([hidden]) a").all_text_contents()


def test_the_page_is_small(saved):
    assert (saved / "index.html").stat().st_size < 5e6


def test_an_experiment_shows_its_outcomes_and_panels(page):
    assert page.locator("[id=':experiments'] .outcome").all_text_contents() == ["reproduced"]
    assert page.locator("[id=':experiments'] .plot:has(.frame .line)").count() == 2


def test_the_page_is_set_in_the_fonts_of_the_tests(page):
    session = page.context.new_cdp_session(page)
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    session.send("CSS.enable")
    for selector, font in {
        "h1": "DejaVu Serif",
        ".verdict": "DejaVu Sans",
        ".command, a.id": "DejaVu Sans Mono",
    }.items():
        node = session.send("DOM.querySelector", {"nodeId": root, "selector": selector})
        assert font in [each["familyName"] for each in session.send("CSS.getPlatformFontsForNode", node)["fonts"]]


def standings(page):
    return [" ".join(text.split()) for text in page.locator(".main td:last-child").all_text_contents()]


def test_the_first_screen_has_the_main_results_the_counts_and_the_errata(browser, settled, tmp_path):
    for page in visit(browser, settled.save(tmp_path) / "index.html"):
        assert [text[-3:] for text in page.locator(".main th").all_text_contents()] == [
            "2.2",
            "3.2",
            "4.1",
            "4.2",
            "4.3",
        ]
        true, false = "proved as printed", "false as printed, proved after a repair"
        assert standings(page) == [true, true, false, false, true]
        tau, budget = page.locator(".main .slip").all_text_contents()
        assert "lacks the factor 1/γ²" in tau and "OCR" in budget
        assert "slips, and every main result stands" in page.locator(".answer").text_content()
        assert page.locator(".main caption").count() == 0
        assert page.locator(".tally .refuted b").text_content() == "10"
        assert page.locator(".finding").count() == 10
        first = page.locator(".finding h3").first
        assert first.text_content().startswith("Theorem 4.1, page 7.")
        # The screen has 900 pixels.
        assert first.evaluate("e => e.getBoundingClientRect().bottom + scrollY") < 800


def test_the_papers_proofs_are_summed_up_on_the_first_screen_and_linked(browser, refereed, tmp_path):
    for page in visit(browser, refereed.save(tmp_path) / "index.html"):
        assert page.locator(".refereed").evaluate("e => e.getBoundingClientRect().bottom + scrollY") < 800
        page.click(".refereed a:has-text('Theorem 4.1')")
        assert page.locator(":target .marked .verdict").text_content() == "true, but not by its stated reason"
        assert page.locator(".checked:not([open]) h3").all_text_contents() == ["Lemma A.7"]
        page.click("[id='lem-A.7'] a:text('The proof of Lemma A.7')")
        page.wait_for_selector("[id=':proof:lem-A.7:line-1']", state="visible", timeout=20_000)
        slip = page.locator("[id=':proof:lem-A.3:line-2']")
        assert slip.locator(".marked .verdict").all_text_contents() == ["false", "false", "sound"]
        assert [text[-4:] for text in slip.locator(".where dfn").all_text_contents()] == ["=2mγ", "=8mγ"]
        test_every_link_leads_somewhere(page, tmp_path)
        test_a_phone_needs_no_sideways_scrolling(page)


def test_a_main_result_that_is_not_settled_has_its_counts(page):
    assert standings(page)[:3] == ["held 6 of 8 proved 2 of 8", "proved as printed", "refuted 1 of 3 held 2 of 3"]
    assert "every main result stands" not in page.locator(".answer").text_content()


@pytest.mark.parametrize("claim", ["lem-C.2/printed", "lem-C.2/repaired", "lem-C.2"])
def test_a_section_has_the_printed_form_beside_ours(page, claim):
    forms = page.locator(f"[id='{claim}'] .forms > div")
    headings = [" ".join(text.split()) for text in forms.locator("> p").all_text_contents()]
    assert headings == ["As printed lem-C.2/printed", "Repaired lem-C.2/repaired", "A sharper form lem-C.2"]
    assert forms.nth(0).bounding_box()["y"] == forms.nth(1).bounding_box()["y"]


def test_each_limit_names_its_bounds_and_the_step_that_is_left(page):
    rows = page.locator(".limits tbody tr")
    assert rows.count() == 4
    assert rows.nth(1).locator("a").all_text_contents() == ["thm-2.2/margin", "thm-2.2/bounded"]
    assert "never falls and is bounded converges" in rows.nth(1).text_content()


def test_every_formula_is_typeset(page, paper):
    assert page.locator(".claim:has(:is(.display, .forms .this) math)").count() == len(paper)
    assert not [text for text in page.locator("math").all_text_contents() if "\\" in text]
    assert page.locator(":is(.display, .terms, .steps) code").count() == 0
    top, bottom = (part.bounding_box() for part in page.locator(".display mfrac").first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]


def test_a_proof_is_as_wide_as_the_page_and_shows_every_step(page):
    claim = page.locator("[id='thm-3.2']")
    assert claim.locator(".proof").bounding_box()["width"] == claim.bounding_box()["width"]
    assert claim.locator(".number:visible").all_text_contents() == [f"({n})" for n in range(1, 26)]
    long = claim.locator(".long > .says")
    cut = long.bounding_box()["height"]
    claim.locator(".long summary").click()
    assert 20 < cut < long.bounding_box()["height"]
    claim.locator(".long summary").click()
    outer, inner = (claim.locator(f"[id$=':step-{n}'] > .number").bounding_box() for n in (2, 3))
    assert outer["x"] < inner["x"]


def test_a_link_to_a_folded_step_unfolds_it(page):
    page.evaluate("location.hash = 'thm-2.2/norm:step-12.1'")
    page.wait_for_selector("[id='thm-2.2/norm:step-12.1']", state="visible", timeout=20_000)


def test_a_lemma_is_shown_once_and_linked(page):
    assert page.locator(".lemma h3 .id").all_text_contents() == ["sum", "mean"]
    page.locator("[id='thm-3.2'] .reason a:text('mean')").first.click()
    assert page.locator(":target h3").text_content() == "mean A mean"


def test_every_link_leads_somewhere(page, saved):
    ids = page.eval_on_selector_all("[id]", "all => all.map(e => e.id)")
    links = set(page.eval_on_selector_all("a", "all => all.map(e => e.getAttribute('href'))"))
    assert len(ids) == len(set(ids))
    assert [link for link in links if link[1:] not in ids and not (saved / link).is_file()] == []


def test_the_table_filters(page, paper):
    page.click(".tally .refuted a")
    assert shown(page) == [result.claim.id for result in paper if result.claim.is_erratum]
    page.fill(".filters input", "LEMMA g.7")
    assert shown(page) == ["lem-G.7/printed"]
    page.select_option("[name=verdict]", "")
    page.select_option("[name=provenance]", "explicit")
    assert shown(page) == ["lem-G.7/repaired"]
    page.select_option("[name=provenance]", "")
    page.fill(".filters input", "")
    assert len(shown(page)) == len(paper)


@pytest.mark.parametrize("text", ["Thm. 4.1", "thm.4.1", "Theorem 4.1"])
def test_the_filter_finds_a_theorem_as_it_is_cited_and_survives_a_reload(page, paper, text):
    page.fill(".filters input", text)
    page.select_option("[name=verdict]", "held")
    page.reload()
    assert shown(page) == ["thm-4.1/transition", "thm-4.1/risk"]
    assert page.input_value(".filters input") == text
    page.fill(".filters input", "nothing like this")
    assert shown(page) == []
    page.click("text=Clear the filter")
    page.reload()
    assert len(shown(page)) == len(paper)
    assert page.locator("text=Clear the filter").is_hidden()


def test_long_ids_are_told_apart_on_the_map_and_fit_their_boxes(browser, result, tmp_path):
    ids = [
        *(f"my-draft-lemma-{k}" for k in (1, 2, 3)),
        "a/upper-bound-for-small-steps",
        "a/lower-bound-for-small-steps",
    ]
    report = Report(tuple(result(name, claim={"uses": ids[:k]}) for k, name in enumerate(ids)))
    for page in visit(browser, report.save(tmp_path) / "index.html"):
        labels = page.eval_on_selector_all(
            ".node",
            "all => all.map(e => [...e.querySelectorAll('.name, .row')])"
            ".map(texts => texts.map(text => text.textContent).join('/'))",
        )
        assert labels == ids
        assert page.eval_on_selector_all(
            ".node", "all => all.every(e => e.getBBox().width <= e.children[1].width.baseVal.value)"
        )


def test_the_table_sorts_both_ways_with_blanks_last(page, paper):
    values = sorted(result.tightness for result in paper if result.tightness)
    for order in (values, values[::-1]):
        page.click("th:has-text('Tightness') button")
        assert [paper[name].tightness for name in shown(page)[: len(values)]] == order


def test_the_map_traces_a_claim_and_leads_to_it(page):
    page.hover(".node[data-claim='lem-G.7/printed']")
    lit = page.eval_on_selector_all(".cites .node:not(.faded)", "all => all.map(e => e.dataset.claim)")
    assert {"lem-G.7/repaired", "thm-4.3/printed"} < set(lit) and "lem-A.7" not in lit
    page.click(".node[data-claim='lem-G.7/printed']")
    assert page.locator(":target h3 .id").text_content() == "lem-G.7/printed"


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 740})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size({"width": 1280, "height": 900})
    assert width == 360


def test_plots_follow_dark_mode_but_print_dark_on_white(page):
    def brightness(selector, style):
        return page.locator(selector).first.evaluate(f"e => +getComputedStyle(e).{style}.match(/\\d+/)")

    page.emulate_media(color_scheme="dark")
    assert brightness("body", "backgroundColor") < 60 and brightness(".line.pen0", "stroke") > 200
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 672, "height": 1000})  # A4, less the margins
    assert page.evaluate("document.documentElement.scrollWidth") == 672
    assert brightness("body", "backgroundColor") == 255 and brightness(".line.pen0", "stroke") < 60
    assert page.locator("nav").is_hidden()
    page.emulate_media(media="screen", color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 900})


def test_users_text_stays_text(browser, result, run, tmp_path):
    text = "</title></script>\"'><img src=x>{{7*7}} 50% #1"
    symbol = Defined("mine", 2 * L, rf"\text{{{text[:30]}}}", text)
    given = [Assumption(text, text), Premise(text, L <= 1)]
    claim = {"then": sympy.Le(L, symbol), "given": given, "title": text, "note": text, "uses": ["b", text + "!"]}
    words = (text, Formula(text, text), *(Reference(kind, text) for kind in ("step", "claim", "lemma")))
    lines = (ArgumentLine(1, words, words, (ArgumentLine(None, words),)),)
    argument = Argument(lines, words[1:2], (ProvedLemma(text, text, words, Argument(lines)),))
    evidence = {"witness": text, "tightness": 2, "assumed": (text,), "argument": argument, "unneeded": (text,)}
    trace, violation = (
        Trace(text, run.curves["risk"], run.curves["norm"]),
        Violation(text, 1, text, text, text, {"a": 1}),
    )
    results = (result(text, "refuted", text, claim, trace=trace, violations=(violation,), **evidence),)
    results += (result("b"),)
    bounds = {text: run.curves["risk"]}
    run = replace(run, name=text, description=text, notes=(text,), facts={text: text}, bounds=bounds, levels={text: 0})
    report = Report(results, (run,), text, {text: text}, data={text: [text]}, reproduce=text)
    for page in visit(browser, report.save(tmp_path) / "index.html"):
        page.click(".verdicts tbody a")
        assert page.locator(":target h3 .id").text_content() == text
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        page.set_content(f"<p>notebook</p>{report._repr_html_()}{result_html(results[0])}")
        assert page.locator("img, script, a").count() == 0
        assert page.locator(".gdv math").count() > 0
        assert page.locator("body > p").evaluate("e => getComputedStyle(e).marginTop") == "16px"
