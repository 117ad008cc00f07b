"""Going backwards in a launch."""

from __future__ import annotations

import gdb

from . import commands, driver, expressions, focus, markers, stops, wishes
from .commands import say
from .driver import Message

# More calls than a work-item can be in.
ANY_DEPTH = 1 << 30


def _stops_backwards(point: gdb.Breakpoint) -> bool:
    if isinstance(point, expressions.SelfTesting):
        return point.stops_backwards()
    return markers.holds(expressions.condition_of(point))


def _cause(stop: Message) -> str | None:
    """Says which of the user's breakpoints a stop is for. None if their conditions turn it down."""
    if stop["reason"] == "watch":
        watching = (point for point in markers.watchpoints() if point.is_for(stop) and markers.holds(point.test))
        return next((point.describe(stop) for point in watching), None)
    if stop["reason"] != "breakpoint":
        return ""
    slot = driver.slot_after_request()
    for point in wishes.users_breakpoints():
        is_here = point.enabled and any(place.enabled and place.address == slot for place in point.locations)
        if is_here and _stops_backwards(point):
            return f"\nBreakpoint {point.number}, going backwards"
    return None


def _go_back(request: str, **arguments: int) -> tuple[Message, str]:
    link, _ = driver.in_kernel()
    while True:
        gdb.newest_frame().select()
        stop = link.request(request, **arguments)["stop"]
        focus.refocus()
        cause = _cause(stop)
        if cause is not None:
            return stop, cause


def _place() -> tuple[object, ...]:
    launch = driver.in_kernel()[1]
    return launch["queries"]["global_id"], launch["depth"], gdb.newest_frame().name()


def _move(command: str, argument: str) -> None:
    if not driver.is_in_kernel():
        _move_in_host(command, argument)
        return
    count = int(gdb.parse_and_eval(argument)) if argument else 1
    for _ in range(count):
        before, depth = _place(), driver.in_kernel()[1]["depth"]
        if command == "finish":
            depth -= gdb.selected_frame().level()
            if depth <= 0:
                raise gdb.GdbError('"reverse-finish" is not meaningful in the kernel\'s own frame.')
            stop, cause = _go_back("reverse_call", depth=depth)
        elif command == "continue":
            stop, cause = _go_back("reverse_continue")
        else:
            stop, cause = _go_back("reverse_line", depth=depth if command == "next" else ANY_DEPTH)
        if cause and (stops.is_in_words or stop["reason"] == "watch"):
            say(cause)
        stops.show(stop, only_line=stop["reason"] == "arrived" and _place() == before)
        if stop["reason"] not in (("breakpoint", "watch") if command == "continue" else ("arrived",)):
            break


def _move_in_host(command: str, argument: str) -> None:
    """As gdb's own command does, for a host that it records."""
    if gdb.current_recording() is None:
        raise gdb.GdbError("Going backwards works within a launch, and no work-item is stopped here.")
    gdb.execute(f"with exec-direction reverse -- {command} {argument}")


def _reverse_step(count: str) -> None:
    """Go back to the start of the line that the work-item ran last, into calls too.
    Usage: reverse-step [COUNT]"""
    _move("step", count)


def _reverse_next(count: str) -> None:
    """Go back to the start of the line that the work-item ran last, passing over calls.
    Usage: reverse-next [COUNT]"""
    _move("next", count)


def _reverse_finish(_: str) -> None:
    """Go back to just before the call of the selected frame."""
    _move("finish", "")


def _reverse_continue(count: str) -> None:
    """Go back to the last breakpoint or watchpoint that any work-item of the launch met.
    Usage: reverse-continue [COUNT]"""
    _move("continue", count)


def _who_wrote(expression: str) -> None:
    """Go back to just before the write that produced a value, in whichever work-item.
    Usage: who-wrote EXPRESSION
    If the value is older than the launch, name the command that wrote it."""
    link, launch = driver.in_kernel()
    if not expression:
        raise gdb.GdbError("Argument required (a variable, element or member).")
    place = driver.place_of(expressions.evaluate(expression))
    if place is None or driver.area_at(launch, place[0]) is None:
        raise gdb.GdbError(f"`{expression}` is not in the kernel's memory. Give a variable, element or member.")
    reply = link.request("who_wrote", start=place[0], end=place[1])
    say(reply["text"])
    if reply["stop"]:
        focus.refocus()
        stops.show(reply["stop"])


def install() -> None:
    actions = {"step": _reverse_step, "next": _reverse_next, "finish": _reverse_finish, "continue": _reverse_continue}
    for name, action in actions.items():
        commands.define(f"reverse-{name}", action, gdb.COMMAND_RUNNING, repeats=True)
    commands.define("who-wrote", _who_wrote, gdb.COMMAND_RUNNING, repeats=True)
