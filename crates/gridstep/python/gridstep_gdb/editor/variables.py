"""Scopes, variables and expressions."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import gdb

from .. import driver, expressions, focus, stock
from ..driver import Message
from . import breakpoints, channel, memory, threads, values
from .threads import Handles, Place
from .values import Named

# For a client that asks for all children at once, the rest come under a further child.
LONGEST_PAGE = 1000
# In one reply, even if the client asks for more.
MOST_CHILDREN = 10_000
# The assignments among the tokens of an expression.
ASSIGNMENT = re.compile(r"(?:<<|>>|[-+*/%&|^])?=")


class Container(NamedTuple):
    place: Place
    # Gives the children from some index on. The frame has been selected.
    children: Callable[[int], Iterable[Named]]
    is_indexed: bool = False


containers: Handles[Container] = Handles("variable")


def _in_blocks(frame: gdb.Frame, blocks: Iterable[gdb.Block]) -> list[Named]:
    """Takes the outermost block first. An inner variable hides an outer one."""
    found: dict[str, Named] = {}
    for block in blocks:
        for symbol in sorted(
            block, key=lambda symbol: (not symbol.is_argument, 0 if symbol.is_argument else symbol.line)
        ):
            if symbol.is_variable or symbol.is_argument:
                with contextlib.suppress(gdb.error):
                    found[symbol.name] = Named(symbol.name, symbol.value(frame), symbol.name)
    return list(found.values())


def _block(frame: gdb.Frame) -> gdb.Block | None:
    try:
        return frame.block()
    except RuntimeError:
        return None


def _locals() -> list[Named]:
    frame, blocks = gdb.selected_frame(), []
    block = _block(frame)
    while block is not None:
        blocks.append(block)
        block = block.superblock if block.function is None else None
    found = _in_blocks(frame, reversed(blocks))
    this = next((named for named in found if named.name == "this"), None)
    if this is None or "operator()" not in (frame.name() or ""):
        return found
    # What a lambda has captured reads like its own variables. gcc puts underscores before their names.
    own = {named.name for named in found}
    members = values.children(this.value.dereference(), "*this", 0)
    captures = (named._replace(name=named.name.removeprefix("__")) for named in members)
    return [*found, *(named for named in captures if named.name not in own)]


def _globals() -> list[Named]:
    frame = gdb.selected_frame()
    block = frame.block()
    return _in_blocks(frame, filter(None, [block.global_block, block.static_block]))


def _ids() -> Iterator[Named]:
    launch = driver.in_kernel()[1]
    number = stock.size_type()
    if launch["is_cuda"]:
        yield from (
            Named(name, gdb.parse_and_eval(name), name) for name in ("threadIdx", "blockIdx", "blockDim", "gridDim")
        )
        return
    for name in (*focus.ID_VARIABLES, "global_size", "local_size", "num_groups"):
        axes = launch["queries"][name][: launch["dimensions"]][:: -1 if launch["is_sycl"] else 1]
        data = b"".join(axis.to_bytes(8, "little") for axis in axes)
        if len(axes) == 1:
            yield Named(name, gdb.Value(data, number), None if launch["is_sycl"] else f"get_{name}(0)")
        else:
            yield Named(name, gdb.Value(data, number.array(len(axes) - 1)), None)


@channel.request
def scopes(frame_id: int) -> Message:
    place = threads.frames[frame_id]

    def scope(name: str, listing: Callable[[], Iterable[Named]], **more: object) -> Message:
        container = Container(place, lambda start: itertools.islice(listing(), start, None))
        return {"name": name, "variablesReference": containers.add(container), "expensive": False, **more}

    frame = None if place.level is None else threads.select(place)
    if frame is None or _block(frame) is None:
        return {"scopes": []}
    found = [scope("Locals", _locals, presentationHint="locals")]
    if driver.is_in_kernel() and driver.is_kernel_code(frame.find_sal()):
        found.append(scope("Thread" if driver.in_kernel()[1]["is_cuda"] else "Work-item", _ids))
    return {"scopes": [*found, scope("Globals", _globals, expensive=True)]}


def _is_hex(format: Message | None) -> bool:
    return bool(format and format["hex"])


def describe(place: Place, named: Named, format: Message | None, key: str = "value") -> Message:
    """`key` is that of the text, which differs between replies."""
    described = {
        key: values.summary(named.value, _is_hex(format)),
        "type": str(named.value.type),
        "variablesReference": 0,
    }
    with contextlib.suppress(gdb.error):
        value = values.referent(named.value)
        count, address = values.element_count(value), values.address_of(value)
        if values.has_children(value):
            container = Container(
                place, lambda start: values.children(values.afresh(value), named.expression, start), bool(count)
            )
            described["variablesReference"] = containers.add(container)
            if count:
                described["indexedVariables"] = count
        if address is not None and not named.is_bit_field:
            described["memoryReference"] = memory.reference(address, place)
    return described


@channel.request
def variables(variables_reference: int, filter: str | None, start: int, count: int, format: Message | None) -> Message:
    container = containers[variables_reference]
    if filter == ("named" if container.is_indexed else "indexed"):
        return {"variables": []}
    threads.select(container.place)
    length = min(count or LONGEST_PAGE, MOST_CHILDREN)
    page, rows = list(itertools.islice(container.children(start), length + 1)), []
    for named in page[:length]:
        rows.append({"name": named.name, **describe(container.place, named, format)})
        if named.expression:
            rows[-1]["evaluateName"] = named.expression
    if len(page) > length and length != count:
        rest = Container(container.place, lambda further: container.children(start + length + further))
        rows.append({"name": "…", "value": "", "variablesReference": containers.add(rest)})
    return {"variables": rows}


def child(variables_reference: int, name: str) -> tuple[Place, Named]:
    """Leaves its frame selected."""
    container = containers[variables_reference]
    threads.select(container.place)
    index = re.fullmatch(r"\[(\d{1,18})\]", name) if container.is_indexed else None
    candidates = itertools.islice(container.children(int(index[1]) if index else 0), MOST_CHILDREN)
    named = next((named for named in candidates if named.name == name), None)
    if named is None:
        raise gdb.GdbError(f"There is no variable `{name}` here.")
    return container.place, named


def may_assign(expression: str) -> bool:
    tokens = expressions.TOKEN.findall(expression)
    return any(map(ASSIGNMENT.fullmatch, tokens)) or any(a == b and a in "+-" for a, b in zip(tokens, tokens[1:]))


def select_to_change(place: Place) -> None:
    """What is written during a glance would be lost."""
    threads.take_up(place.thread_id)
    threads.select_level(place.level)


def value_of(expression: str) -> gdb.Value:
    # A call lets all threads run, and the launch would go on.
    alone = gdb.with_parameter("scheduler-locking", "on") if threads.is_beside_launch() else contextlib.nullcontext()
    with breakpoints.passed_over(), alone:
        return expressions.evaluate(expression)


def evaluate_at(place: Place, expression: str, format: Message | None, key: str = "result") -> Message:
    if may_assign(expression):
        select_to_change(place)
    else:
        threads.select(place)
    value = value_of(expression)
    if value.type.strip_typedefs().code not in (*values.RECORDS, gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_FUNC):
        value.fetch_lazy()
    return describe(place, Named(expression, value, None if may_assign(expression) else expression), format, key)


def _assign(place: Place, target: str, value: str, format: Message | None) -> Message:
    select_to_change(place)
    value_of(f"({target}) = {value}")
    result = value_of(target)
    return describe(place, Named(target, result, None), format)


@channel.request
def set_variable(variables_reference: int, name: str, value: str, format: Message | None) -> Message:
    place, named = child(variables_reference, name)
    if named.value.address is not None and not named.is_bit_field:
        gdb.set_convenience_variable("_gridstep_target", values.referent(named.value).address)
        return _assign(place, "*$_gridstep_target", value, format)
    if named.expression is None:
        raise gdb.GdbError(f"`{name}` cannot be changed.")
    return _assign(place, named.expression, value, format)


@channel.request
def set_expression(expression: str, value: str, frame_id: int | None, format: Message | None) -> Message:
    return _assign(threads.place_of(frame_id), expression, value, format)
