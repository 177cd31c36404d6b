from hive.common.jsontext import JSONObject
from tools.builtins.base import Builtin
from tools.kinds.base import Call


def run(call: Call) -> JSONObject:
    from tools.builtins.arithmetic import evaluate

    return {"value": evaluate(call.arguments["expression"], call.deadline)}


BUILTIN = Builtin(
    name="calculator",
    display_name="Calculator",
    description=(
        "Works out an arithmetic expression. Integers are exact at any size up to 4,000 digits; other "
        "results have 15 significant digits. Operators: + - * / // mod, ^ or ** for powers, ! for "
        "factorials, and percentages (15% of 200, 200 + 15%). Constants: pi, e, tau. Functions: abs, round, "
        "floor, ceil, trunc, min, max, sum, mean, median, sqrt, cbrt, pow, exp, ln, log (natural, or "
        "log(x, base)), log2, log10, factorial, comb, perm, gcd, lcm, hypot, degrees, radians, and, in "
        "radians, sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh."
    ),
    parameters={
        "expression": {
            "type": "string",
            "description": "Such as (1200 * 1.07^5) / 12. Leave out thousands separators and units.",
            "minLength": 1,
            "maxLength": 2000,
        }
    },
    required=["expression"],
    run=run,
)
