"""Keeps the driver told of the user's breakpoints and edits, so that it needs to ask nothing while it runs."""

from __future__ import annotations

import functools
import itertools
import time

import gdb

from . import commands, driver, expressions
from .driver import Message


class Wishes:
    def __init__(self) -> None:
        # Whether the next launch is to stop at its first line.
        self.enters = False
        # The same, unless the user says where to stop.
        self.awaits_launch = False
        # Whether the command runs the selected frame to its end, or to some line.
        self.finishes = False
        self.chosen: list[int] | None = None
        self.edits: list[tuple[int, int, int]] = []


state = Wishes()
# They must rise even from one gdb to the next that attaches.
_edit_numbers = itertools.count(time.monotonic_ns())


class Marker(gdb.Breakpoint):
    """A breakpoint that stands for a watchpoint or catchpoint, and gives it a number, a hit count and commands."""

    def add_to(self, wishes: Message) -> None:
        raise NotImplementedError

    def is_for(self, stop: Message) -> bool:
        raise NotImplementedError

    def describe(self, stop: Message) -> str:
        raise NotImplementedError


def users_breakpoints() -> list[gdb.Breakpoint]:
    kinds = (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT)
    return [point for point in gdb.breakpoints() if point.visible and point.type in kinds]


def send(without: gdb.Breakpoint | None = None) -> None:
    link = driver.current()
    if link is None:
        return
    wishes: Message = {"breakpoints": [], "watchpoints": [], "launches": [], "calls": [], **vars(state)}
    wishes["enters"] |= state.awaits_launch and all(point is without for point in users_breakpoints())
    for point in users_breakpoints():
        if not point.enabled or point is without:
            continue
        if isinstance(point, Marker):
            point.add_to(wishes)
            continue
        places = [place for place in point.locations if place.enabled and link.inferior.num in place.thread_groups]
        wishes["breakpoints"] += [(place.address, expressions.condition_of(point)) for place in places]
    try:
        link.wish(wishes)
    except gdb.MemoryError:
        # The process is on its way out.
        driver.forget(everything=True)


def _note_edit(event: gdb.MemoryChangedEvent) -> None:
    launch, start = driver.view(), int(event.address)
    ends = [start, start + event.length - 1]
    if launch is not None and any(driver.area_at(launch, address) for address in ends):
        state.edits.append((next(_edit_numbers), start, event.length))
        # The view's shadows show it only once the driver has run again.
        launch.setdefault("edited", []).append((start, start + event.length))
        send()


def note_command(name: str | None) -> None:
    """Takes the one that is about to resume the program, or None once that has stopped."""
    state.enters = name == "step" and not driver.is_in_kernel()
    state.finishes = name in ("finish", "until", "advance")
    send()


def install() -> None:
    gdb.events.breakpoint_created.connect(lambda _: send())
    gdb.events.breakpoint_modified.connect(lambda _: send())
    gdb.events.breakpoint_deleted.connect(send)
    gdb.events.memory_changed.connect(_note_edit)
    gdb.events.new_objfile.connect(lambda _: driver.forget(everything=False))
    gdb.events.clear_objfiles.connect(lambda _: driver.forget(everything=True))
    gdb.events.exited.connect(lambda _: driver.forget(everything=True))
    for command in ("step", "next", "continue", "finish", "until", "advance"):
        commands.before(command, functools.partial(note_command, command))
