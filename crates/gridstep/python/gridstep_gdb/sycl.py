"""Runs a SYCL program on the virtual GPU, and keeps its headers and runtime out of steps and backtraces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator

from . import backtrace, commands, items, stock, stops
from .commands import say
from .driver import Message

SELECTOR = "ONEAPI_DEVICE_SELECTOR"
# The launcher makes the same test.
SERVED_TERM = re.compile(r"(?:opencl|\*):(?:\*|[gc]pu|[01])(?:,(?:\*|[gc]pu|[01]))*", re.IGNORECASE)
RUNTIME = re.compile(r"/lib(?:sycl|ur_|pi_|OpenCL)[^/]*$")


def is_users(frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    if source is None:
        return not RUNTIME.search(gdb.solib_name(frame.pc()) or "")
    return not stops.LIBRARY.search(source.fullname())


class Plain(FrameDecorator):
    """gdb's own decorator writes a C++ function's parameters twice."""

    def function(self) -> str | None:
        name: str | None = self.inferior_frame().name()
        return name


class Filter(backtrace.OccasionalFilter):
    """Leaves the frames of SYCL's headers and runtime out of a kernel's backtrace."""

    name, priority = "gridstep-sycl", 90

    def is_needed(self, launch: Message) -> bool:
        return bool(launch["is_sycl"])

    def filter(self, iterator: Iterator[Any]) -> Iterator[Any]:
        kept = (decorated for decorated in iterator if is_users(decorated.inferior_frame()))
        return (Plain(decorated) if type(decorated) is FrameDecorator else decorated for decorated in kept)


def _overrule_selector() -> None:
    """The runtime reads it before it loads the driver, which could then do nothing about it."""
    _, is_set, selector = commands.output_of(f"show environment {SELECTOR}").strip().partition(" = ")
    if is_set and not all(map(SERVED_TERM.fullmatch, selector.split(";"))):
        say(f"gridstep: {SELECTOR} is `{selector}`; SYCL kernels run on the virtual GPU in its place")
        gdb.execute(f"set environment {SELECTOR}=opencl:*")


def _uses_sycl(file: gdb.Objfile) -> bool:
    return stock.mentions(file, b"libsycl.so") if stock.is_executable(file) else "/libsycl" in (file.filename or "")


def _prepare(event: gdb.NewObjFileEvent) -> None:
    if not _uses_sycl(event.new_objfile):
        return
    gdb.events.new_objfile.disconnect(_prepare)
    gdb.execute(r"skip -rfunction ^(sycl|__spirv|std|__gnu_cxx)::|^__spirv_", to_string=True)
    # The lambdas in its headers belong to no namespace.
    for depth in range(5):
        gdb.execute(f"skip -gfile include/sycl/{'*/' * depth}*", to_string=True)
    # They would spoil `item.get_global_id(0)`.
    for name in items.QUERIES:
        gdb.execute(f"macro undef get_{name}")


def install() -> None:
    gdb.frame_filters[Filter.name] = Filter()
    gdb.events.new_objfile.connect(_prepare)
    for command in ("run", "start", "starti"):
        commands.before(command, _overrule_selector)
