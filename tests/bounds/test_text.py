from fractions import Fraction

import pytest

from bounds.text import counted, in_full, listed


def test_a_count_agrees_with_its_noun():
    assert [counted(n, "step") for n in (0, 1, 2000)] == ["0 steps", "1 step", "2,000 steps"]


@pytest.mark.parametrize(
    ("items", "text"), [("", ""), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c"), ("abcde", "a, b, c and 2 more")]
)
def test_a_list_reads_as_a_sentence(items, text):
    assert listed(items, most=3) == text


@pytest.mark.parametrize("text", ["1/3", "-0.125", "1e-30", "0", "250"])
def test_a_rational_is_not_rounded(text):
    assert in_full(Fraction(text)) == text
