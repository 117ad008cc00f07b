"""Reading and writing bytes."""

from __future__ import annotations

import base64
import binascii

import gdb

from .. import driver
from ..driver import Message
from . import channel, threads
from .threads import Place

MOST_BYTES = 1 << 24
PAGE = 4096

# The thread that each reference was last given for, since work-items have private memory at the same addresses.
_owners: dict[str, int] = {}


def reference(address: int, place: Place) -> str:
    text = f"{address:#x}"
    if threads.is_neighbour(place.thread_id):
        _owners[text] = place.thread_id
    else:
        _owners.pop(text, None)
    return text


def _locate(memory_reference: str, offset: int) -> tuple[int, int]:
    """The thread and the address."""
    try:
        address = int(memory_reference, 0) + offset
    except ValueError:
        address = -1
    if not 0 <= address < 1 << 64:
        raise gdb.GdbError(f"`{memory_reference}` with the offset {offset} is no address.")
    return _owners.get(memory_reference, threads.stopped_thread()), address


def _readable(address: int, count: int) -> bytes:
    """As many of the bytes as can be read."""
    launch, data = driver.view(), bytearray()
    area = launch and driver.area_at(launch, address)
    # gdb would read zeros beyond a buffer's end.
    end = min(address + count, area["start"] + area["size"] if area else 1 << 64)
    while address < end:
        length = min(end - address, PAGE - address % PAGE)
        try:
            data += gdb.selected_inferior().read_memory(address, length).tobytes()
        except gdb.error:
            break
        address += length
    return bytes(data)


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


@channel.request
def read_memory(memory_reference: str, offset: int, count: int) -> Message:
    if count > MOST_BYTES:
        raise gdb.GdbError(f"At most {MOST_BYTES} bytes can be read at once.")
    thread_id, address = _locate(memory_reference, offset)
    threads.select(Place(thread_id, 0))
    data = _readable(address, count)
    return {"address": f"{address:#x}", "data": encode(data), "unreadableBytes": count - len(data)}


@channel.request
def write_memory(memory_reference: str, offset: int, data: str) -> Message:
    thread_id, address = _locate(memory_reference, offset)
    try:
        content = base64.b64decode(data, validate=True)
    except (binascii.Error, ValueError):
        raise gdb.GdbError("The data must be in base64.") from None
    threads.take_up(thread_id)
    if len(_readable(address, len(content))) < len(content):
        raise gdb.GdbError(f"There are not {len(content)} bytes at {address:#x}.")
    gdb.selected_inferior().write_memory(address, content)
    return {"bytesWritten": len(content)}


def install() -> None:
    threads.on_stop.append(_owners.clear)
