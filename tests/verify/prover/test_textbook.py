import runpy
from pathlib import Path

import pytest

from verify import prove, replay

TEXTBOOK = runpy.run_path(str(Path(__file__).with_name("textbook.py")))
ENTRIES = [entry for entry in TEXTBOOK["entries"]() if entry.section != "held out"]


@pytest.mark.sampled(every=10)
@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: f"{entry.truth}: {entry.statement}")
def test_a_textbook_case_is_decided_unaided(entry):
    result = prove(entry.statement, entry.premises)
    assert TEXTBOOK["answer"](result) == entry.truth, result.detail
    assert bool(result.argument) == (entry.truth == "true")
    if entry.truth == "false":
        assert replay(result.violations[0].certificate).confirmed
