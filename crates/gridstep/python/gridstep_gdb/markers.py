"""Watchpoints on kernel memory, `catch launch` and `catch api`."""

from __future__ import annotations

import re

import gdb

from . import commands, driver, expressions, focus, stock, stops, wishes
from .commands import say
from .driver import Message

# By the command: the driver's word, gdb's class, and gdb's name.
TRIGGERS = {
    "watch": ("change", gdb.WP_WRITE, "Watchpoint"),
    "rwatch": ("read", gdb.WP_READ, "Read watchpoint"),
    "awatch": ("access", gdb.WP_ACCESS, "Access (read/write) watchpoint"),
}


def holds(condition: str | None) -> bool:
    """As in gdb, a condition that cannot be evaluated stops the program."""
    try:
        return condition is None or expressions.is_true(condition)
    except gdb.error as error:
        say(f"Error in testing the condition `{condition}`: {error}")
        return True


class Stopper(wishes.Marker):
    """A marker in the driver's code for notices."""

    def __init__(self, function: str) -> None:
        super().__init__(function=function, qualified=True)
        self.silent = True

    def stop(self) -> bool:
        message = stops.notice()
        return message["notice"] == "stop" and self.is_for(message["stop"]) and self.wants_stop()

    def wants_stop(self) -> bool:
        return True


class Watchpoint(Stopper):
    def __init__(self, command: str, expression: str, value: gdb.Value, condition: str | None) -> None:
        launch = driver.in_kernel()[1]
        self.start, self.end = driver.place_of(value) or (0, 0)
        area = driver.area_at(launch, self.start)
        if area is None or area["shadow"] is None or self.end > area["start"] + area["size"]:
            raise gdb.GdbError(f"`{expression}` does not lie within one buffer or variable.")
        self.owner = None if area["is_global"] else (launch["launch"], launch["queries"]["global_id"])
        self.trigger, _, self.title = TRIGGERS[command]
        self.text, self.value_type, self.test = expression, value.type, condition
        super().__init__("gridstep_watchpoint")

    def add_to(self, wishes: Message) -> None:
        names = ("number", "start", "end", "trigger", "owner")
        wishes["watchpoints"].append({name: getattr(self, name) for name in names})

    def is_for(self, stop: Message) -> bool:
        return bool(stop["reason"] == "watch" and stop["number"] == self.number)

    def wants_stop(self) -> bool:
        frame = gdb.newest_frame().older()
        if frame is not None:
            frame.select()
        return holds(self.test)

    def values(self, stop: Message) -> list[str]:
        """The old one and the new one."""
        both = (stop["old"], stop["new"])
        return [str(gdb.Value(bytes(data), self.value_type)) if data else "<undefined>" for data in both]

    def describe(self, stop: Message) -> str:
        old, new = self.values(stop)
        values = f"Value = {new}" if stop["old"] == stop["new"] else f"Old value = {old}\nNew value = {new}"
        launch = driver.in_kernel()[1]
        verb = {"change": "Written", "read": "Read", "access": "Touched"}[self.trigger]
        return f"\n{self.title} {self.number}: {self.text}\n\n{values}\n{verb} by {focus.name(launch)}."


class Catchpoint(Stopper):
    def __init__(self, kind: str, name: str) -> None:
        self.kind, self.name = kind, name
        super().__init__(f"gridstep_catch_{kind}")

    def add_to(self, wishes: Message) -> None:
        wishes["launches" if self.kind == "launch" else "calls"].append(self.name)

    def _subject(self, stop: Message) -> str | None:
        if self.kind == "api":
            return stop.get("name")
        launch = driver.view()
        return launch["kernel"] if launch is not None and stop["reason"] == "launch" else None

    def is_for(self, stop: Message) -> bool:
        subject = self._subject(stop)
        return subject is not None and self.name in ("", subject, subject.partition("<")[0])

    def describe(self, stop: Message) -> str:
        return f"\nCatchpoint {self.number} ({'call to' if self.kind == 'api' else 'launch of'} {self._subject(stop)})"


