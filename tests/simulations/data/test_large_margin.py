"""Small data stand in for large ones, by a threshold of 0."""

import numpy as np
import pytest

from simulations.data import margin, separator
from simulations.data.built_in import builtin, separable, xor
from simulations.data.dataset import Dataset
from simulations.data.margin import has_margin, max_margin
from simulations.data.separator import Bracket

DIGITS = builtin("digits-3v8")


def noise(n, d):
    rng = np.random.default_rng(n)
    return Dataset("noise", rng.normal(size=(n, d)), rng.choice([-1, 1], n))


SEPARABLE = {
    "digits": DIGITS,
    "wide": noise(40, 90),
    "near capacity": noise(105, 60),
    "repeated": Dataset("repeated", np.tile(DIGITS.x[:30], (2, 1)), np.tile(DIGITS.y[:30], 2)),
    "huge": Dataset("huge", DIGITS.x * 1e200, DIGITS.y),
    "one point": noise(1, 3),
    **{f"planted {n} {g}": separable(n, 20, g, seed=n) for n in (8, 2000) for g in (0.3, 1e-3, 1e-5)},
    "tiny": separable(300, 100, 1e-7, seed=300),
}
INSEPARABLE = {
    "xor": xor(),
    "noise": noise(3000, 30),
    "a point at 0": Dataset("zero", [[1, 0], [0, 0]], [1, 1]),
    "a contradiction": Dataset("both", np.tile(noise(10, 50).x, (2, 1)), np.repeat([1, -1], 10)),
}
BEST = {name: max_margin(data).gamma for name, data in SEPARABLE.items()}


@pytest.fixture(autouse=True)
def searches(monkeypatch, tmp_path):
    made, search = [], margin.nearly_best
    monkeypatch.setattr(margin, "LARGE_WORK", 0)
    monkeypatch.setattr(margin, "nearly_best", lambda z: made.append(z) or search(z))
    monkeypatch.setattr(margin, "cache_folder", lambda: tmp_path / "cache")
    return made


@pytest.mark.parametrize("steps", [separator._MOST_STEPS, 0], ids=["active sets first", "interior point"])
class TestEachSolver:
    @pytest.fixture(autouse=True)
    def solver(self, steps, monkeypatch):
        monkeypatch.setattr(separator, "_MOST_STEPS", steps)

    @pytest.mark.parametrize("name", SEPARABLE)
    def test_the_margin_is_valid_and_within_a_hundredth_of_the_best(self, name):
        found = max_margin(SEPARABLE[name])
        assert has_margin(SEPARABLE[name], found.direction, found.gamma)
        assert found.gamma >= 0.99 * BEST[name]

    @pytest.mark.parametrize("data", INSEPARABLE.values(), ids=INSEPARABLE)
    def test_inseparable_data_are_searched_once(self, data, searches):
        assert (max_margin(data), max_margin(data), len(searches)) == (None, None, 1)


@pytest.mark.parametrize("data", [DIGITS, SEPARABLE["wide"], INSEPARABLE["noise"]], ids=["tall", "wide", "inseparable"])
def test_the_quick_search_settles_ordinary_data(data):
    assert separator.by_active_sets(data.y[:, None] * data.x).is_tight(data.x, data.y)


def test_the_same_data_are_searched_once_and_others_anew(searches):
    first, again = max_margin(DIGITS), max_margin(Dataset("a copy", DIGITS.x.copy(), DIGITS.y))
    assert (again.gamma, again.direction.tolist(), len(searches)) == (first.gamma, first.direction.tolist(), 1)
    assert max_margin(Dataset("flipped", DIGITS.x, -DIGITS.y)).direction == pytest.approx(-first.direction)
    max_margin(DIGITS)
    assert len(searches) == 2


def rewritten(change):
    def damage(path):
        with np.load(path) as stored:
            bracket = change(Bracket(**stored))
        np.savez(path, **bracket._asdict())

    return damage


def poorer(bracket):
    direction = bracket.direction + 0.005 * np.linalg.norm(bracket.direction)
    assert (DIGITS.y * (DIGITS.x @ direction)).min() > 0
    return bracket._replace(direction=direction)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[400] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:700]),
    "a bit flipped": flip_a_bit,
    "a folder": lambda path: path.unlink() or path.mkdir(),
    "negated": rewritten(lambda b: b._replace(direction=-b.direction)),
    "valid but poor": rewritten(poorer),
    "none found": rewritten(lambda b: b._replace(direction=0 * b.direction)),
    "no weights": rewritten(lambda b: Bracket(0 * b.direction, 0 * b.weights)),
    "not numbers": rewritten(lambda b: b._replace(direction=np.nan * b.direction)),
    "another shape": rewritten(lambda b: b._replace(direction=b.direction[:, None])),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_entry_changes_nothing(damage, searches, tmp_path):
    first = max_margin(DIGITS)
    (entry,) = (tmp_path / "cache" / "margins").iterdir()
    damage(entry)
    assert (max_margin(DIGITS).gamma, len(searches)) == (first.gamma, 2)


def test_a_cache_that_cannot_be_written_changes_nothing(tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert max_margin(DIGITS).gamma >= 0.99 * BEST["digits"]
