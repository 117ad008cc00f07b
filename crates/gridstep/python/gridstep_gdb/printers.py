"""Marks undefined values, and names what a pointer points into."""

from __future__ import annotations

from collections.abc import Iterator

import gdb

from . import driver
from .driver import Message

# The unused addresses around a buffer, in which a pointer is still taken to belong to it.
NEAR = 1 << 15
# Larger values are judged piece by piece, as gdb prints them.
MOST_BYTES = 1 << 16


def _bits_of_value(launch: Message, start: int, end: int) -> bytes | None:
    area = driver.area_at(launch, start)
    if area is None or area["shadow"] is None or not 0 < end - start <= MOST_BYTES:
        return None
    return defined_bits(area, start, end, launch.get("edited", []))


def defined_bits(area: Message, start: int, end: int, edited: list[tuple[int, int]]) -> bytes:
    """Has a bit set for each defined one at these addresses. `edited` is what the shadow does not show yet."""
    shadow, memory = area["shadow"], gdb.selected_inferior()
    first, last = (min(address - area["start"], area["size"]) + shadow["offset"] for address in (start, end))
    chunks = range(first // shadow["chunk"], (last - 1) // shadow["chunk"] + 1)
    bits = bytearray(memory.read_memory(shadow["bits"] + first, last - first).tobytes())
    states = memory.read_memory(shadow["states"] + chunks[0], len(chunks)).tobytes()
    complete = (
        start - first + chunk * shadow["chunk"] for chunk, state in zip(chunks, states) if state == shadow["complete"]
    )
    for low, high in [(low, low + shadow["chunk"]) for low in complete] + edited:
        span = range(max(low - start, 0), min(high - start, len(bits)))
        if span:
            bits[span.start : span.stop] = b"\xff" * len(span)
    return bytes(bits)


def _owner(launch: Message, address: int) -> tuple[Message, str | None] | None:
    """The area that an address is in or near, and what is wrong with using it."""

    def distance(area: Message) -> int:
        return int(max(area["start"] - address, address - (area["start"] + area["size"] - 1), 0))

    area = min(launch["areas"], key=distance, default=None)
    if area is None or distance(area) > (NEAR if area["is_global"] else 1):
        return None
    return area, "released" if area["shadow"] is None else "out of bounds" if distance(area) else None


def _name_target(launch: Message, address: int) -> str | None:
    owner = _owner(launch, address)
    if owner is None:
        return None
    area, flaw = owner
    name, offset = area["name"] or ("buffer" if area["is_global"] else "temporary"), address - area["start"]
    return f"<{name}{f'{offset:+}' if offset else ''}{f', {flaw}' if flaw else ''}>"


class Text:
    def __init__(self, text: str) -> None:
        self.text = text

    def to_string(self) -> str:
        return self.text


class Elements:
    """An array that is partly undefined. gdb would merge equal bytes as repeats, whether or not they are defined."""

    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        first, last = self.value.type.strip_typedefs().range()
        return ((str(index), self.value[index]) for index in range(first, last + 1))

    def display_hint(self) -> str:
        return "array"


def _look_up(value: gdb.Value) -> Text | Elements | None:
    launch = driver.view()
    if launch is None:
        return None
    code, place = value.type.strip_typedefs().code, driver.place_of(value)
    # gdb reads zeros from device addresses that nothing is at.
    owner = _owner(launch, place[0]) if place is not None and place[0] != place[1] else None
    if owner is not None and owner[1] is not None:
        return Text(f"<{owner[1]}>")
    bits = _bits_of_value(launch, *place) if place is not None else None
    if bits is not None and not any(bits):
        return Text("<undefined>")
    if bits is not None and min(bits) != 0xFF:
        if code == gdb.TYPE_CODE_ARRAY:
            return Elements(value)
        if code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
            return Text(f"{value.format_string(raw=True)} <partly undefined>")
    target = _name_target(launch, int(value)) if code == gdb.TYPE_CODE_PTR else None
    if target is None:
        return None
    address, _, string = value.format_string(raw=True).partition(" ")
    return Text(f"{address} {target} {string}".rstrip())


def _look_up_safely(value: gdb.Value) -> Text | Elements | None:
    try:
        return _look_up(value)
    except gdb.error:
        # gdb words the failure itself when it reads the value.
        return None


def install() -> None:
    # The stubs demand `to_string`, which gdb does not.
    gdb.pretty_printers.append(_look_up_safely)  # type: ignore[arg-type]