def watchpoints() -> list[Watchpoint]:
    return [point for point in gdb.breakpoints() if isinstance(point, Watchpoint)]


def _define_watch(command: str) -> None:
    def watch(argument: str) -> None:
        parts = re.fullmatch(r"(-l(?:ocation)?\s+)?(?:--\s+)?(.+?)(?:\s+if\b\s*(.+))?", argument)
        if parts is None:
            raise gdb.GdbError("Argument required (expression to watch).")
        by_location, expression, condition = parts.groups()
        if driver.is_in_kernel() and driver.is_kernel_code(gdb.selected_frame().find_sal()):
            value = expressions.evaluate(expression)
            if value.address is None:
                raise gdb.GdbError("In a kernel, watch something that is in memory. A test can follow it after `if`.")
            point = commands.quietly(lambda: Watchpoint(command, expression, value, condition))
            say(f"{point.title} {point.number}: {expression}")
            return
        if by_location:
            address = gdb.parse_and_eval(f"&({expression})")
            argument = f"*({address.type}) {int(address):#x}" + (f" if {condition}" if condition else "")
        gdb.Breakpoint(argument, gdb.BP_WATCHPOINT, TRIGGERS[command][1])

    when = {"watch": "changes", "rwatch": "is read", "awatch": "is read or written"}[command]
    watch.__doc__ = f"""Stop when the value of EXPRESSION {when}.
        Usage: {command} [-location] EXPRESSION [if CONDITION]
        In a kernel, this watches the memory that EXPRESSION names now, and tells which work-item it was. There can
        be any number of those. In host code, -location has the same effect."""
    commands.define(command, watch, gdb.COMMAND_BREAKPOINTS)


def _catch(kind: str, name: str) -> None:
    if not re.fullmatch(r"\w*", name):
        raise gdb.GdbError(f"Give one name, or none to catch every {'call' if kind == 'api' else kind}.")
    point = commands.quietly(lambda: Catchpoint(kind, name))
    say(f"Catchpoint {point.number} ({kind}{' ' if name else ''}{name})")


def _catch_launch(kernel: str) -> None:
    """Stop at the first line of each launch.
    Usage: catch launch [KERNEL]"""
    _catch("launch", kernel)


def _catch_api(function: str) -> None:
    """Stop at the start of each call of the OpenCL or CUDA API.
    Usage: catch api [FUNCTION]"""
    _catch("api", function)


def _list_watchpoints(_: str) -> None:
    """List the watchpoints, of the host and of kernels."""
    kinds = (gdb.BP_WATCHPOINT, gdb.BP_HARDWARE_WATCHPOINT, gdb.BP_READ_WATCHPOINT, gdb.BP_ACCESS_WATCHPOINT)
    in_host = [str(point.number) for point in gdb.breakpoints() if point.visible and point.type in kinds]
    if in_host:
        gdb.execute(f"info breakpoints {' '.join(in_host)}")
    for point in watchpoints():
        test = f" if {point.test}" if point.test else ""
        state = f"hit {point.hit_count} time{'' if point.hit_count == 1 else 's'}" if point.enabled else "disabled"
        say(f"{point.title} {point.number}, in kernels: {point.text}{test} ({state})")
    if not in_host and not watchpoints():
        say("No watchpoints.")


def _drop_stale(launch: Message | None) -> None:
    for point in watchpoints():
        if point.owner is not None and (launch is None or launch["launch"] != point.owner[0]):
            say(f"{point.title} {point.number} deleted, because the launch that it belongs to has ended.")
            point.delete()


def _drop_all(_: gdb.ExitedEvent) -> None:
    if not stock.has_processes():
        for point in watchpoints():
            point.delete()


def install() -> None:
    for command in TRIGGERS:
        _define_watch(command)
    commands.define("info watchpoints", _list_watchpoints, gdb.COMMAND_STATUS)
    commands.define("catch launch", _catch_launch, gdb.COMMAND_BREAKPOINTS)
    commands.define("catch api", _catch_api, gdb.COMMAND_BREAKPOINTS)
    stops.on_prompt.append(_drop_stale)
    gdb.events.exited.connect(_drop_all)
