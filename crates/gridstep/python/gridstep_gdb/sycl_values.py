"""SYCL's values as its users see them: accessors as arrays, ids as numbers, and the methods of both."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator

import gdb
import gdb.xmethod

from . import driver, focus, stock
from .printers import Text

# The host's types have their namespaces in their names, so these match only a kernel's.
ACCESSOR = re.compile(r"(?:local_)?accessor<")
INDEX = re.compile(r"(id|range|item)<(\d)")
ND_ITEM = "nd_item<"
# Its methods, each with the query that answers it.
ND_QUERIES = {
    "get_global_id": "global_id",
    "get_local_id": "local_id",
    "get_group": "group_id",
    "get_global_range": "global_size",
    "get_local_range": "local_size",
    "get_group_range": "num_groups",
}


def _plain(ty: gdb.Type) -> gdb.Type:
    ty = ty.strip_typedefs()
    return (
        (ty.target() if ty.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF) else ty).strip_typedefs().unqualified()
    )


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
        # A local accessor leaves the first of these at 0.
        extent = "MemRange" if str(_plain(value.type).name).startswith("local") else "AccessRange"
        self.value, self.extent = value, _numbers(value["impl"][extent])

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        *outer, width = self.extent
        for index in itertools.product(*map(range, outer)) if outer else ((column,) for column in range(width)):
            value = _element(self.value, list(index))
            # A row of the buffer may be longer than that of the accessor.
            if outer and value.address is not None:
                value = value.address.cast(value.type.target().array(width - 1).pointer()).dereference()
            yield "".join(f"[{number}]" for number in index), value

    def display_hint(self) -> str | None:
        return "array" if len(self.extent) < 3 else None


def _listed(numbers: list[int]) -> str:
    return f"{{{', '.join(map(str, numbers))}}}"


def _ask(query: str) -> list[int]:
    """In SYCL's order of dimensions."""
    launch = driver.in_kernel()[1]
    return list(reversed(launch["queries"][query][: launch["dimensions"]]))


def _look_up(value: gdb.Value) -> Accessor | Text | None:
    name = _plain(value.type).name or ""
    try:
        if ACCESSOR.match(name) and _is_in_sycl():
            return Accessor(value)
        return Text(_listed(_numbers(value))) if INDEX.match(name) and _is_in_sycl() else None
    except gdb.error:
        return None


def _look_up_nd_item(value: gdb.Value) -> Text | None:
    """It has no members, and would show as undefined."""
    if not (_plain(value.type).name or "").startswith(ND_ITEM) or not driver.is_in_kernel():
        return None
    return Text(f"{{{', '.join(f'{query} = {_listed(_ask(query))}' for query in focus.ID_VARIABLES)}}}")


class Method(gdb.xmethod.XMethodWorker):
    """A module has only the methods that its kernels use, and gdb can call none in a condition. So this stands in."""

    def __init__(self, arguments: list[gdb.Type], act: Callable[..., gdb.Value | int]) -> None:
        self.arguments, self.act = arguments, act

    def get_arg_types(self) -> list[gdb.Type]:
        return self.arguments

    def get_result_type(self, *arguments: gdb.Value) -> gdb.Type:
        return self(*arguments).type

    def __call__(self, *arguments: gdb.Value) -> gdb.Value:
        result = self.act(arguments[0].dereference(), *arguments[1:])
        return gdb.Value(result).cast(stock.size_type()) if isinstance(result, int) else result


def _along(numbers: list[int], axis: gdb.Value) -> int:
    if int(axis) not in range(len(numbers)):
        raise gdb.GdbError(f"There is no dimension {axis}: the last is {len(numbers) - 1}.")
    return numbers[int(axis)]


class Methods(gdb.xmethod.XMethodMatcher):
    def match(self, class_type: gdb.Type, method_name: str) -> list[Method]:
        if not _is_in_sycl():
            return []
        name, number = _plain(class_type).name or "", gdb.selected_inferior().architecture().integer_type(64, True)
        if name.startswith(ND_ITEM) and method_name in ND_QUERIES:
            return [Method([number], lambda _, axis: _along(_ask(ND_QUERIES[method_name]), axis))]
        if INDEX.match(name) and method_name in ("operator[]", "get", "get_id"):
            return [Method([number], lambda index, axis: _along(_numbers(index), axis))]
        if ACCESSOR.match(name) and method_name == "size":
            return [Method([], lambda this: math.prod(Accessor(this).extent))]
        if ACCESSOR.match(name) and method_name == "operator[]":
            by_index = [Method([ty], lambda this, index: _element(this, _numbers(index))) for ty in _index_types()]
            return [Method([number], lambda this, index: _element(this, [int(index)])), *by_index]
        return []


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


def install() -> None:
    # The stubs demand `to_string`, which gdb does not.
    gdb.pretty_printers.append(_look_up)  # type: ignore[arg-type]
    gdb.pretty_printers.insert(0, _look_up_nd_item)
    gdb.xmethod.register_xmethod_matcher(None, Methods("gridstep-sycl"))
