"""The requests of our own, for views of work-items and buffers."""

from __future__ import annotations

import re

import gdb

from .. import buffers as listing
from .. import driver, items, printers
from ..driver import Message
from . import channel, memory, threads, values, variables

# A buffer's number may have a name after it, for the user's sake.
NUMBERED = re.compile(r"#?(\d+)(?: \(.*\))?")
BYTE = {"encoding": "unsigned", "size": 1, "components": 1}


def _refuse_assignment(expression: str) -> None:
    if variables.may_assign(expression):
        raise gdb.GdbError("A view changes nothing. Give an expression without an assignment.")


@channel.request
def work_item(frame_id: int | None) -> Message:
    """Describes the work-item of a frame, and its launch. The body is empty in host code."""
    place = threads.place_of(frame_id)
    if not threads.is_item(place.thread_id):
        return {}
    threads.select(threads.Place(place.thread_id, 0))
    launch = driver.in_kernel()[1]
    queries = {re.sub("_(.)", lambda letter: letter[1].upper(), name): id for name, id in launch["queries"].items()}
    name = threads.name_item(launch, threads.global_id(launch))
    return {
        "name": name,
        "kernel": launch["kernel"],
        "isCuda": launch["is_cuda"],
        "dimensions": launch["dimensions"],
        **queries,
    }


@channel.request
def each(expression: str, frame_id: int | None, range: str | None) -> Message:
    """Looks at a box of global ids, or else at the group of the work-item in focus."""
    _refuse_assignment(expression)
    place, launch = threads.place_of(frame_id), threads.go_to_launch()
    if place.thread_id == threads.stopped_thread():
        threads.select_level(place.level)
    given = (range or "").strip()
    box = items.ids_in_range(given, launch) if given else items.ids_in_groups(None, launch)
    rows = items.survey(box, lambda: values.summary(variables.value_of(expression)))
    return {
        "first": [axis.start for axis in box],
        "size": [len(axis) for axis in box],
        "dimensions": launch["dimensions"],
        "focus": threads.global_id(launch),
        "values": [value for _, value in rows],
    }


def _inventory() -> list[Message]:
    threads.go_home()
    found: list[Message] = listing.ask("inventory")["buffers"]
    return found


@channel.request
def buffers() -> Message:
    names = ("number", "noun", "size", "arguments", "created")
    return {"buffers": [{name: buffer[name] for name in names} for buffer in _inventory()]}


def _numbered(number: str, text: str, known: list[Message]) -> tuple[Message, int]:
    found = next((buffer for buffer in known if str(buffer["number"]) == number), None)
    if found is None:
        raise gdb.GdbError(f"There is no buffer {text}. It may have been released.")
    return found, found["start"]


def _pointed_at(text: str, known: list[Message]) -> tuple[Message, int]:
    value = values.referent(variables.value_of(text))
    value, extent = values.accessor(value) or (value, [])
    kind, address, launch = value.type.strip_typedefs(), values.address_of(value), driver.view()
    if kind.code not in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_ARRAY) or address is None:
        raise gdb.GdbError(f"`{text}` is no pointer or array.")
    element, width = kind.target().strip_typedefs(), extent[-1] if len(extent) > 1 else None
    while element.code == gdb.TYPE_CODE_ARRAY and "vector_size" not in str(element):
        element, width = element.target().strip_typedefs(), element.range()[1] + 1
    found = next((buffer for buffer in known if 0 <= address - buffer["start"] < buffer["size"]), None)
    area = launch and driver.area_at(launch, address)
    if area and area["shadow"] is not None:
        # While a launch is stopped, this has the user's edits too.
        found = {"width": None, **(found or {}), **area, "data": area["start"]}
    if kind.code == gdb.TYPE_CODE_ARRAY:
        found = {"start": address, "data": address, "shadow": None, "width": None, **(found or {})}
        found["size"] = address - found["start"] + kind.sizeof
    if found is None:
        raise gdb.GdbError(f"`{text}` points into no buffer. For the host's memory, give a length: *{text}@100")
    shape = {"width": width or found["width"], "element": listing.element_of(element) or found.get("element")}
    return {**found, **shape}, address


def _find(text: str, frame_id: int | None) -> tuple[Message, int]:
    """What to read, and the address in it at which to start."""
    known = _inventory() if driver.current() is not None else []
    if number := NUMBERED.fullmatch(text):
        return _numbered(number[1], text, known)
    threads.select(threads.place_of(frame_id))
    return _pointed_at(text, known)


@channel.request
def buffer(buffer: str, frame_id: int | None, offset: int) -> Message:
    """Takes a buffer's number, a pointer or an array, and the number of bytes to leave out."""
    _refuse_assignment(buffer)
    found, address = _find(buffer.strip(), frame_id)
    size = found["start"] + found["size"] - address
    start = address + min(offset, size)
    end = min(address + size, start + memory.MOST_BYTES)
    body = {"size": size, "element": found["element"] or BYTE, "width": found["width"], "data": ""}
    if start < end:
        data = gdb.selected_inferior().read_memory(found["data"] + start - found["start"], end - start)
        body["data"], launch = memory.encode(data.tobytes()), driver.view() or {}
        bits = printers.defined_bits(found, start, end, launch.get("edited", [])) if found["shadow"] else b""
        if bits.strip(b"\xff"):
            body["defined"] = memory.encode(bits)
    return body
