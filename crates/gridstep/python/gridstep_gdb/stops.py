"""Takes the driver's notices, and shows the stops that gdb cannot see by itself."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

import gdb

from . import commands, driver, wishes
from .commands import say
from .driver import Driver, Message

# By the kind of notice.
listeners: dict[str, list[Callable[[Message], None]]] = {}
# Called when the user is about to get the prompt, with the launch if that is in a kernel.
on_prompt: list[Callable[[Message | None], None]] = []
# Called with each stop that gdb cannot see by itself.
on_show: list[Callable[[Message], None]] = []
# An editor shows the place and the report in its own way.
is_in_words = True

LIBRARY = re.compile(r"^/usr/|/include/(?:thrust|cub|cuda|sycl|oneapi|c\+\+)/")
ID_VARIABLES = ("global_id", "local_id", "group_id")
# What gdb-oneapi calls them.
ONEAPI_VARIABLES = ("_workitem_global_id", "_workitem_local_id", "_thread_workgroup")

# The thread, the launch and the work-item that the user was last told of.
_announced: tuple[int, int, list[int]] | None = None


def notice() -> Message:
    """The one that the selected thread is giving."""
    return driver.read_message(int(gdb.newest_frame().read_register("rdi")))


def coordinates(launch: Message, numbers: list[int]) -> str:
    used = numbers[: launch["dimensions"]]
    return str(used[0]) if len(used) == 1 else f"({', '.join(map(str, used))})"


def triple(numbers: list[int]) -> str:
    return f"({','.join(map(str, numbers))})"


def name_focus(launch: Message) -> str:
    queries = launch["queries"]
    if launch["is_cuda"]:
        return f"block {triple(queries['group_id'])}, thread {triple(queries['local_id'])}"
    return f"work-item {coordinates(launch, queries['global_id'])}"


def describe_focus(launch: Message) -> str:
    if launch["is_cuda"]:
        return f"[CUDA kernel {launch['kernel']}, {name_focus(launch)}]"
    item, local, group = (coordinates(launch, launch["queries"][name]) for name in ID_VARIABLES)
    size = " x ".join(map(str, launch["queries"]["global_size"][: launch["dimensions"]]))
    return f"[Work-item {item} of {size} in kernel {launch['kernel']}: group {group}, local id {local}]"


def set_id_variables(launch: Message | None) -> None:
    for name, other_name in zip(ID_VARIABLES, ONEAPI_VARIABLES):
        value = None
        if launch is not None:
            vector = gdb.selected_inferior().architecture().integer_type(64, False).vector(2)
            value = gdb.Value(b"".join(number.to_bytes(8, "little") for number in launch["queries"][name]), vector)
        gdb.set_convenience_variable(name, value)
        gdb.set_convenience_variable(other_name, value)


def announce(launch: Message, always: bool = False) -> None:
    global _announced
    focus = (launch["thread"], launch["launch"], launch["queries"]["global_id"])
    if always or (is_in_words and focus != _announced):
        say(describe_focus(launch))
    _announced = focus


def refocus() -> Message:
    """Puts the thread where a request has left the work-item in focus."""
    launch = driver.view()
    if launch is None:
        raise gdb.GdbError(driver.NOT_IN_KERNEL)
    driver.move_to(launch["pc"])
    set_id_variables(launch)
    return launch


def show(stop: Message, only_line: bool = False) -> None:
    """Says why and where the thread has stopped, as gdb would."""
    launch = driver.view()
    if is_in_words:
        _put_in_words(stop, launch, only_line)
    for listener in on_show:
        listener(stop)
    for action in on_prompt:
        action(launch)


def _put_in_words(stop: Message, launch: Message | None, only_line: bool) -> None:
    if stop["reason"] == "error":
        is_styled = gdb.parameter("style enabled") and os.isatty(1)
        say("\n" + (stop["report"] if is_styled else re.sub("\x1b[^m]*m", "", stop["report"])) + "\n")
    elif stop["reason"] == "beginning":
        say("\nNo more reverse-execution history.")
    if launch is not None:
        announce(launch)
    if launch is None or stop["reason"] == "error":
        _select_caller()
    _print_place(only_line)


def _print_place(only_line: bool) -> None:
    command = "with print frame-info source-line -- frame" if only_line else "frame"
    if "GRIDSTEP_GDB_MI" in os.environ:
        # At a stop, gdb 18 would write it past MI's records.
        gdb.write(commands.output_of(command))
    else:
        gdb.execute(command)
    gdb.execute("display")


def _select_caller() -> None:
    """The innermost frame that has a line of the user's."""
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None:
        source = frame.find_sal().symtab
        if source is not None and not LIBRARY.search(source.fullname()):
            frame.select()
            return
        frame = frame.older()


