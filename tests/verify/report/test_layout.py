"""The page's layout and its history, in Chromium and in Firefox."""

import shutil
import time

import browsers
import pytest

import verify

pytestmark = pytest.mark.slow

CUT_OFF = """(() => {
  document.querySelectorAll('details').forEach(each => each.open = true);
  return [...document.querySelectorAll('.formula')].filter(formula => {
    const boxes = [...formula.querySelectorAll('math, math > *')].map(each => each.getBoundingClientRect());
    let frame = formula.parentElement;
    while (frame !== document.body && getComputedStyle(frame).overflowX === 'visible') frame = frame.parentElement;
    const {left, right} = frame.getBoundingClientRect();
    return boxes.some(box => box.width && (box.left < left - 1 || box.right > right + 1));
  }).map(formula => `${formula.closest('[id]').id}: ${formula.textContent}`);
})()"""

TABLE = """({
  address: location.search,
  verdict: document.querySelector('[name=verdict]').value,
  order: document.querySelector('[aria-sort]')?.getAttribute('aria-sort') ?? '',
  shown: [...document.querySelectorAll('.verdicts tbody tr:not([hidden]) td:first-child a')].map(a => a.textContent),
})"""


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def tab(request, tmp_path_factory):
    if not shutil.which(request.param):
        pytest.skip(f"there is no {request.param} on PATH")
    if request.param == "chromium":
        with browsers.chromium(tmp_path_factory.mktemp("chromium")) as browser:
            yield browsers.Chromium(browser)
    else:
        with browsers.firefox(tmp_path_factory.mktemp("firefox")) as firefox:
            yield firefox


@pytest.fixture(scope="module")
def pages(settled, refereed, tmp_path_factory):
    """The address of a page of each kind."""
    problem = verify.problem("two-point", "leaky-softplus", width=2, stepsize=40)
    reports = {
        "paper": settled,
        "refereed": refereed,
        "derived": verify.run(["thm-3.2", "thm-4.1/transition", "cor-4.2/budget", "ex-2.1/gelu-rho"]),
        "checked": verify.check(problem, 300),
    }
    return {
        name: (report.save(tmp_path_factory.mktemp(name)) / "index.html").as_uri() for name, report in reports.items()
    }


@pytest.mark.parametrize("width", [360, 390, 768, 1280])
@pytest.mark.parametrize("kind", ["paper", "refereed", "derived", "checked"])
def test_the_page_and_each_formula_are_seen_whole(tab, pages, kind, width):
    tab.open(pages[kind], width)
    assert tab.evaluate("document.querySelectorAll('.formula').length") > 10
    assert tab.evaluate(CUT_OFF) == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_a_formula_that_is_cut_off_would_be_noticed(tab, pages):
    tab.open(pages["paper"], 390)
    tab.evaluate("document.querySelectorAll('.formula').forEach(each => each.style.fontSize = '1em')")
    assert any("τ" in formula for formula in tab.evaluate(CUT_OFF))


def test_the_first_screen_has_the_main_results_and_the_first_erratum(tab, pages):
    tab.open(pages["paper"], 1280)
    bottom = "document.querySelector('.finding h3').getBoundingClientRect().bottom"
    assert 300 < tab.evaluate(bottom) < browsers.HEIGHT


def test_a_fraction_is_stacked_and_the_reasons_of_a_proof_keep_one_column(tab, pages):
    tab.open(pages["derived"], 1280)
    boxes = "[...document.querySelectorAll(%r)].map(each => each.getBoundingClientRect().toJSON())"
    top, bottom, *_ = tab.evaluate(boxes % ".columns mfrac:has(> mrow + mrow) > *")
    assert 0 < top["height"] and top["bottom"] <= bottom["top"] + 1
    reasons = tab.evaluate(boxes % "[id='thm-3.2'] .reason")
    assert len({round(box["right"]) for box in reasons if box["width"]}) == 1


def click(tab, selector):
    tab.evaluate(f"document.querySelector({selector!r}).click()")


def go(tab, steps):
    before = tab.evaluate("location.href")
    tab.evaluate(f"history.go({steps})")
    for _ in range(600):
        if tab.evaluate("location.href") != before:
            return tab.evaluate(TABLE)
        time.sleep(0.05)
    raise AssertionError("The browser stayed where it was.")


def test_back_and_forward_show_the_filter_that_the_address_has(tab, pages, settled):
    tab.open(pages["paper"], 1280)
    whole = tab.evaluate(TABLE)
    click(tab, ".tally .refuted a")
    refuted = tab.evaluate(TABLE)
    assert refuted["address"] == "?verdict=refuted"
    assert refuted["shown"] == [result.claim.id for result in settled if result.claim.is_erratum]
    click(tab, ".verdicts tr:not([hidden]) td a")
    click(tab, ".tally .proved a")
    proved = tab.evaluate(TABLE)
    assert proved["verdict"] == "proved" and len(proved["shown"]) + len(refuted["shown"]) == len(whole["shown"])
    assert [go(tab, -1), go(tab, -2), go(tab, 3)] == [refuted, whole, proved]


def test_a_reload_keeps_the_order(tab, pages, settled):
    tab.open(f"{pages['paper']}?verdict=proved", 1280)
    points = []
    for order in ("ascending", "descending"):
        click(tab, ".verdicts th:nth-child(4) button")
        table = tab.evaluate(TABLE)
        tab.reload()
        assert tab.evaluate(TABLE) == table and (table["order"], table["verdict"]) == (order, "proved")
        points.append([settled[name].points for name in table["shown"] if settled[name].points])
    assert points[0] == sorted(points[0]) == points[1][::-1] and len(set(points[0])) > 1


def test_an_address_with_nonsense_shows_the_whole_table(tab, pages, settled):
    tab.open(f"{pages['paper']}?verdict=maybe&sort=-colour", 1280)
    assert tab.evaluate(TABLE)["shown"] == [result.claim.id for result in settled]
