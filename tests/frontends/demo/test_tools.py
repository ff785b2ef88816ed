import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.frontends.demo.tools import calculator, local_time
from eca.tools.context import ToolError


@given(st.integers(-(10**30), 10**30), st.integers(1, 10**30), st.integers(0, 3))
def test_integers_are_exact(a, b, power):
    assert calculator(None, f"({a:,})^{power} * 2 - {a} // {b}").endswith(f" = {a**power * 2 - a // b}")


def test_fractions_show_no_noise():
    assert calculator(None, "0.1 + 0.2 + sqrt(016) ÷ 4").endswith(" = 1.3")


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        *((each, "not arithmetic") for each in ("open('x')", "(1).real", "'a' * 9", "1 << 9", "(-8) ** .5", "1j", "")),
        *((each, "100 digits") for each in ("9 ** 9 ** 9", "1e999", "10 ** 99 * 10")),
        ("0 ** -1", "zero"),
        ("1+" * 200 + "1", "200 characters"),
    ],
)
def test_all_else_is_refused(expression, cause):
    with pytest.raises(ToolError, match=cause):
        calculator(None, expression)


def test_a_zone_is_found_by_its_city():
    assert local_time(None, "new york").endswith("(America/New_York).")
    with pytest.raises(ToolError, match="Asia/Tokyo"):
        local_time(None, "../../etc/passwd")
