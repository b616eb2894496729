"""The cache of compiled templates changes no page."""

import pytest
from jinja2 import DictLoader, Environment

from verify.report.html.page import CompiledTemplates


@pytest.fixture
def render(monkeypatch, tmp_path):
    monkeypatch.setenv("GDVERIFY_CACHE", str(tmp_path))

    def render(source="<{{ word }}>"):
        environment = Environment(loader=DictLoader({"page": source}), bytecode_cache=CompiledTemplates())
        return environment.get_template("page").render(word="held")

    return render


def test_a_template_is_compiled_once_and_again_when_it_is_edited(render, monkeypatch):
    assert render() == "<held>" and render("[{{ word }}]") == "[held]"
    monkeypatch.setattr(Environment, "compile", None)
    assert render("[{{ word }}]") == "[held]"


@pytest.mark.parametrize("kept", [0, 20, 200])
def test_a_file_that_was_cut_short_is_replaced(render, tmp_path, kept):
    render()
    (file,) = (tmp_path / "templates").iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    assert render() == "<held>" and file.stat().st_size > kept


def test_a_cache_that_cannot_be_written_is_done_without(render, tmp_path):
    (tmp_path / "templates").write_text("a file in the way")
    assert render() == "<held>"
