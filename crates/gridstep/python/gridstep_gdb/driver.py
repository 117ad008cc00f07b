"""The link to the driver in a process. Its control block and messages are defined in the `debug` crate."""

from __future__ import annotations

import contextlib
import json
from typing import Any

import gdb

from . import stock

Message = dict[str, Any]

# Offsets in the control block.
STOPS, IS_INTERRUPTED, RUNNING_LAUNCHES, WISHES_SERIAL, VIEW_SERIAL, VIEW, REQUEST = range(0, 56, 8)
WISHES = REQUEST + (1 << 16)
END = WISHES + (1 << 20)

# How far into its slot a thread stands if it has no breakpoint to step over.
PAST_BREAKPOINT = 1

NOT_IN_KERNEL = "No work-item is stopped here. This works in a kernel: set a breakpoint in one, or use `catch launch`."


def read_message(address: int) -> Message:
    inferior = gdb.selected_inferior()
    length = int.from_bytes(inferior.read_memory(address, 8).tobytes(), "little")
    message: Message = json.loads(inferior.read_memory(address + 8, length).tobytes())
    return message


def is_kernel_code(place: gdb.Symtab_and_line) -> bool:
    return place.symtab is not None and place.symtab.producer == "gridstep"


def is_driver(path: str | None) -> bool:
    return path is not None and path.endswith("/libgridstep.so")


def thread_id() -> int | None:
    thread = gdb.selected_thread()
    return thread.ptid[1] if thread is not None and thread.is_valid() else None


class Driver:
    # Whether stops are those of a request, and none of the user's business.
    is_asking = False

    def __init__(self) -> None:
        self.inferior = gdb.selected_inferior()
        self.pid = self.inferior.pid
        # This can run while the program does, when a command that fails would give the user the prompt.
        self.control = int(gdb.parse_and_eval("&gridstep_control"))
        self.word(STOPS)
        self.wishes = ""
        self._function: gdb.Value | None = None
        self._view: tuple[int, Message | None] = (-1, None)

    def word(self, offset: int) -> int:
        return int.from_bytes(self.inferior.read_memory(self.control + offset, 8).tobytes(), "little")

    def set_word(self, offset: int, value: int) -> None:
        self.inferior.write_memory(self.control + offset, value.to_bytes(8, "little"))

    def _write(self, start: int, end: int, text: str) -> None:
        if len(text) >= end - start:
            raise gdb.GdbError(f"That is more than gridstep can pass to the program: {end - start} bytes.")
        self.inferior.write_memory(self.control + start, text.encode() + b"\0")

    def wish(self, wishes: Message) -> None:
        text = json.dumps(wishes)
        if text != self.wishes:
            self._write(WISHES, END, text)
            self.set_word(WISHES_SERIAL, self.word(WISHES_SERIAL) + 1)
            self.wishes = text

    def stopped_launch(self) -> Message | None:
        serial = self.word(VIEW_SERIAL)
        if serial != self._view[0]:
            address = self.word(VIEW)
            self._view = (serial, read_message(address) if address else None)
        return self._view[1]

    def view(self) -> Message | None:
        """The launch that the selected thread has stopped in."""
        view = self.stopped_launch()
        return view if view is not None and view["thread"] == thread_id() else None

    def _entry(self) -> gdb.Value:
        """The function that serves requests. Looking it up takes longer than most of them."""
        if self._function is None:
            with gdb.with_parameter("language", "c"):
                self._function = gdb.parse_and_eval("(unsigned long (*)(void)) gridstep_request").dereference()
        return self._function

    def request(self, request: str, **arguments: object) -> Message:
        self._write(REQUEST, WISHES, json.dumps({"request": request, **arguments}))
        thread = gdb.selected_thread()
        Driver.is_asking = True
        try:
            reply = read_message(int(self._entry()()))
        except gdb.error:
            self._finish_call(thread)
            raise
        finally:
            Driver.is_asking = False
        if reply["error"]:
            raise gdb.GdbError(reply["error"])
        return reply

    def _finish_call(self, thread: gdb.InferiorThread) -> None:
        """After Ctrl-C or another thread's breakpoint, the thread must not be left in the middle of a request."""
        if not _is_in_call(thread):
            return
        while _is_in_call(thread):
            self.set_word(IS_INTERRUPTED, 1)
            gdb.execute("continue", to_string=True)
        self.set_word(IS_INTERRUPTED, 0)
        view = self.view()
        if view is not None:
            move_to(view["pc"])
        raise gdb.GdbError("The command was interrupted.")


def _is_in_call(thread: gdb.InferiorThread) -> bool:
    if not thread.is_valid():
        return False
    thread.switch()
    return any(frame.name() == "gridstep_request" for frame in stock.frames())


def move_to(pc: int) -> None:
    gdb.newest_frame().select()
    gdb.execute(f"set var $pc = {pc}")


def slot_after_request() -> int:
    """The address of the slot that a request has left the thread in."""
    return gdb.newest_frame().pc() - PAST_BREAKPOINT


# By the number of their inferior. None for one that has been looked at in vain.
_drivers: dict[int, Driver | None] = {}


def current() -> Driver | None:
    inferior = gdb.selected_inferior()
    if inferior.pid == 0:
        return None
    known = _drivers.get(inferior.num)
    if inferior.num not in _drivers or (known is not None and known.pid != inferior.pid):
        _drivers[inferior.num] = None
        # Looking for a symbol that is not there takes long in a large program.
        if any(is_driver(library.filename) for library in inferior.progspace.objfiles()):
            with contextlib.suppress(gdb.error):
                _drivers[inferior.num] = Driver()
    return _drivers[inferior.num]


def forget(everything: bool) -> None:
    """A library has come, or all have gone."""
    for number, known in list(_drivers.items()):
        if known is None or (everything and number == gdb.selected_inferior().num):
            del _drivers[number]


def view() -> Message | None:
    try:
        driver = current()
        return driver.view() if driver is not None else None
    except gdb.error:
        return None


def is_in_kernel() -> bool:
    return view() is not None and is_kernel_code(gdb.newest_frame().find_sal())


def in_kernel() -> tuple[Driver, Message]:
    driver, launch = current(), view()
    if driver is None or launch is None or not is_in_kernel():
        raise gdb.GdbError(NOT_IN_KERNEL)
    return driver, launch


def area_at(launch: Message, address: int) -> Message | None:
    areas: list[Message] = launch["areas"]
    return next((area for area in areas if 0 <= address - area["start"] < area["size"]), None)


def place_of(value: gdb.Value) -> tuple[int, int] | None:
    """The start and end of a value in memory."""
    return (int(value.address), int(value.address) + value.type.sizeof) if value.address is not None else None
