"""The calculator's language. Numbers are exact fractions for as long as they can be, so 0.1 + 0.2 is 0.3."""

import ast
import math
import operator
import re
import statistics
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

from tools.deadlines import Deadline
from tools.errors import CallError

Number: TypeAlias = Fraction | float

MAX_DIGITS = 4000  # Python's JSON refuses integers of more than 4,300.
MAX_BITS = int(MAX_DIGITS * math.log2(10))
SYMBOLS = str.maketrans({"^": "**", "×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "π": "pi"})
# `!` and `%` become attributes, which Python's parser binds as tightly as mathematics binds these.
SPELLINGS = [
    (r"\bmath\.(?=[a-z])", ""),
    (r"(?<![\w.])0+(?=\d)", ""),
    (r"%\s*of\b", " .percent *"),
    (r"%(?!\s*(?:[\w.(]|[-+][\w.(]))", " .percent"),
    (r"\bmod\b(?!\s*\([^()]*,)", "%"),
    (r"!(?![!=])", " .factorial"),
]
NOT_ARITHMETIC = "It is not an arithmetic expression. Write * for each product, and no units."
NO_COMMAS = (
    "Write numbers without commas, decimals with a point, and a space between values: max(1234.5, 200)."
)


def evaluate(expression: str, deadline: Deadline) -> int | float:
    text = " ".join(expression.lower().translate(SYMBOLS).split()).strip("= ")
    if re.search(r"[\w)]%[-+][\d.(]", text):
        raise _refusal("% before a sign could be a percentage or a remainder. Write 5% - 3, or 5 mod -3.")
    if "#" in text:
        raise _refusal(NOT_ARITHMETIC)
    # max(100,200) has two values, but sum(1,250, 2,500) and max(1,000) have thousands separators.
    if re.search(r"\d,0\d\d\b", text) or (re.search(r"\d,\d{3}\b", text) and ", " in text):
        raise _refusal(NO_COMMAS)
    for pattern, replacement in SPELLINGS:
        text = re.sub(pattern, replacement, text)
    try:
        value = _Evaluator(text, deadline).value(ast.parse(text, mode="eval").body)
        if isinstance(value, Fraction) and value.denominator == 1:
            return int(value)
        rounded = float(f"{float(value):.15g}")
    except SyntaxError:
        raise _refusal(NOT_ARITHMETIC) from None
    except (RecursionError, MemoryError):
        raise _refusal("It is nested too deeply. Work it out in parts.") from None
    except ZeroDivisionError:
        raise _refusal("It divides by zero.", "division by zero") from None
    except OverflowError:
        raise _out_of_range() from None
    if (value and not rounded) or math.isinf(rounded):
        raise _out_of_range()
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def _refusal(why: str, reason: str = "bad expression") -> CallError:
    return CallError("tool_error", f"The expression cannot be worked out. {why}", reason=reason)


def _out_of_range() -> CallError:
    limits = f"Integers may have {MAX_DIGITS:,} digits, and other numbers lie between 1e-308 and 1e308."
    return _refusal(f"A number in it is too large or too small. {limits}", "number out of range")


def _bounded(value: Any) -> Number:
    if isinstance(value, complex):
        raise _refusal("The result is not a real number.")
    if isinstance(value, float):
        if not math.isfinite(value):
            raise _out_of_range()
        return value
    exact = Fraction(value)
    if exact.denominator.bit_length() > MAX_BITS and float(exact):
        return float(exact)
    if _bits(exact) > MAX_BITS:
        raise _out_of_range()
    return exact


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _stepwise(function: Callable[..., Any]) -> Callable[..., Any]:
    """It gets only a float's sure digits, or floor(log(1000, 10)) would be the floor of 2.9999999999999996."""
    return lambda *values: function(*(Fraction(f"{v:.15g}") if isinstance(v, float) else v for v in values))


def _whole(value: Number) -> int:
    if value != int(value):
        raise ValueError
    return int(value)


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and exponent == (times := int(exponent)):
        if (_bits(base) - 1) * abs(times) <= MAX_BITS:
            return base**times
        if base.denominator == 1:
            raise _out_of_range()
    result = float(base) ** float(exponent)
    if base and not result:
        raise _out_of_range()
    return result


def _sqrt(value: Number) -> Number:
    if isinstance(value, Fraction):
        root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
        if root * root == value:
            return root
    return math.sqrt(value)


def _perm(total: Number, taken: Number | None = None) -> int:
    n, k = _whole(total), _whole(total if taken is None else taken)
    if 0 <= k <= n and k * (n.bit_length() - 3) > MAX_BITS:  # The result is at least (n/e)^k.
        raise _out_of_range()
    return math.perm(n, k)


def _comb(total: Number, taken: Number) -> int:
    n, k = _whole(total), _whole(taken)
    fewer = min(k, n - k)
    if fewer > 0 and fewer * ((n // fewer).bit_length() - 1) > MAX_BITS:  # It is at least (n/k)^k.
        raise _out_of_range()
    return math.comb(n, k)


def _round(value: Number, places: Number = 0) -> Fraction:
    """Halves go away from zero, as at school and in spreadsheets."""
    scale = Fraction(_power(Fraction(10), _whole(places)))
    return math.floor(abs(Fraction(value)) * scale + Fraction(1, 2)) / (-scale if value < 0 else scale)


def _log(function: Callable[[float], float]) -> Callable[[Number], float]:
    # Python takes the logarithm of an integer of any size, but of a fraction only by way of a float.
    return lambda value: function(int(value) if value == int(value) else float(value))


def _sine(function: Callable[[float], float]) -> Callable[[Number], float]:
    """pi is not exact, which would leave sin(pi) at 1e-16."""
    return lambda angle: 0.0 if abs(result := function(float(angle))) < 1e-15 < math.fabs(angle) else result


_sin, _cos, _ln = _sine(math.sin), _sine(math.cos), _log(math.log)
_FROM_MATH = "cbrt exp hypot degrees radians asin acos atan atan2 sinh cosh tanh"
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "abs": abs,
    **{name: _stepwise(getattr(math, name)) for name in ("floor", "ceil", "trunc")},
    "round": _stepwise(_round),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values),
    "mean": lambda *values: sum(values) / len(values),
    "median": lambda *values: statistics.median(values),
    "sqrt": _sqrt,
    "pow": _power,
    "mod": _stepwise(operator.mod),
    "ln": _ln,
    "log": lambda value, base=math.e: _ln(value) / _ln(base),
    "log2": _log(math.log2),
    "log10": _log(math.log10),
    "factorial": lambda value: _perm(value),
    "perm": _perm,
    "comb": _comb,
    "gcd": lambda *values: math.gcd(*map(_whole, values)),
    "lcm": lambda *values: math.lcm(*map(_whole, values)),
    "sin": _sin,
    "cos": _cos,
    "tan": lambda angle: _sin(angle) / _cos(angle),
}
CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: _stepwise(operator.floordiv),
    ast.Mod: _stepwise(operator.mod),
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class _Evaluator:
    def __init__(self, text: str, deadline: Deadline) -> None:
        self.source = text.encode()  # The parser's offsets count bytes.
        self.deadline = deadline

    def value(self, node: ast.expr) -> Number:
        self.deadline.check()
        return _bounded(self._compute(node))

    def _compute(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int(integer)):
                return integer
            case ast.Constant(value=float()):
                digits, _, exponent = self.source[node.col_offset : node.end_col_offset].partition(b"e")
                return Fraction(digits.decode()) * _power(Fraction(10), int(exponent or 0))
            case ast.Name(id=name) if name in CONSTANTS:
                return CONSTANTS[name]
            case ast.Attribute(value=operand, attr="percent"):
                return self.value(operand) / 100
            case ast.Attribute(value=operand, attr="factorial"):
                return self._call("factorial", [operand])
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, ast.Attribute(attr="percent") as share) if (
                not _is_percentage(left)
            ):
                whole = self.value(left)  # 200 + 15% adds 15% of 200, as on a desk calculator.
                return OPERATORS[type(op)](whole, whole * self.value(share))
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return OPERATORS[type(op)](self.value(left), self.value(right))
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                return OPERATORS[type(op)](self.value(operand))
            case ast.Call(ast.Name(id=name), arguments, []) if name in FUNCTIONS:
                return self._call(name, arguments)
            case ast.Name(id=name) | ast.Call(func=ast.Name(id=name), keywords=[]):
                known = ", ".join(sorted([*CONSTANTS, *(f"{function}()" for function in FUNCTIONS)]))
                raise _refusal(f"{name} is not known. These are: {known}.", "unknown name")
            case ast.Tuple():
                raise _refusal(NO_COMMAS)
        raise SyntaxError

    def _call(self, name: str, arguments: list[ast.expr]) -> Any:
        if len(arguments) == 1 and isinstance(arguments[0], ast.List):
            arguments = arguments[0].elts
        values = [self.value(argument) for argument in arguments]
        try:
            return FUNCTIONS[name](*values)
        except TypeError:
            raise _refusal(f"{name}() was given the wrong number of values.") from None
        except ValueError:
            raise _refusal(f"{name}() is not defined for those values.") from None


def _is_percentage(node: ast.expr) -> bool:
    match node:
        case ast.UnaryOp(operand=inner) | ast.BinOp(left=inner, op=ast.Add() | ast.Sub()):
            return _is_percentage(inner)
    return isinstance(node, ast.Attribute) and node.attr == "percent"
