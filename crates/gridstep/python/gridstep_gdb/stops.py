"""Takes the driver's notices, and shows the stops that gdb cannot see by itself."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence

import gdb

from . import commands, driver, focus, stock, wishes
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

# Sources that are not the user's.
LIBRARY = re.compile(r"^/usr/|/include/(?:thrust|cub|cuda|sycl|oneapi|c\+\+)/")


def notice() -> Message:
    """The one that the selected thread is giving."""
    return driver.read_message(int(gdb.newest_frame().read_register("rdi")))


def plain_report(stop: Message) -> str:
    """That of an error, without its colours."""
    return re.sub("\x1b[^m]*m", "", stop["report"])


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
        say("\n" + (stop["report"] if is_styled else plain_report(stop)) + "\n")
    elif stop["reason"] == "beginning":
        say("\nNo more reverse-execution history.")
    if launch is not None:
        focus.announce(launch, only_if_new=True)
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
    for frame in stock.frames():
        source = frame.find_sal().symtab
        if source is not None and not LIBRARY.search(source.fullname()):
            frame.select()
            return


class Notices(gdb.Breakpoint):
    def __init__(self) -> None:
        super().__init__(function="gridstep_notice", qualified=True, internal=True)
        self.silent = True

    def stop(self) -> bool:
        message = notice()
        wishes.send()
        if message["notice"] in ("focus", "stop"):
            focus.set_id_variables(driver.view())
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
        frame = next((frame for frame in stock.frames() if not (frame.name() or "").startswith("sycl::")), None)
        if frame is None or frame.pc() == gdb.newest_frame().pc():
            return True
        Return({"address": frame.pc(), "thread": self.thread_id})
        return False


def _returns() -> list[Return]:
    return [point for point in gdb.breakpoints() if isinstance(point, Return)]


def _is_silent(point: gdb.Breakpoint) -> bool:
    return point.is_valid() and (point.silent or (point.commands or "").startswith("silent"))


def _run_on_into_kernel(link: Driver) -> None:
    """Ctrl-C finds the device's thread anywhere in the driver, which is now asked to stop in a slot."""
    link.set_word(driver.IS_INTERRUPTED, 1)
    if gdb.parameter("mi-async"):
        # It would return at once, and gdb would then take the program to have stopped and not listen to it.
        gdb.post_event(lambda: gdb.execute("continue &"))
    else:
        gdb.execute("continue")


def _show_noticed_stop(markers: list[wishes.Marker]) -> None:
    message = notice()
    driver.move_to(message["pc"])
    for marker in markers:
        if marker.is_valid() and marker.is_for(message["stop"]):
            say(marker.describe(message["stop"]))
    show(message["stop"])


def _complete_gdbs_stop(hit: Sequence[gdb.Breakpoint]) -> None:
    """Adds what gdb does not say of a stop that it has seen by itself."""
    launch = driver.view()
    focus.set_id_variables(launch)
    if is_in_words and hit and all(isinstance(point, Return) for point in hit):
        _print_place(only_line=False)
    if is_in_words and launch is not None and not (hit and all(map(_is_silent, hit))):
        focus.announce(launch, only_if_new=True)
    for action in on_prompt:
        action(launch)


def _on_stop(event: gdb.StopEvent) -> None:
    link = driver.current()
    if Driver.is_asking:
        return
    wishes.note_command(None)
    if link is None:
        return
    is_interrupt = isinstance(event, gdb.SignalEvent) and event.stop_signal == "SIGINT"
    if is_interrupt and link.word(driver.RUNNING_LAUNCHES) and not link.word(driver.IS_INTERRUPTED):
        _run_on_into_kernel(link)
        return
    link.set_word(driver.IS_INTERRUPTED, 0)
    link.set_word(driver.STOPS, link.word(driver.STOPS) + 1)
    for point in _returns():
        point.enabled = False
    if link.word(driver.VIEW) == 0:
        wishes.state.edits.clear()
    hit = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else []
    markers = [point for point in hit if isinstance(point, wishes.Marker)]
    if markers or any(isinstance(point, Notices) for point in hit):
        _show_noticed_stop(markers)
    else:
        _complete_gdbs_stop(hit)


def _stop_on_return(message: Message) -> None:
    # One that has just been hit cannot be deleted before gdb is done with that stop.
    for point in _returns():
        point.delete()
    Return(message)


def _refuse_in_kernel() -> None:
    if driver.view() is not None:
        raise gdb.GdbError("A work-item cannot be made to skip code. Use `set var` to steer it, or go back.")


def _pass_breakpoint() -> None:
    """A slot has two rows in the line table, and `until` forgets its aim on passing from one to the other."""
    launch = driver.view()
    if launch is None or gdb.selected_frame().level() != 0:
        return
    if gdb.newest_frame().pc() == launch["pc"] - driver.PAST_BREAKPOINT:
        driver.move_to(launch["pc"])


def install() -> None:
    commands.quietly(Notices)
    listeners["say"] = [lambda message: say(message["text"])]
    listeners["return"] = [_stop_on_return]
    gdb.events.stop.connect(_on_stop)
    gdb.events.exited.connect(lambda _: focus.set_id_variables(None))
    for command in ("return", "jump"):
        commands.before(command, _refuse_in_kernel)
    commands.before("until", _pass_breakpoint)
