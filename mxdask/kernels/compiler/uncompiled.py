"""Kernels as plain Python, for ``NUMBA_DISABLE_JIT=1``.

Python's integers never wrap, and NumPy's wrap at their own width. numba widens all to 64 bits and
wraps there. So each operator in a kernel is replaced by a call that does as numba does. Files,
lines and variables stay as they are, for debuggers and tracebacks.
"""

import ast
import builtins
import inspect
import operator
from collections.abc import Callable
from functools import cache, reduce, wraps
from types import CodeType, FunctionType
from typing import Any

import numpy as np

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
_BOOLEAN = bool, np.bool_
_WHOLE = int, np.integer, np.bool_


def unsigned(number: Any) -> Any:
    return np.uint64(int(number) % 2**64)


def signed(number: Any) -> Any:
    return np.int64((int(number) + 2**63) % 2**64 - 2**63)


def _operate(name: str, left: Any, right: Any, in_place: bool = False) -> Any:
    if in_place and isinstance(left, np.ndarray):
        return getattr(operator, f"__i{name}__")(left, right)
    operation = getattr(operator, f"__{name}__")
    if not (isinstance(left, _WHOLE) and isinstance(right, _WHOLE)) or name == "truediv":
        # NumPy's floats, as Python's would raise on a division by 0.
        return operation(np.float64(left) if type(left) in (int, float) else left, right)
    if name in ("and", "or", "xor") and isinstance(left, _BOOLEAN) and isinstance(right, _BOOLEAN):
        return operation(left, right)
    is_unsigned = isinstance(left, np.unsignedinteger) and (
        name.endswith("shift") or isinstance(right, np.unsignedinteger)
    )
    return (unsigned if is_unsigned else signed)(operation(int(left), int(right)))


def _extreme(name: str, *values: Any) -> Any:
    """``min`` or ``max``, which SIMD vectors take lane by lane."""
    if len(values) > 1 and isinstance(values[0], np.ndarray):
        return reduce(np.minimum if name == "min" else np.maximum, values)
    return getattr(builtins, name)(*values)


def _call(helper: Callable[..., Any], name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(
        ast.Name(f"_{helper.__name__}_", ast.Load()), [ast.Constant(name), *arguments], []
    )


class _Rewriter(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        call = _call(_operate, _OPERATORS[type(node.op)], node.left, node.right)
        return ast.copy_location(call, node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        before = type(node.target)(**{**vars(node.target), "ctx": ast.Load()})
        call = _call(_operate, _OPERATORS[type(node.op)], before, node.value, ast.Constant(True))
        return ast.copy_location(ast.Assign([node.target], call), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("min", "max"):
            return ast.copy_location(_call(_extreme, node.func.id, *node.args), node)
        return node


@cache
def _rewritten(function: FunctionType) -> FunctionType:
    lines, first = inspect.getsourcelines(function)
    tree = _Rewriter().visit(ast.parse("\n" * (first - 1) + "".join(lines)))
    module = compile(ast.fix_missing_locations(tree), function.__code__.co_filename, "exec")
    (code,) = (
        c for c in module.co_consts if isinstance(c, CodeType) and c.co_name == function.__name__
    )
    function.__globals__.update({f"_{each.__name__}_": each for each in (_operate, _extreme)})
    return FunctionType(code, function.__globals__, argdefs=function.__defaults__)


def with_machine_arithmetic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A module's function, with numba's integers and with its silence about NaN and infinity."""

    @wraps(function)
    def run(*arguments: Any, **named: Any) -> Any:
        with np.errstate(all="ignore"):
            return _rewritten(function)(*arguments, **named)

    return run
