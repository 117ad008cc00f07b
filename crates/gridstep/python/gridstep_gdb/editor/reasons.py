"""Works out why the program has stopped, and passes findings on."""

from __future__ import annotations

import gdb

from .. import driver, stops
from ..driver import Driver, Message
from . import breakpoints, channel, paths

# Since the editor was last told: the stops that the script has shown, gdb's own, and the reason of a mere move.
_shown: list[Message] = []
_signals: list[str] = []
_hit: list[gdb.Breakpoint] = []
_moves: list[str] = []
_exception: Message | None = None
_published: set[str] = set()


class Entry(gdb.Breakpoint):
    def __init__(self) -> None:
        super().__init__(function="main", qualified=True, internal=True)
        self.silent = True


def forget() -> None:
    for notes in (_shown, _signals, _hit, _moves):
        notes.clear()


def note_move(reason: str = "step") -> None:
    _moves.append(reason)


def has_news() -> bool:
    return bool(_shown or _signals or _hit or _moves)


def was_interrupted() -> bool:
    return "SIGINT" in _signals


def _on_stop(event: gdb.StopEvent) -> None:
    if isinstance(event, gdb.SignalEvent):
        _signals.append(event.stop_signal)
    elif isinstance(event, gdb.BreakpointEvent) and not Driver.is_asking:
        _hit.extend(
            point for point in event.breakpoints if isinstance(point, Entry) or not point.is_valid() or point.visible
        )


def _publish(finding: Message) -> None:
    if finding["id"] not in _published:
        _published.add(finding["id"])
        places = [{**at, "file": at["file"] and paths.for_editor(at["file"])} for at in finding["locations"]]
        channel.tell("gridstep/finding", **{**finding, "locations": places})


def _at_error(stop: Message) -> Message:
    global _exception
    finding, report = stop["finding"], stops.plain_report(stop)
    _publish(finding)
    channel.log(report, "stderr")
    _exception = {"exceptionId": finding["kind"], "description": report, "breakMode": "always"}
    _exception["details"] = {"message": finding["message"], "typeName": finding["kind"]}
    return {"reason": "exception", "description": finding["kind"], "text": report}


def _at_signal(name: str) -> Message:
    global _exception
    text = f"The program has received {name}."
    _exception = {"exceptionId": name, "description": text, "breakMode": "always"}
    return {"reason": "exception", "description": name, "text": text}


def _at_breakpoints(points: list[gdb.Breakpoint]) -> Message:
    if any(isinstance(point, Entry) for point in points):
        return {"reason": "entry"}
    known = [entry for entry in breakpoints.entries() if entry.point in points]
    reason = known[0].reason if known else "breakpoint"
    return {"reason": reason, "hitBreakpointIds": [entry.id for entry in known]}


def _reason(command: str | None) -> Message:
    last = _shown[-1] if _shown else {"reason": None}
    others = [name for name in _signals if name != "SIGINT"]
    if last["reason"] == "error":
        return _at_error(last)
    if others:
        return _at_signal(others[-1])
    if last["reason"] == "watch":
        points = [point for point in gdb.breakpoints() if point.number == last["number"]]
        return {**_at_breakpoints(points), "reason": "data breakpoint"}
    if last["reason"] == "launch":
        return {"reason": "entry", "description": "Launch"}
    if last["reason"] == "call":
        return {"reason": "function breakpoint", "description": last["name"]}
    if last["reason"] == "beginning":
        return {"reason": "entry", "description": "Start of the launch"}
    if last["reason"] == "breakpoint" and driver.is_in_kernel():
        return _at_breakpoints(breakpoints.at_address(driver.slot_after_request()))
    if _hit:
        return _at_breakpoints(_hit)
    if was_interrupted() or last["reason"] == "interrupted":
        return {"reason": "pause"}
    if _moves or (_shown and command is None):
        return {"reason": _moves[-1] if _moves else "goto"}
    # After `attach`, the next launch stops at its start.
    return {"reason": "entry" if command == "continue" else "step"}


def conclude(command: str | None) -> Message:
    """Takes the command that has resumed the program, if any has. Gives the body of the `stopped` event."""
    global _exception
    _exception = None
    body = _reason(command)
    if body["reason"] == "goto":
        body["description"] = "In focus"
    forget()
    for point in gdb.breakpoints():
        if isinstance(point, Entry) and body["reason"] == "entry":
            point.delete()
    return body


@channel.request
def exception_info() -> Message:
    if _exception is None:
        raise gdb.GdbError("The program has not stopped at a finding or a signal.")
    return _exception


def install() -> None:
    gdb.events.stop.connect(_on_stop)
    stops.on_show.append(_shown.append)
    stops.listeners["finding"] = [lambda notice: _publish(notice["finding"])]
