"""Running, stepping and pausing."""

from __future__ import annotations

import contextlib
import os
import signal

import gdb

from .. import driver, items, stock
from ..driver import Driver, Message
from . import breakpoints, channel, program, reasons, threads


class Run:
    """What is known of the program's running, from when it is resumed until the editor is told of a stop."""

    def __init__(self, command: str | None = None) -> None:
        self.command = command
        self.is_under_way = False
        self.has_interrupted = False
        # Whether the user wants the interrupt's stop. If not, it only gives a launch the new breakpoints.
        self.is_pausing = False


_run = Run()
_has_started = False
# How many calls into the program gdb is making.
_calls = 0


def _interrupt() -> None:
    if not _run.has_interrupted and program.alive():
        _run.has_interrupted = True
        with contextlib.suppress(ProcessLookupError):
            os.kill(program.alive()[-1].pid, signal.SIGINT)


def _drop_interrupt() -> None:
    """The program has stopped by itself first. The signal would stop it again, or kill it after a detach."""
    gdb.execute("handle SIGINT nostop noprint nopass", to_string=True)
    with contextlib.suppress(gdb.error), breakpoints.passed_over():
        Driver.is_asking = True
        gdb.execute("with language c -- call ((void (*)(void)) getpid)()", to_string=True)
    Driver.is_asking = False
    gdb.execute("handle SIGINT stop print nopass", to_string=True)


def _is_in_launch() -> bool:
    try:
        link = driver.current()
        return link is not None and link.word(driver.RUNNING_LAUNCHES) != 0
    except gdb.error:
        return False


def attend() -> None:
    """Serves requests while the program runs."""
    if not _run.is_under_way and not _calls:
        return
    # Another thread fills the inbox. What it adds meanwhile is for the next call.
    arrived = list(channel.inbox)
    if any(request.name in ("pause", "disconnect") for request in arrived):
        _run.is_under_way = _run.is_pausing = True
        _interrupt()
    # The others wait for the stop if that is near, or if the driver is busy with a request of ours.
    while arrived and not _run.has_interrupted and not _calls and stock.is_running():
        request = arrived.pop(0)
        if request not in channel.inbox:
            continue
        channel.inbox.remove(request)
        if request.name not in channel.ANY_TIME:
            request.answer("refusal", "The program is running. Pause it first.")
            continue
        channel.perform(request)
        if request.name.endswith("_breakpoints") and _is_in_launch():
            _interrupt()
    for request in [request for request in arrived if request.name == "pause"]:
        channel.inbox.remove(request)
        request.answer("reply", {})


@channel.request
def pause() -> None:
    """The program has stopped already, or `attend` would have taken this."""


@channel.request
def disconnect(terminate_debuggee: bool | None) -> None:
    program.state.is_over = True
    threads.go_home()


def _begin(command: str) -> None:
    global _run
    _run = Run(command)
    _run.is_under_way = True
    reasons.forget()
    gdb.post_event(attend)


def _move(command: str, thread_id: int | None = None) -> None:
    threads.go_home()
    if thread_id is not None:
        threads.take_up(thread_id)
        threads.select_level(threads.top_level())
    if command.startswith("reverse") and not driver.is_in_kernel() and gdb.current_recording() is None:
        _refuse_to_move("Going backwards works within a launch, and no work-item is stopped here.")
    channel.reply_early({"allThreadsContinued": True} if command == "continue" else {})
    _begin(command)
    gdb.execute(command)


def _refuse_to_move(complaint: str) -> None:
    """Editors take the program to be running as soon as they have asked, so they are told of the stop again."""
    reasons.note_move()
    raise gdb.GdbError(complaint)


@channel.request_at_any_time
def configuration_done() -> None:
    global _has_started
    if _has_started:
        return
    _has_started = True
    channel.reply_early({})
    if program.state.stops_on_entry:
        if gdb.lookup_global_symbol("main") is None:
            reasons.note_move("entry")
            return
        reasons.Entry()
    _move("continue")


@channel.request
def resume(thread_id: int | None) -> None:
    _move("continue")


@channel.request
def step_over(thread_id: int) -> None:
    _move("next", thread_id)


@channel.request
def step_in(thread_id: int) -> None:
    _move("step", thread_id)


@channel.request
def step_out(thread_id: int) -> None:
    _move("finish", thread_id)


@channel.request
def step_back(thread_id: int) -> None:
    _move("reverse-next", thread_id)


@channel.request
def reverse_continue(thread_id: int) -> None:
    _move("reverse-continue", thread_id if threads.is_item(thread_id) else None)


@channel.request
def switch(id: list[int]) -> None:
    threads.go_to_launch()
    items.switch(id)
    reasons.note_move("goto")


def _on_resume(_: gdb.ThreadEvent) -> None:
    """A command in the console may do that."""
    if _has_started and not _calls and not _run.is_under_way and not Driver.is_asking:
        channel.reply_early({"result": "", "variablesReference": 0})
        channel.tell("continued", threadId=threads.stopped_thread(), allThreadsContinued=True)
        _begin("")


def _on_call(event: object) -> None:
    global _calls
    _calls += 1 if isinstance(event, gdb.InferiorCallPreEvent) else -1


def _is_wanted(stop: Message | None) -> bool:
    if any(request.name == "disconnect" for request in channel.inbox):
        return True
    if stop is None or program.state.is_unattended:
        return False
    is_nudge = stop["reason"] == "pause" and _run.has_interrupted and not _run.is_pausing
    return not (is_nudge and _run.command == "continue")


def _conclude() -> Message | None:
    """None if one process of several has ended."""
    if gdb.selected_inferior() not in program.alive():
        gdb.execute(f"inferior {program.alive()[0].num}", to_string=True)
        return None
    if _run.has_interrupted and not reasons.was_interrupted():
        _drop_interrupt()
    if _run.has_interrupted and _run.command is None:
        # gdb 18 tells of no stop when it abandons a call.
        reasons.note_move("pause")
    return reasons.conclude(_run.command)


def settle() -> None:
    """Tells the editor where the program has come to, if it has moved."""
    global _run
    while _has_started and program.alive() and not program.is_killed() and (_run.is_under_way or reasons.has_news()):
        _run.is_under_way = False
        stop = _conclude()
        if not _is_wanted(stop):
            _begin("continue")
            gdb.execute("continue")
        elif stop is not None:
            if _run.command is None:
                # So that the editor forgets the last stop, as it does when it has asked for a move.
                channel.tell("continued", threadId=threads.stopped_thread(), allThreadsContinued=True)
            _run = Run()
            gdb.flush()
            channel.tell("stopped", threadId=threads.note_stop(stop["reason"]), allThreadsStopped=True, **stop)


def install() -> None:
    gdb.events.cont.connect(_on_resume)
    gdb.events.inferior_call.connect(_on_call)