class Notices(gdb.Breakpoint):
    def __init__(self) -> None:
        super().__init__(function="gridstep_notice", qualified=True, internal=True)
        self.silent = True

    def stop(self) -> bool:
        message = notice()
        wishes.send()
        if message["notice"] in ("focus", "stop"):
            set_id_variables(driver.view())
        for listener in listeners.get(message["notice"], []):
            listener(message)
        # Markers see to the others.
        return message["notice"] == "stop" and message["stop"]["reason"] not in ("launch", "call", "watch")


class Return(gdb.Breakpoint):
    """Where the host stops when the user steps out of a kernel or the driver."""

    def __init__(self, message: Message) -> None:
        super().__init__(f"*{message['address']}", internal=True)
        self.silent, self.thread_id = True, message["thread"]

    def stop(self) -> bool:
        if driver.thread_id() != self.thread_id:
            return False
        # SYCL's headers call its runtime, and the user's code calls them.
        frame: gdb.Frame | None = gdb.newest_frame()
        while frame is not None and (frame.name() or "").startswith("sycl::"):
            frame = frame.older()
        if frame is None or frame.pc() == gdb.newest_frame().pc():
            return True
        Return({"address": frame.pc(), "thread": self.thread_id})
        return False


def _is_silent(point: gdb.Breakpoint) -> bool:
    return point.is_valid() and (point.silent or (point.commands or "").startswith("silent"))


def _on_stop(event: gdb.StopEvent) -> None:
    link = driver.current()
    if Driver.is_asking:
        return
    wishes.note_command(None)
    if link is None:
        return
    is_interrupt = isinstance(event, gdb.SignalEvent) and event.stop_signal == "SIGINT"
    if is_interrupt and link.word(driver.RUNNING_LAUNCHES) and not link.word(driver.IS_INTERRUPTED):
        link.set_word(driver.IS_INTERRUPTED, 1)
        if gdb.parameter("mi-async"):
            # It would return at once, and gdb would then take the program to have stopped and not listen to it.
            gdb.post_event(lambda: gdb.execute("continue &"))
        else:
            gdb.execute("continue")
        return
    link.set_word(driver.IS_INTERRUPTED, 0)
    link.set_word(driver.STOPS, link.word(driver.STOPS) + 1)
    hit = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else []
    markers = [point for point in hit if isinstance(point, wishes.Marker)]
    has_returned = bool(hit) and all(isinstance(point, Return) for point in hit)
    is_silent = bool(hit) and all(map(_is_silent, hit))
    for point in gdb.breakpoints():
        if isinstance(point, Return):
            point.enabled = False
    launch = driver.view()
    if link.word(driver.VIEW) == 0:
        wishes.state.edits.clear()
    if markers or any(isinstance(point, Notices) for point in hit):
        message = notice()
        driver.move_to(message["pc"])
        for marker in markers:
            if marker.is_valid() and marker.is_for(message["stop"]):
                say(marker.describe(message["stop"]))
        show(message["stop"])
        return
    set_id_variables(launch)
    if has_returned and is_in_words:
        _print_place(only_line=False)
    if launch is not None and not is_silent:
        announce(launch)
    for action in on_prompt:
        action(launch)


def _stop_on_return(message: Message) -> None:
    # One that has just been hit cannot be deleted before gdb is done with that stop.
    for point in gdb.breakpoints():
        if isinstance(point, Return):
            point.delete()
    Return(message)


def _refuse_in_kernel() -> None:
    if driver.view() is not None:
        raise gdb.GdbError("A work-item cannot be made to skip code. Use `set var` to steer it, or go back.")


def _pass_breakpoint() -> None:
    """A slot has two rows in the line table, and `until` forgets its aim on passing from one to the other."""
    launch = driver.view()
    if launch is not None and gdb.selected_frame().level() == 0 and gdb.newest_frame().pc() == launch["pc"] - 1:
        driver.move_to(launch["pc"])


def install() -> None:
    commands.quietly(Notices)
    listeners["say"] = [lambda message: say(message["text"])]
    listeners["return"] = [_stop_on_return]
    gdb.events.stop.connect(_on_stop)
    gdb.events.exited.connect(lambda _: set_id_variables(None))
    for command in ("return", "jump"):
        commands.before(command, _refuse_in_kernel)
    commands.before("until", _pass_breakpoint)
