"""Answers the relay that stands between gdb and a front end, which is the `mi` module of the `dap` crate."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

import gdb

from . import commands, driver, expressions, markers, stock, stops
from .driver import Driver, Message

WATCH_COMMANDS = {"-r": ("rwatch", "hw-rwpt"), "-a": ("awatch", "hw-awpt")}
WATCH_STOPS = {
    "change": ("watchpoint-trigger", "wpt"),
    "read": ("read-watchpoint-trigger", "hw-rwpt"),
    "access": ("access-watchpoint-trigger", "hw-awpt"),
}


class Untold:
    """What the front end has yet to hear of."""

    stop: Message | None = None
    was_interrupted = False


class Command(gdb.MICommand):
    def __init__(self, name: str, action: Callable[[list[str]], Message | None]) -> None:
        self.action = action
        super().__init__(name)

    def invoke(self, arguments: list[str]) -> Message | None:
        return self.action(arguments)


def _watch(arguments: list[str]) -> Message:
    command, field = WATCH_COMMANDS.get(arguments[0], ("watch", "wpt"))
    commands.output_of(f"{command} {arguments[-1]}")
    return {field: {"number": markers.watchpoints()[-1].number, "exp": arguments[-1]}}


def _reason(stop: Message) -> Message:
    watching = [point for point in markers.watchpoints() if point.is_for(stop)]
    if stop["reason"] == "error":
        finding = stop["finding"]
        return {"reason": "signal-received", "signal-name": finding["kind"], "signal-meaning": finding["message"]}
    if watching:
        point = watching[0]
        (reason, field), (old, new) = WATCH_STOPS[point.trigger], point.values(stop)
        values = {"value": new} if point.trigger == "read" else {"old": old, "new": new}
        return {"reason": reason, field: {"number": point.number, "exp": point.text}, "value": values}
    if stop["reason"] == "interrupted" or Untold.was_interrupted:
        return {"reason": "signal-received", "signal-name": "SIGINT", "signal-meaning": "Interrupt"}
    return {"reason": "no-history" if stop["reason"] == "beginning" else "end-stepping-range"}


def _frame() -> Message:
    frame = gdb.newest_frame()
    place, arguments = frame.find_sal(), []
    with contextlib.suppress(RuntimeError):
        block = frame.block()
        while block.function is None and block.superblock is not None:
            block = block.superblock
        arguments = [{"name": symbol.name, "value": symbol.value(frame)} for symbol in block if symbol.is_argument]
    described: Message = {"addr": f"{frame.pc():#018x}", "func": frame.name() or "??", "args": arguments}
    if place.symtab is not None:
        described.update(file=place.symtab.filename, fullname=place.symtab.fullname(), line=place.line)
    return described


def _describe_stop(_: list[str]) -> Message | None:
    """The fields of a `*stopped` record. None if gdb's own will do."""
    if stock.is_running() or Driver.is_asking:
        return None
    link = driver.current()
    if link is not None and link.word(driver.IS_INTERRUPTED):
        return {"resumes": "soon"}
    fields = Untold.stop and gdb.selected_thread() and _reason(Untold.stop)
    Untold.stop, Untold.was_interrupted = None, False
    if not fields:
        return None
    return {**fields, "frame": _frame(), "thread-id": gdb.selected_thread().global_num, "stopped-threads": "all"}


def _on_show(stop: Message) -> None:
    Untold.stop = stop


def _on_stop(event: gdb.StopEvent) -> None:
    if isinstance(event, gdb.SignalEvent):
        Untold.was_interrupted = event.stop_signal == "SIGINT"
    elif isinstance(event, gdb.BreakpointEvent) and all(isinstance(point, stops.Return) for point in event.breakpoints):
        Untold.stop = {"reason": "arrived"}
    else:
        # The script's own handler comes next, and may show one.
        Untold.stop = None


def install() -> None:
    Command("-gridstep-corrected", lambda arguments: {"verdict": expressions.corrected(arguments[0])})
    Command("-gridstep-in-kernel", lambda _: {"verdict": "yes"} if driver.is_in_kernel() else None)
    Command("-gridstep-watch", _watch)
    Command("-gridstep-stop", _describe_stop)
    gdb.events.stop.connect(_on_stop)
    stops.on_show.append(_on_show)
