import functools
import pickle
import runpy
import subprocess
import sys
import threading

import numpy as np
import pytest

from bounds.activations import ACTIVATIONS
from bounds.catalog import CLAIMS
from bounds.errors import InputError
from bounds.formula import parse
from simulations.data.dataset import Dataset
from verify.campaign import worker
from verify.campaign.fingerprint import basis, default_folder, fingerprint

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


PREAMBLE = """
import abc, collections, dataclasses, enum, functools, math, os, pathlib, random, time, types, typing
import mpmath, numpy as np, scipy.special, sympy
import verify
from verify.vocabulary import L
"""
# Each reads the number X in its own way.
READERS = {
    "class attribute": "class C: k = X\ndef f(): return C.k",
    "set afterwards": "class C: pass\nC.k = X\ndef f(): return C.k",
    "inherited": "class B(abc.ABC): k = X\nclass C(B): pass\nc = C()\ndef f(): return c.k",
    "metaclass": "class M(type): k = X\nclass C(metaclass=M): pass\ndef f(): return C.k",
    "bound method": "class C:\n  def m(self): return X\nf = C().m",
    "callable": "class C:\n  def __call__(self): return X\nf = C()",
    "static method": "class C:\n  @staticmethod\n  def m(): return X\ndef f(): return C.m()",
    "property": "class C:\n  @property\n  def k(self): return X\nc = C()\ndef f(): return c.k",
    "cached property": "class C:\n  @functools.cached_property\n  def k(self): return X\ndef f(): return C().k",
    "slot": "class C: __slots__ = ['k']\nc = C()\nc.k = X\ndef f(): return c.k",
    "left out of a pickle": "class C:\n  def __getstate__(self): return {}\nc = C()\nc.k = X\ndef f(): return c.k",
    "dataclass": "@dataclasses.dataclass(frozen=True)\nclass C:\n  a: int = 0\n  k = X\nc = C()\ndef f(): return c.k",
    "made class": "C = dataclasses.make_dataclass('C', [], namespace={'k': X})\ndef f(): return C.k",
    "named tuple": "class C(typing.NamedTuple):\n  a: int\n  def m(self): return X\nc = C(0)\ndef f(): return c.m()",
    "enum": "class C(enum.Enum): K = X\ndef f(): return C.K.value",
    "namespace": "c = types.SimpleNamespace(m=lambda: X)\ndef f(): return c.m()",
    "default factory": "d = collections.defaultdict(lambda: X)\ndef f(): return d[0]",
    "function attribute": "def f(): return f.k\nf.k = X",
    "cache": "@functools.cache\ndef g(): return X\ndef f(): return g()",
    "partial": "f = functools.partial(max, 0, X)",
    "method of a dict": "g = {0: X}.get\ndef f(): return g(0)",
    "array": "a = np.array([X], np.float32)\ndef f(): return np.linalg.norm(a) + scipy.special.expit(np.exp(-9))",
    "vectorized": "g = np.vectorize(lambda z: X)\ndef f(): return g(math.pi)",
    "lambdified": "g = sympy.lambdify([], X)\ndef f(): return g()",
    "imports": "def f():\n  import math\n  from verify.vocabulary import G\n  return X * mpmath.exp(0)",
}
OUTSIDE = {
    "open": "def f(): return float(open('k.txt').read())",
    "pathlib.": "p = pathlib.Path('k.txt')\ndef f(): return float(p.read_text())",
    "loadtxt": "from numpy import loadtxt as read\ndef f(): return read('k.txt')",
    "load": "xp = [np]\ndef f(): return xp[0].load('k.npy')",
    "os._Environ": "def f(): return os.environ['K']",
    "os.getenv": "def f():\n  from os import getenv\n  return getenv('K')",
    "time.time": "def f(): return time.time()",
    "random": "def f(): return np.random.rand()",
    "globals": "def f(): return globals()['K']",
    "ufunc": "g = np.frompyfunc(lambda z: 2, 1, 1)\ndef f(): return g(0)",
}


def basis_of(source, folder):
    last = "claim = verify.Claim('mine', then=L <= verify.Observable('mine', lambda at: f and at.value(L)))"
    (folder / "mine.py").write_text(f"{PREAMBLE}\n{source}\n{last}")
    return basis([runpy.run_path(str(folder / "mine.py"))["claim"]])


@pytest.mark.parametrize("source", READERS.values(), ids=READERS)
def test_results_rest_on_all_that_a_function_reads(source, tmp_path):
    first, again, other = (basis_of(source.replace("X", number), tmp_path) for number in "223")
    assert first[1] == [] and first == again != other


@pytest.mark.parametrize(("name", "source"), OUTSIDE.items(), ids=OUTSIDE)
def test_nothing_is_reused_if_a_function_reads_what_cannot_be_seen(name, source, tmp_path):
    (first, unseen), (again, _) = (basis_of(source, tmp_path) for _ in range(2))
    assert first != again and name in " ".join(unseen)


@pytest.mark.parametrize(
    "source",
    ["import outer\ndef f(): return outer.get()", "def f():\n  import outer\n  return outer.get()"],
    ids=["at the top", "inside"],
)
def test_a_module_that_is_imported_indirectly_is_read_as_it_is_now(source, tmp_path, monkeypatch):
    (tmp_path / "outer.py").write_text("def get():\n  from inner import k\n  return k")
    (tmp_path / "inner.py").write_text("import os\nk = 2")
    monkeypatch.syspath_prepend(tmp_path)
    try:
        first, again = basis_of(source, tmp_path), basis_of(source, tmp_path)
        sys.modules["inner"].k = 3
        assert first == again != basis_of(source, tmp_path)
    finally:
        del sys.modules["outer"], sys.modules["inner"]


def test_the_papers_claims_read_nothing_unseen():
    assert basis(list(CLAIMS.values()))[1] == []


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


def test_a_wrapper_is_known_by_what_it_adds_to_its_function():
    def scaled(at, k):
        return k * at.norm(at.w)

    one, other = (functools.update_wrapper(functools.partial(scaled, k=k), scaled) for k in (1, 1000))
    assert fingerprint(one) != fingerprint(other)


def test_a_cache_that_may_be_out_of_date_is_never_resumed(tmp_path):
    source = SOURCE.replace("def scaled", "import functools\nfactor = functools.cache(lambda: FACTOR)\ndef scaled")
    (tmp_path / "mine.py").write_text(source.replace("FACTOR * L", "factor() * L"))
    names = runpy.run_path(str(tmp_path / "mine.py"))
    assert basis([names["claim"]])[1] == ["the cache of <lambda>"]
    names["factor"].cache_clear()
    assert basis([names["claim"]])[1] == []


@pytest.mark.slow
def test_a_worker_gets_a_module_that_a_function_imports_as_it_is_here(tmp_path, monkeypatch):
    (tmp_path / "my_late_settings.py").write_text("factor = 2")
    monkeypatch.syspath_prepend(tmp_path)

    def factor():
        import my_late_settings

        return my_late_settings.factor

    factor()
    monkeypatch.setattr("my_late_settings.factor", 1000)
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    done = subprocess.run([sys.executable, "-c", code], input=worker.pack(factor), capture_output=True, cwd=tmp_path)
    assert done.stdout.strip() == b"1000", done.stderr
