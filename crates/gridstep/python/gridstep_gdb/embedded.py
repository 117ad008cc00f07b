"""Recognises kernels that are written inside a host's source, before the program has built them."""

from __future__ import annotations

import re
from pathlib import Path

KERNEL = re.compile(r"\b(?:__)?kernel\b[^;{]*\bvoid\b")
# It starts with a string, or is continued on the next.
LITERAL_LINE = re.compile(r'\s*".*|.*\\\s*')


def _is_in_literals(lines: list[str], index: int) -> bool:
    """Whether a line is in a run of string literals that looks like code."""
    if not LITERAL_LINE.fullmatch(lines[index]):
        return False
    first = last = index
    while first > 0 and LITERAL_LINE.fullmatch(lines[first - 1]):
        first -= 1
    while last + 1 < len(lines) and LITERAL_LINE.fullmatch(lines[last + 1]):
        last += 1
    run = "".join(lines[max(first - 1, 0) : last + 2])
    return "{" in run and ";" in run


def _is_in_brackets_with_kernel(text: str, offset: int) -> bool:
    """Raw strings and the arguments of macros both stand in round brackets."""
    opened: list[int] = []
    for bracket in re.finditer(r"[()]", text):
        if bracket[0] == "(":
            opened.append(bracket.start())
        elif opened:
            start = opened.pop()
            if start < offset < bracket.start() and KERNEL.search(text, start, bracket.end()):
                return True
    return False


def is_kernel_line(path: str, line: int) -> bool:
    try:
        text = Path(path).read_text(errors="replace")
    except OSError:
        return False
    lines = text.split("\n")
    if line > len(lines) or not KERNEL.search(text):
        return False
    offset = sum(len(earlier) + 1 for earlier in lines[: line - 1])
    return _is_in_literals(lines, line - 1) or _is_in_brackets_with_kernel(text, offset)
