"""Says why a breakpoint cannot hit, and keeps those that are meant for kernels out of other code."""

from __future__ import annotations

import os
import re

import gdb

from . import driver, embedded, expressions, markers, stock, stops, wishes
from .commands import say
from .driver import Message

STAND_IN = re.compile(r"/debug/kernels-[0-9a-f]{16}\.so$")
ITEM_ID = re.compile(r"\bget_(?:global|local|group)_id\b|\$(?:global|local|group)_id|Idx\.")


class Run:
    """What has been seen since the program started."""

    def __init__(self) -> None:
        self.files: set[str] = set()
        self.kernels: set[str] = set()
        self.has_launched = False
        # The numbers of breakpoints that have had a place, and of those that have had one in a kernel.
        self.resolved: set[int] = set()
        self.in_kernels: set[int] = set()
        self.said: set[str] = set()

    def say_once(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            say(text)


_run = Run()
# As the user has left each breakpoint.
_is_enabled: dict[int, bool] = {}


def _file_and_line(point: gdb.Breakpoint) -> tuple[str, int] | None:
    parts = re.match(r"""(?:-source )?['"]?(.+?)['"]?(?::| -line )(\d+)\b""", point.location or "")
    return (parts[1], int(parts[2])) if parts else None


def _plain_breakpoints() -> list[gdb.Breakpoint]:
    return [point for point in wishes.users_breakpoints() if point.enabled and not isinstance(point, wishes.Marker)]


def _is_known(file: str) -> bool:
    return any(f"/{path}".endswith(f"/{os.path.normpath(file)}") for path in _run.files)


def _is_hosts(file: str) -> bool:
    main = gdb.lookup_global_symbol("main")
    return main is not None and main.symtab is not None and main.symtab.fullname().endswith(f"/{file}")


def _listed(names: set[str]) -> str:
    return ", ".join(sorted(name.removeprefix(os.getcwd() + "/") for name in names))


def _why_pending(point: gdb.Breakpoint) -> str:
    place = _file_and_line(point)
    if place is None:
        return f"no kernel or function is called {point.location}. The kernels are: {_listed(_run.kernels)}"
    if _is_known(place[0]) or _is_hosts(place[0]):
        return f"there is no code on line {place[1]} of {place[0]}, or after it"
    return f"no source is called {place[0]}. The kernels' sources are: {_listed(_run.files)}"


def why_lost(point: gdb.Breakpoint) -> str | None:
    """Why a pending breakpoint will stay so, if that is certain."""
    place = _file_and_line(point)
    return _why_pending(point) if point.pending and place is not None and _is_known(place[0]) else None


def _is_namesake(point: gdb.Breakpoint, place: gdb.BreakpointLocation) -> bool:
    """Whether a function only shares a kernel's name: it is the driver's, or the condition is about work-items."""
    is_about_items = ITEM_ID.search(point.condition or "")
    return (point.location or "").isidentifier() and bool(
        is_about_items or driver.is_driver(gdb.solib_name(place.address))
    )


def _is_in_kernel(place: gdb.BreakpointLocation) -> bool:
    # While gdb is loading a library, it finds no line at that library's addresses.
    is_stand_in = STAND_IN.search(gdb.solib_name(place.address) or "") is not None
    return is_stand_in or driver.is_kernel_code(gdb.find_pc_line(place.address))


def _review(point: gdb.Breakpoint) -> None:
    if not stock.is_running():
        _is_enabled[point.number] = point.enabled
    if point not in _plain_breakpoints():
        return
    wanted = _file_and_line(point)
    for place in point.locations:
        has_slid = wanted is not None and place.source is not None and place.source[1] != wanted[1]
        if _is_in_kernel(place):
            _run.in_kernels.add(point.number)
            if wanted and place.source and has_slid:
                _run.say_once(
                    f"Breakpoint {point.number}: there is no code on line {wanted[1]} of {wanted[0]}, "
                    f"so it stops at line {place.source[1]}."
                )
        elif place.enabled and _is_namesake(point, place):
            place.enabled = False
        elif wanted and has_slid and place.enabled and embedded.is_kernel_line(place.fullname or "", wanted[1]):
            place.enabled = False
            _run.say_once(f"Breakpoint {point.number} is in a kernel's source, and waits for that to be built.")
        if place.enabled:
            _run.resolved.add(point.number)
    if point.number in _run.in_kernels and not point.pending:
        expressions.wrap_condition(point)


def _on_created(point: gdb.Breakpoint) -> None:
    _review(point)
    if point in _plain_breakpoints() and point.pending and _run.files:
        _run.say_once(f"Breakpoint {point.number} cannot hit yet: {_why_pending(point)}.")


def _on_loaded(message: Message) -> None:
    _run.files.update(message["files"])
    _run.kernels.update(message["functions"])
    for point in wishes.users_breakpoints():
        # gdb 13 disables a pending breakpoint that was given a condition later, and tells nobody.
        if not point.enabled and not point.pending and point.hit_count == 0 and _is_enabled.get(point.number):
            point.enabled = True
    for point in _plain_breakpoints():
        _review(point)
        if reason := why_lost(point):
            _run.say_once(f"Breakpoint {point.number} cannot hit: {reason}.")


def _on_launch(_: Message) -> None:
    _run.has_launched = True


def _on_exit(event: gdb.ExitedEvent) -> None:
    global _run
    if any(inferior.threads() for inferior in gdb.inferiors() if inferior is not event.inferior):
        return
    for point in wishes.users_breakpoints() if hasattr(event, "exit_code") else []:
        reason = _why_never_hit(point) if point.enabled and point.hit_count == 0 else None
        if reason is not None:
            noun = "Catchpoint" if isinstance(point, wishes.Marker) else "Breakpoint"
            say(f"{noun} {point.number} never hit: {reason}.")
    _run = Run()


def _why_never_hit(point: gdb.Breakpoint) -> str | None:
    is_unplaced = point.number not in _run.resolved
    if isinstance(point, wishes.Marker):
        if not isinstance(point, markers.Catchpoint) or point.kind != "launch":
            return None
        if _run.has_launched and point.name and all(point.name != name.partition("<")[0] for name in _run.kernels):
            return f"no kernel is called {point.name}. The kernels are: {_listed(_run.kernels)}"
    elif is_unplaced and _run.files:
        return _why_pending(point) + ("" if _run.has_launched else ". The program launched no kernel")
    if not _run.has_launched and (is_unplaced or point.number in _run.in_kernels):
        return "the program launched no kernel"
    return None


def install() -> None:
    gdb.events.breakpoint_created.connect(_on_created)
    gdb.events.breakpoint_modified.connect(_review)
    gdb.events.exited.connect(_on_exit)
    stops.listeners["loaded"] = [_on_loaded]
    stops.listeners["first_launch"] = [_on_launch]
