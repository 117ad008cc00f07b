"""`info buffers` and `save buffer`."""

from __future__ import annotations

import os

import gdb

from . import commands, driver
from .commands import say
from .driver import Driver, Message


def _link() -> Driver:
    link = driver.current()
    if link is None:
        raise gdb.GdbError("There are no buffers: the program is not running, or has not used OpenCL yet.")
    return link


def ask(request: str, **arguments: object) -> Message:
    """A call lets all other threads run, so it must be made on that of a kernel that has stopped."""
    link, selected, frame = _link(), gdb.selected_thread(), gdb.selected_frame()
    launch = link.stopped_launch()
    for thread in link.inferior.threads():
        if launch is not None and thread.ptid[1] == launch["thread"] and thread is not selected:
            thread.switch()
    try:
        return link.request(request, **arguments)
    finally:
        if gdb.selected_thread() is not selected and selected.is_valid():
            selected.switch()
            frame.select()


def _list_buffers(_: str) -> None:
    """List the buffers and images, with their sizes, flags, argument names and the lines that created them."""
    say(ask("buffers")["text"])


def element_of(target: gdb.Type) -> Message | None:
    scalar, components = target.strip_typedefs(), 1
    if scalar.code == gdb.TYPE_CODE_ARRAY:
        scalar, components = scalar.target().strip_typedefs(), scalar.range()[1] + 1
    encodings = {gdb.TYPE_CODE_FLT: "float", gdb.TYPE_CODE_BOOL: "bool"}
    if scalar.code == gdb.TYPE_CODE_INT:
        encodings[scalar.code] = "signed" if scalar.is_signed else "unsigned"
    is_plain = scalar.code in encodings and scalar.sizeof <= 8 and components in (1, 2, 3, 4, 8, 16)
    return {"encoding": encodings[scalar.code], "size": scalar.sizeof, "components": components} if is_plain else None


def _identify(text: str) -> tuple[Message, Message | None]:
    """The buffer, and the type of its elements if the user has given one."""
    if text.isdecimal() and len(text) < 19:
        return {"number": int(text)}, None
    if text.isidentifier() and not (driver.is_in_kernel() and gdb.lookup_symbol(text)[0] is not None):
        return {"name": text}, None
    value = gdb.parse_and_eval(text)
    pointer = value.type.strip_typedefs()
    element = element_of(pointer.target()) if pointer.code == gdb.TYPE_CODE_PTR else None
    return {"address": int(value) % (1 << 64)}, element


def _save_buffer(argument: str) -> None:
    """Save a buffer as a NumPy array or a picture.
    Usage: save buffer BUFFER FILE [WIDTH]
    BUFFER is a pointer into it, or a number or argument name from `info buffers`. Quote it if it has spaces.
    FILE ends in .npy or .png. WIDTH is the number of elements in a row, which a picture needs."""
    words = gdb.string_to_argv(argument)
    if len(words) not in (2, 3):
        raise gdb.GdbError("Usage: save buffer BUFFER FILE [WIDTH]")
    buffer, element = _identify(words[0])
    width = int(gdb.parse_and_eval(words[2])) if len(words) == 3 else None
    if width is not None and not 0 < width < 1 << 32:
        raise gdb.GdbError("The width must be above 0, and at most the number of elements.")
    path = os.path.abspath(os.path.expanduser(words[1]))
    say(ask("save", buffer=buffer, element=element, path=path, width=width)["text"])


def install() -> None:
    commands.define("info buffers", _list_buffers, gdb.COMMAND_STATUS)
    commands.define("save buffer", _save_buffer)
