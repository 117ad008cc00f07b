"""Works around two traps in gdb's expressions.

Its OpenCL mode, which swizzles need, gives the opposite of `a && b`. And it reads a breakpoint's condition in the
language that was current when the breakpoint was made, which for a pending one is the host's.
"""

from __future__ import annotations

import json
import re

import gdb

from . import commands, stock
from .commands import say

TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|&&|\|\||[=!]=|(?:<<|>>|[-+*/%&|^])=|[<>]=|.""", re.DOTALL)
WEAKER_THAN_AND = re.compile(r"\|\||[?:,]|(?:<<|>>|[-+*/%&|^])?=")
# Its options or its format.
PRINT_PREFIX = re.compile(r"(?:-.*?\s--\s)?\s*(?:/\w+)?")
NEEDS_WRAPPER = re.compile(r"&&|\.\s*[A-Za-z]|\$(?:global|local|group)_id|\$_workitem_|\$_thread_workgroup")
WRAPPED = re.compile(r'\$_in_kernel\((".*")\)')
# A line of `show commands` that evaluates `&&` wrongly.
UNCORRECTED = re.compile(r"\s*\d+\s+(?:disp|out|call|printf|dprintf|set|x)\w*\b.*&&")

_last_warned = ""


def _is_opencl() -> bool:
    return bool(gdb.current_language() == "opencl")  # type: ignore[attr-defined]


def without_and(text: str) -> str:
    """Spells `a && b` with `||` and `!`."""
    # For each open bracket: the text that is done, and the operands of the `&&` under way.
    levels: list[tuple[str, list[str]]] = [("", [""])]

    def finish() -> str:
        done, operands = levels.pop()
        return done + (operands[0] if len(operands) == 1 else f"!({' || '.join(f'!({one})' for one in operands)})")

    for token in TOKEN.findall(text):
        if token in "([{":
            levels.append((token, [""]))
        elif token in ")]}" and len(levels) > 1:
            inner = finish()
            levels[-1][1][-1] += inner + token
        elif token == "&&":
            levels[-1][1].append("")
        elif WEAKER_THAN_AND.fullmatch(token):
            levels.append((finish() + token, [""]))
        else:
            levels[-1][1][-1] += token
    return finish() if len(levels) == 1 else text


def corrected(text: str) -> str:
    return without_and(text) if "&&" in text and _is_opencl() else text


def evaluate(text: str) -> gdb.Value:
    return gdb.parse_and_eval(corrected(text))


def is_true(condition: str) -> bool:
    """Of a vector, the first component counts."""
    value = evaluate(condition)
    return bool(value[0] if value.type.strip_typedefs().code == gdb.TYPE_CODE_ARRAY else value)


class InKernel(gdb.Function):
    """Tests the condition of a breakpoint in a kernel, given as a string."""

    def invoke(self, *arguments: gdb.Value) -> bool:
        with stock.language_of_frame():
            return is_true(arguments[0].string())


class SelfTesting(gdb.Breakpoint):
    """A breakpoint that tests its condition itself, so that gdb never reads that in the wrong place."""

    test: str | None = None

    def stops_backwards(self) -> bool:
        """Asked in place of `stop` when the launch goes backwards."""
        raise NotImplementedError


def condition_of(point: gdb.Breakpoint) -> str | None:
    """As the user wrote it."""
    if isinstance(point, SelfTesting):
        return point.test
    wrapped = WRAPPED.fullmatch(point.condition or "")
    return json.loads(wrapped[1]) if wrapped else point.condition


def wrap_condition(point: gdb.Breakpoint) -> None:
    condition = point.condition
    if condition is not None and NEEDS_WRAPPER.search(condition) and not WRAPPED.fullmatch(condition):
        point.condition = f"$_in_kernel({json.dumps(condition, ensure_ascii=False)})"


def _print(argument: str) -> None:
    prefix = PRINT_PREFIX.match(argument)
    start, count = prefix.end() if prefix else 0, gdb.history_count()
    gdb.execute(f"call {argument[:start]}{corrected(argument[start:])}")
    # That is all that `call` does differently.
    if gdb.history_count() == count:
        say(f"${gdb.add_history(gdb.parse_and_eval('$_gridstep_void'))} = void")


def _warn_of_and() -> None:
    """gdb has no way to pass on the other commands that take expressions."""
    global _last_warned
    typed = commands.output_of("show commands").splitlines()[-1:] if _is_opencl() else []
    if typed and typed[0] != _last_warned and UNCORRECTED.match(typed[0]):
        _last_warned = typed[0]
        say("warning: gdb gets && wrong in this command. Put `with language c --` before it, or use & instead.")


def install() -> None:
    InKernel("_in_kernel")
    _print.__doc__ = commands.output_of("help print").split("\n", 1)[1]
    commands.define("print", _print, repeats=True)
    gdb.events.before_prompt.connect(lambda *_: _warn_of_and())
