import pickle
import runpy
import threading

import numpy as np
import pytest

from bounds.activations import ACTIVATIONS
from bounds.catalog import CLAIMS
from bounds.errors import InputError
from bounds.formula import parse
from simulations.data.dataset import Dataset
from verify.campaign import worker
from verify.campaign.fingerprint import default_folder, fingerprint

SOURCE = """
import verify
from verify.vocabulary import L

FACTOR = 2

def scaled(at, power=1):
    return at.value(FACTOR * L**power) if power else scaled(at)

half = verify.Defined("half", L / 4)
claim = verify.Claim("mine", then=half <= verify.Observable("mine", lambda at: scaled(at) + at.norm(at.w)))
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [("FACTOR = 2", "FACTOR = 3"), ("power=1", "power=2"), ("+ at.norm", "- at.norm"), ("L / 4", "L / 5"), ("<=", "<")],
)
def test_an_edit_anywhere_in_a_claim_changes_its_fingerprint(tmp_path, old, new):
    def of(source):
        (tmp_path / "mine.py").write_text(source)
        return fingerprint(runpy.run_path(str(tmp_path / "mine.py"))["claim"])

    assert of(SOURCE) == of(f"# A comment moves every line.\n{SOURCE}") != of(SOURCE.replace(old, new))


def test_an_edit_of_a_module_that_a_function_uses_is_seen(tmp_path, monkeypatch):
    (tmp_path / "my_helpers.py").write_text("factor = 2")
    monkeypatch.syspath_prepend(tmp_path)
    helpers = __import__("my_helpers")
    before = fingerprint(lambda: helpers.factor)
    assert fingerprint(lambda: helpers.factor) == before
    (tmp_path / "my_helpers.py").write_text("factor = 3")
    assert fingerprint(lambda: helpers.factor) != before


def test_data_are_known_by_their_content():
    def of(corner):
        return fingerprint(Dataset("mine.csv", np.array([[corner, 0.0]]), np.ones(1)))

    assert of(0.5) == of(0.5) != of(np.nextafter(0.5, 1))


def test_each_campaign_has_a_default_folder_of_its_own():
    first, again, other = (default_folder({"command": "falsify", "claims": [name]}) for name in "AAB")
    assert first == again != other and first.parent.name == "reports" and first.name.startswith("falsify-")


def test_claims_reach_a_worker_as_they_were_written():
    originals = [*CLAIMS.values(), *ACTIVATIONS.values(), parse("x/x + 2*3 <= max(x, x) and 0 <= 1")]
    assert pickle.loads(worker.pack(originals)) == originals


def test_what_cannot_travel_is_refused():
    with pytest.raises(InputError, match="--workers 1"):
        worker.pack(threading.Lock())


def test_a_worker_with_other_source_code_refuses_the_work():
    with pytest.raises(InputError, match=r"this process has 0\.0\+other"):
        worker.serve("0.0+other", worker.pack(abs), worker.pack(1))
