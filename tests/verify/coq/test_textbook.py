"""The prover's textbook list, through the command's own export."""

import runpy
from pathlib import Path

import pytest

from verify import prove
from verify.coq.project import Exporter, statements, theorems
from verify.coq.syntax import Source

TEXTBOOK = runpy.run_path(str(Path(__file__).parents[1] / "prover" / "textbook.py"))


@pytest.mark.slow
@pytest.mark.parametrize("half", [0, 1])
def test_coq_accepts_every_proof_and_counterexample_of_the_textbook_list(half, coq):
    entries = [each for each in TEXTBOOK["entries"]() if each.truth in ("true", "false")]
    results = [prove(entry.statement, entry.premises) for entry in entries[half::2]]
    exporter, source = Exporter({}), Source()
    lemmas = [exporter.export(result.proof or result.violations[0].certificate) for result in results]
    # One file of modules, since Coq would spend most of the time on loading a file for each.
    for lemma in lemmas:
        source.require(*lemma.source.modules)
        source.sentences += [f"Module {lemma.module}.", *lemma.source.sentences, f"End {lemma.module}."]
    stated = statements(lemmas).replace("From GdVerify Require ", "")
    source.sentences += ["Module Statements.", stated, "End Statements."]
    source.sentences += ["Import Stating.", *(s for s in theorems(lemmas).splitlines() if s.startswith("Theorem "))]
    done = coq(source)
    assert done.returncode == 0, done.stderr
    assert len(lemmas) > 100
