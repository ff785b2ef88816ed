"""The harmless tools of the demo harness: a calculator and a clock."""

import ast
import math
import operator
import re
from collections.abc import Callable
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from eca.tools.context import ToolContext, ToolError
from eca.tools.registry import Effect, tool

MAX_EXPRESSION_CHARS = 200
MAX_DIGITS = 100
_SIGNS = str.maketrans({"\N{MULTIPLICATION SIGN}": "*", "÷": "/", "\N{MINUS SIGN}": "-", "^": "**"})
_OPERATIONS: dict[type[ast.AST] | str, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    "sqrt": math.sqrt,
    "abs": abs,
}


@tool(Effect.READ)
def calculator(context: ToolContext, expression: str) -> str:
    """Work out arithmetic: numbers, + - * / // % **, brackets, sqrt and abs."""
    if len(expression) > MAX_EXPRESSION_CHARS:
        raise ToolError(f"An expression may have {MAX_EXPRESSION_CHARS} characters. Work it out in parts.")
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)", "", expression.translate(_SIGNS)).strip()
    try:
        value = _evaluate(ast.parse(re.sub(r"(?<![\w.])0+(?=\d)", "", plain), mode="eval").body)
    except ZeroDivisionError:
        raise ToolError("That divides by zero.") from None
    except OverflowError:
        raise ToolError(f"A number in that has over {MAX_DIGITS} digits. Use smaller ones.") from None
    except (SyntaxError, ValueError, KeyError):
        raise ToolError("That is not arithmetic on real numbers. Use + - * / // % **, brackets, sqrt, abs.") from None
    return f"{expression.strip()} = {value if isinstance(value, int) else format(value + 0.0, '.15g')}"


@tool(Effect.READ)
def local_time(
    context: ToolContext, timezone: Annotated[str, "Such as Asia/Tokyo; default this machine's"] = ""
) -> str:
    """Tell the date and time."""
    wanted = "_".join(timezone.lower().split())
    zone = min((name for name in available_timezones() if f"/{name.lower()}".endswith(f"/{wanted}")), default=None)
    if wanted and not zone:
        raise ToolError(f"No time zone is called {timezone!r}. Name one such as Asia/Tokyo, or a large city nearby.")
    now = datetime.now().astimezone(ZoneInfo(zone) if zone else None)
    return f"It is {now:%H:%M on %A %Y-%m-%d} ({zone or now.tzname()})."


def _evaluate(node: ast.expr) -> float:
    """Evaluate an arithmetic syntax tree. Raises ValueError or KeyError if the tree holds anything else."""
    value: float
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            pass
        case ast.UnaryOp(sign, operand):
            value = _OPERATIONS[type(sign)](_evaluate(operand))
        case ast.Call(ast.Name(name), [operand], []):
            value = _OPERATIONS[name](_evaluate(operand))
        case ast.BinOp(left, sign, right):
            operands = _evaluate(left), _evaluate(right)
            if isinstance(sign, ast.Pow) and operands[0]:
                math.pow(*operands)  # raises OverflowError at once; an integer power could run for minutes
            value = _OPERATIONS[type(sign)](*operands)
        case _:
            raise ValueError
    if abs(value) >= 10**MAX_DIGITS:
        raise OverflowError
    return value
