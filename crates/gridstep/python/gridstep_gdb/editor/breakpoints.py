"""Breakpoints on lines and functions, and the list of all that the editor has set."""

from __future__ import annotations

import contextlib
import operator
import re
from collections.abc import Callable, Iterator

import gdb

from .. import commands, expressions, markers, sources, stock, stops, wishes
from ..driver import Message
from . import channel, paths, program, values

HIT_CONDITION = re.compile(r"\s*(==?|>=?|<=?|%)?\s*(\d{1,18})\s*")
COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "%": lambda hits, period: period != 0 and hits % period == 0,
}
WAITING = "Its code has not been loaded. A breakpoint in a kernel is set when the program builds that."

_is_passing_over = False


@contextlib.contextmanager
def passed_over() -> Iterator[None]:
    """For a call that an expression makes. An editor would evaluate its watches again at the stop, without end."""
    global _is_passing_over
    before, _is_passing_over = _is_passing_over, True
    try:
        yield
    finally:
        _is_passing_over = before


def _shown(expression: re.Match[str]) -> str:
    try:
        return values.summary(expressions.evaluate(expression[1]))
    except gdb.error as error:
        return f"<error: {error}>"


class Tests:
    """What decides whether a hit is a stop."""

    def __init__(self, wanted: Message) -> None:
        self.condition = (wanted["condition"] or "").strip() or None
        self.message: str | None = wanted["log_message"] or None
        counting = HIT_CONDITION.fullmatch(wanted["hit_condition"] or ">= 0")
        if counting is None:
            raise gdb.GdbError("A hit count is a number, alone or after one of ==, >, >=, <, <= and %.")
        self.compare, self.count, self.hits = COMPARISONS[counting[1] or "=="], int(counting[2]), 0

    def holds(self) -> bool:
        with stock.language_of_frame(), passed_over():
            return markers.holds(self.condition)

    def stops(self) -> bool:
        if _is_passing_over or program.state.is_unattended or not self.holds():
            return False
        self.hits += 1
        if not self.compare(self.hits, self.count):
            return False
        if self.message is not None:
            with stock.language_of_frame(), passed_over():
                channel.log(re.sub(r"\{([^{}]+)\}", _shown, self.message))
        return self.message is None


class Point(expressions.SelfTesting):
    def __init__(self, tests: Tests, **location: object) -> None:
        self.tests, self.test = tests, tests.condition
        super().__init__(**location)  # type: ignore[call-overload]
        self.silent = True

    def stop(self) -> bool:
        return self.tests.stops()

    def stops_backwards(self) -> bool:
        return self.tests.message is None and self.tests.holds()


class Entry:
    """One of the editor's breakpoints. `reason` is that of a stop at it."""

    def __init__(self, wanted: Message, reason: str, make: Callable[[Message], gdb.Breakpoint]) -> None:
        self.id: int = wanted["id"]
        self.wanted, self.reason, self.complaint = {**wanted, "id": None}, reason, ""
        self.point: gdb.Breakpoint | None = None
        try:
            self.point = commands.quietly(lambda: make(wanted))
        except (gdb.error, gdb.GdbError, RuntimeError, ValueError) as error:
            self.complaint = str(error)
        self.told = self.status()

    def is_deleted(self) -> bool:
        return self.point is not None and not self.point.is_valid()

    def status(self) -> Message:
        status: Message = {"id": self.id, **({"line": self.wanted["line"]} if "line" in self.wanted else {})}
        if self.point is None:
            return {**status, "verified": False, "reason": "failed", "message": self.complaint}
        if not isinstance(self.point, Point):
            return {**status, "verified": True}
        places = [place for place in self.point.locations if place.enabled] if self.point.enabled else []
        if lost := sources.why_lost(self.point):
            return {**status, "verified": False, "reason": "failed", "message": f"It cannot hit: {lost}."}
        if not places:
            return {**status, "verified": False, "reason": "pending", "message": WAITING}
        lines = [(place.source[1], place.fullname) for place in places if place.source and place.fullname]
        if lines:
            status["line"], path = min(lines)
            if "line" not in self.wanted:
                status["source"] = {"path": paths.for_editor(path)}
        return {**status, "verified": True}


# By the request that sets them, or the path of their source.
_groups: dict[str, list[Entry]] = {}
_catchpoints: dict[str, gdb.Breakpoint] = {}


def entries() -> list[Entry]:
    return [entry for group in _groups.values() for entry in group]


def at_address(address: int) -> list[gdb.Breakpoint]:
    return [point for point in wishes.users_breakpoints() if any(place.address == address for place in point.locations)]


def replace(group: str, wanted: list[Message], reason: str, make: Callable[[Message], gdb.Breakpoint]) -> Message:
    """Those that have not changed keep their ids and their counts."""
    old, new = [entry for entry in _groups.pop(group, []) if not entry.is_deleted()], []
    for one in wanted:
        kept = next((entry for entry in old if entry.point is not None and entry.wanted == {**one, "id": None}), None)
        old = [entry for entry in old if entry is not kept]
        new.append(kept or Entry(one, reason, make))
    for entry in old:
        if entry.point is not None:
            entry.point.delete()
    _groups[group] = new
    return {"breakpoints": [entry.told for entry in new]}


@channel.request_at_any_time
def set_breakpoints(source: Message, breakpoints: list[Message]) -> Message:
    def make(wanted: Message) -> Point:
        if not 0 < wanted["line"] < 1 << 31:
            raise gdb.GdbError("There is no such line.")
        return Point(Tests(wanted), source=source["path"], line=wanted["line"])

    paths.note(source["path"])
    return replace(f"source {source['path']}", breakpoints, "breakpoint", make)


@channel.request_at_any_time
def set_function_breakpoints(breakpoints: list[Message]) -> Message:
    def make(wanted: Message) -> Point:
        return Point(Tests(wanted), spec=wanted["name"].strip())

    return replace("functions", breakpoints, "function breakpoint", make)


@channel.request_at_any_time
def set_exception_breakpoints(filters: list[str]) -> None:
    """Errors always stop, so the filters are only for catchpoints."""
    for kind in ("launch", "api"):
        point = _catchpoints.pop(kind, None)
        if point is not None and point.is_valid():
            point.delete()
        if kind in filters:
            _catchpoints[kind] = commands.quietly(lambda kind=kind: markers.Catchpoint(kind, ""))  # type: ignore[misc]


def tell_changes(gone: gdb.Breakpoint | None = None) -> None:
    for group in _groups.values():
        for entry in list(group):
            if entry.is_deleted() or (gone is not None and entry.point is gone):
                group.remove(entry)
                channel.tell("breakpoint", reason="removed", breakpoint={"id": entry.id, "verified": False})
            elif entry.told != (status := entry.status()):
                entry.told = status
                channel.tell("breakpoint", reason="changed", breakpoint=status)


def install() -> None:
    gdb.events.breakpoint_modified.connect(lambda _: tell_changes())
    gdb.events.breakpoint_deleted.connect(tell_changes)
    stops.listeners["loaded"].append(lambda _: tell_changes())
