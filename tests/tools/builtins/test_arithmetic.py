import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hive.common import jsontext
from tools.builtins.arithmetic import evaluate
from tools.deadlines import Deadline
from tools.errors import CallError


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", 0.3),
        ("1.1 - 1 - 0.1", 0),
        ("2^10", 1024),
        ("math.sqrt(16) * Math.cos(0)", 4),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**200 + 1", 2**200 + 1),
        ("(10^30 + 2) / 2", 5 * 10**29 + 1),
        ("1e3 + 007", 1007),
        ("1.05 + 1e-02", 1.06),
        ("1/3", 0.333333333333333),
        ("15% of 200", 30),
        ("200 + 15%", 230),
        ("200 - 10% - 10%", 162),
        ("200 * 15%", 30),
        ("5% + 5%", 0.1),
        ("10 % 3", 1),
        ("10%3", 1),
        ("10 mod 3 + mod(9, 5)", 5),
        ("5! + (1 + 2)!", 126),
        ("1000!", math.factorial(1000)),
        ("sqrt(16) + SQRT(10^60)", 10**30 + 4),
        ("sqrt(2)^2", 2),
        ("sin(pi) + cos(0)", 1),
        ("log(1000, 10) + ln(e) + log10(10^400)", 404),
        ("round(2.5) + round(2.675, 2)", 5.68),
        ("mean([1, 2, 6]) + max(1, 2)", 5),
        ("floor(log(1000, 10)) + ceil(sqrt(2)^2) + 1000^(1/3) // 1", 15),
        ("max(100,200)", 200),
        ("comb(52, 5)", 2598960),
        ("1.0001^100000", 22015.4560485279),
        (" 6 × 7 ÷ 2 =\n", 21),
    ],
)
def test_works_out(expression, value):
    result = evaluate(expression, Deadline(5))
    assert result == (pytest.approx(value, rel=1e-11) if "100000" in expression else value)
    assert type(result) is type(value)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("9**9**9", "too large"),
        ("4000000**4000000", "too large"),
        ("10**5000", "too large"),
        ("1e999999999", "too large"),
        ("factorial(10^9)", "too large"),
        ("comb(10^9, 10^8)", "too large"),
        ("round(1, 10^9)", "too large"),
        ("0.5^100000", "too small"),
        ("1/0", "divides by zero"),
        ("(-8)^0.5", "not a real number"),
        ("sqrt(-1)", "not defined"),
        ("sqrt(1, 2)", "wrong number"),
        ("1,000 + 5", "without commas"),
        ("sum(1,250, 2,500)", "without commas"),
        ("2 # 3", "not an arithmetic"),
        ("5%-3", "percentage or a remainder"),
        ("5!!", "not an arithmetic"),
        ("x + 1", "x is not known"),
        ("'a' * 9", "not an arithmetic"),
        ("(1).__class__", "not an arithmetic"),
        ("-" * 1999 + "1", "nested too deeply"),
    ],
)
def test_refuses_with_the_cause(expression, cause):
    with pytest.raises(CallError, match=cause):
        evaluate(expression, Deadline(5))


PIECES = [
    *"0129.e+-*/^%!(), \x00#",
    "99999",
    "pi",
    "sqrt(",
    "log(",
    "round(",
    "tan(",
    "comb(",
    "mean(",
    "% of",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_json_number_or_a_refusal(expression):
    try:
        value = evaluate(expression, Deadline(5))
    except CallError as error:
        assert error.code == "tool_error"
    else:
        assert jsontext.loads(jsontext.dumps(value)) == value
