"""SYCL as its users see it: accessors as arrays, no frames of the headers, and gdb-oneapi's variables."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import gdb
import gdb.xmethod

from . import commands, driver, stops
from .commands import say

SELECTOR = "ONEAPI_DEVICE_SELECTOR"
# The launcher makes the same test.
SERVED_TERM = re.compile(r"(?:opencl|\*):(?:\*|[gc]pu|[01])(?:,(?:\*|[gc]pu|[01]))*", re.IGNORECASE)
RUNTIME = re.compile(r"/lib(?:sycl|ur_|pi_|OpenCL)[^/]*$")
# The host's types have their namespaces in their names, so these match only a kernel's.
ACCESSOR = re.compile(r"(?:local_)?accessor<")
INDEX = re.compile(r"(id|range|item)<(\d)")


def _plain(ty: gdb.Type) -> gdb.Type:
    ty = ty.strip_typedefs()
    return (ty.target() if ty.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF) else ty).strip_typedefs().unqualified()


def _numbers(index: gdb.Value) -> list[int]:
    """Of an id, a range or an item."""
    array = (index["MImpl"]["MIndex"] if str(_plain(index.type).name).startswith("item") else index)["common_array"]
    return [int(array[axis]) for axis in range(array.type.range()[1] + 1)]


def _element(accessor: gdb.Value, index: list[int]) -> gdb.Value:
    """With fewer numbers than dimensions, it is a row or a plane. The pointer already includes the offset."""
    pointer, (_, *inner) = accessor["MData"], _numbers(accessor["impl"]["MemRange"])
    ty = pointer.type.strip_typedefs().target()
    for length in reversed(inner):
        ty = ty.array(length - 1)
    value = (pointer.cast(ty.pointer()) + index[0]).dereference()
    for number in index[1:]:
        value = value[number]
    return value


class Accessor:
    def __init__(self, value: gdb.Value) -> None:
        self.value, self.extent = value, _numbers(value["impl"]["AccessRange"])

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        *outer, width = self.extent
        for index in itertools.product(*map(range, outer)) if outer else ((column,) for column in range(width)):
            first = _element(self.value, [*index, 0][: len(self.extent)])
            name = "".join(f"[{number}]" for number in index)
            yield name, first.address.cast(first.type.array(width - 1).pointer()).dereference() if outer else first

    def display_hint(self) -> str | None:
        return "array" if len(self.extent) < 3 else None


class Index:
    def __init__(self, value: gdb.Value) -> None:
        self.numbers = _numbers(value)

    def to_string(self) -> str:
        return f"{{{', '.join(map(str, self.numbers))}}}"


def _look_up(value: gdb.Value) -> Accessor | Index | None:
    name = _plain(value.type).name or ""
    printer = Accessor if ACCESSOR.match(name) else Index if INDEX.match(name) else None
    try:
        return printer(value) if printer is not None and _is_in_sycl() else None
    except gdb.error:
        return None


class Subscript(gdb.xmethod.XMethodWorker):
    """gdb cannot call a kernel's `operator[]` for each work-item that a condition is tested on, so this stands in."""

    def __init__(self, argument: gdb.Type, act: Callable[[gdb.Value, gdb.Value], gdb.Value]) -> None:
        self.argument, self.act = argument, act

    def get_arg_types(self) -> gdb.Type:
        return self.argument

    def get_result_type(self, *arguments: gdb.Value) -> gdb.Type:
        return self(*arguments).type

    def __call__(self, *arguments: gdb.Value) -> gdb.Value:
        this, index = arguments
        return self.act(this.dereference(), index)


class Subscripts(gdb.xmethod.XMethodMatcher):
    def match(self, class_type: gdb.Type, method_name: str) -> list[Subscript]:
        name = _plain(class_type).name or ""
        if method_name != "operator[]" or not _is_in_sycl():
            return []
        number = gdb.selected_inferior().architecture().integer_type(64, True)
        if INDEX.match(name):
            return [Subscript(number, lambda index, axis: gdb.Value(_numbers(index)[int(axis)]))]
        if not ACCESSOR.match(name):
            return []
        by_index = [Subscript(ty, lambda this, index: _element(this, _numbers(index))) for ty in _index_types()]
        return [Subscript(number, lambda this, index: _element(this, [int(index)])), *by_index]


def _index_types() -> list[gdb.Type]:
    """Those of the ids and items that are in scope."""
    found: dict[str, gdb.Type] = {}
    block: gdb.Block | None = gdb.selected_frame().block()
    while block is not None and not block.is_static:
        types = (_plain(symbol.type) for symbol in block if symbol.type is not None)
        found.update((ty.name, ty) for ty in types if ty.name is not None and INDEX.match(ty.name))
        block = block.superblock
    return list(found.values())


def _is_in_sycl() -> bool:
    launch = driver.view()
    return launch is not None and bool(launch["is_sycl"])


def _is_users(frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    if source is None:
        return not RUNTIME.search(gdb.solib_name(frame.pc()) or "")
    return not stops.LIBRARY.search(source.fullname())


class Filter:
    """Leaves the frames of SYCL's headers and runtime out of a kernel's backtrace."""

    name, priority = "gridstep-sycl", 90
    is_allowed = True

    @property
    def enabled(self) -> bool:
        return self.is_allowed and _is_in_sycl()

    @enabled.setter
    def enabled(self, is_allowed: bool) -> None:
        self.is_allowed = is_allowed

    def filter(self, iterator: Iterator[Any]) -> Iterator[Any]:
        return (decorated for decorated in iterator if _is_users(decorated.inferior_frame()))


def _overrule_selector() -> None:
    """The runtime reads it before it loads the driver, which could then do nothing about it."""
    _, is_set, selector = gdb.execute(f"show environment {SELECTOR}", to_string=True).strip().partition(" = ")
    if is_set and not all(map(SERVED_TERM.fullmatch, selector.split(";"))):
        say(f"gridstep: {SELECTOR} is `{selector}`; SYCL kernels run on the virtual GPU in its place")
        gdb.execute(f"set environment {SELECTOR}=opencl:*")


def _skip_headers(event: gdb.NewObjFileEvent) -> None:
    if "/libsycl" in (event.new_objfile.filename or ""):
        gdb.events.new_objfile.disconnect(_skip_headers)
        gdb.execute(r"skip -rfunction ^(sycl|__spirv|std|__gnu_cxx)::|^__spirv_", to_string=True)
        # The runtime's own lambdas belong to no namespace.
        for depth in range(5):
            gdb.execute(f"skip -gfile include/sycl/{'*/' * depth}*", to_string=True)


def install() -> None:
    # The stubs demand `to_string`, which gdb does not.
    gdb.pretty_printers.append(_look_up)  # type: ignore[arg-type]
    gdb.xmethod.register_xmethod_matcher(None, Subscripts("gridstep-sycl"))
    gdb.frame_filters[Filter.name] = Filter()
    gdb.events.new_objfile.connect(_skip_headers)
    for command in ("run", "start", "starti"):
        commands.before(command, _overrule_selector)
