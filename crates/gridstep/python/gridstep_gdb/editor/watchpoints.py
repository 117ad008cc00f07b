"""Data breakpoints."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import gdb

from .. import driver, markers, stock
from ..driver import Message
from . import breakpoints, channel, threads, values, variables
from .breakpoints import Tests
from .threads import Place

COMMANDS = {"write": "watch", "read": "rwatch", "readWrite": "awatch"}


class Target(NamedTuple):
    place: Place
    text: str
    pointer: gdb.Value
    is_in_kernel: bool


_targets: dict[str, Target] = {}
_numbers = itertools.count(1)


class InKernel(markers.Watchpoint):
    def __init__(self, command: str, target: Target, tests: Tests) -> None:
        self.tests = tests
        super().__init__(command, target.text, target.pointer.dereference(), tests.condition)

    def wants_stop(self) -> bool:
        (gdb.newest_frame().older() or gdb.newest_frame()).select()
        return self.tests.stops()


class InHost(gdb.Breakpoint):
    def __init__(self, command: str, target: Target, tests: Tests) -> None:
        self.tests, name = tests, f"_gridstep_watched_{next(_numbers)}"
        gdb.set_convenience_variable(name, target.pointer)
        super().__init__(f"*${name}", gdb.BP_WATCHPOINT, markers.TRIGGERS[command][1])
        self.silent = True

    def stop(self) -> bool:
        return self.tests.stops()


@channel.request
def data_breakpoint_info(name: str, variables_reference: int | None, frame_id: int | None) -> Message:
    if variables_reference:
        place, named = variables.child(variables_reference, name)
    else:
        place = threads.place_of(frame_id)
        threads.select(place)
        named = values.Named(name, variables.value_of(name), name)
    pointer, text, launch = values.referent(named.value).address, named.expression or name, driver.view()
    if pointer is None or named.is_bit_field:
        return {"dataId": None, "description": f"`{text}` has no address of its own."}
    area = launch and driver.area_at(launch, int(pointer))
    owner = f" of thread {place.thread_id}" if area and not area["is_global"] else ""
    data_id = f"{text} at {int(pointer):#x}{owner}"
    _targets[data_id] = Target(place, text, pointer, bool(area))
    return {"dataId": data_id, "description": text, "accessTypes": list(COMMANDS), "canPersist": False}


def _make(wanted: Message) -> gdb.Breakpoint:
    target, command = _targets.get(wanted["data_id"]), COMMANDS[wanted["access_type"] or "write"]
    if target is None:
        raise gdb.GdbError("This data breakpoint is from another session. Set it again.")
    if stock.is_running():
        raise gdb.GdbError("Pause the program to set a data breakpoint.")
    if not target.is_in_kernel:
        return InHost(command, target, Tests(wanted))
    threads.select(Place(target.place.thread_id, 0))
    return InKernel(command, target, Tests(wanted))


@channel.request_at_any_time
def set_data_breakpoints(**arguments: list[Message]) -> Message:
    return breakpoints.replace("data", arguments["breakpoints"], "data breakpoint", _make)
