"""Hovers, watches, and the console, which takes expressions and gdb's commands alike."""

from __future__ import annotations

import re

import gdb

from ..driver import Message
from . import channel, reasons, threads, variables
from .threads import Place

# What other adapters take as the sign of a command.
COMMAND_PREFIX = re.compile(r"-exec\s|>")
# Commands that only look, and so need not move the focus to a neighbour.
LOOKS = re.compile(r"(?:p|print|output|x|bt|backtrace|where|ptype|whatis|help|list|i|info)(?![\w-])(?! work-items)")
# These must be written in full, since nothing asks for confirmation, and `k` is likelier a variable out of scope.
DRASTIC = ("delete", "detach", "exit", "kill", "quit", "run")
MOST_COMPLETIONS = 200


def _is_in_scope(name: str) -> bool:
    symbol, is_member = gdb.lookup_symbol(name) if gdb.selected_frame().find_sal().symtab else (None, False)
    return is_member or (symbol is not None and (symbol.is_variable or symbol.is_argument))


def _is_command(line: str) -> bool:
    word = re.match(r"[\w-]+|[!|]", line)
    if any(command.startswith(line) and command != line for command in DRASTIC):
        return False
    try:
        return word is not None and not gdb.execute(f"help {word[0]}", to_string=True).startswith("Ambiguous")
    except gdb.error:
        return False


def _run_command(place: Place, line: str) -> Message:
    if LOOKS.match(line) and not variables.may_assign(line):
        threads.select(place)
    else:
        variables.select_to_change(place)
    before = gdb.selected_thread()
    # Nothing would watch a program that ran in the background.
    output = gdb.execute(line.removesuffix("&"), to_string=True)
    if gdb.selected_thread() is not before:
        reasons.note_move("goto")
    if not channel.is_due():
        gdb.write(output)
    return {"result": output.rstrip("\n"), "variablesReference": 0}


def _interpret(place: Place, line: str, format: Message | None) -> Message:
    """A variable wins over the command of its name, if the line makes sense that way."""
    forced = COMMAND_PREFIX.match(line)
    if forced:
        return _run_command(place, line[forced.end() :].strip())
    if not _is_command(line):
        return variables.evaluate_at(place, line, format)
    threads.select(place)
    if "\n" not in line and _is_in_scope(re.split(r"\W", line)[0]):
        try:
            gdb.execute(f"whatis {line}", to_string=True)
        except gdb.error:
            return _run_command(place, line)
        return variables.evaluate_at(place, line, format)
    return _run_command(place, line)


@channel.request
def evaluate(expression: str, frame_id: int | None, context: str | None, format: Message | None) -> Message:
    place = threads.place_of(frame_id)
    if context == "hover" and variables.may_assign(expression):
        raise gdb.GdbError("A hover changes nothing.")
    if context != "repl":
        return variables.evaluate_at(place, expression, format)
    body = _interpret(
        place if place.level is not None else Place(threads.stopped_thread(), 0), expression.strip(), format
    )
    if channel.is_due() and variables.may_assign(expression):
        channel.reply_early(body)
        channel.tell("invalidated", areas=["variables"])
    return body


@channel.request
def completions(text: str, column: int, frame_id: int | None) -> Message:
    typed = text[: max(column - 1, 0)].rpartition("\n")[2]
    typed = COMMAND_PREFIX.sub("", typed, count=1) if COMMAND_PREFIX.match(typed) else typed
    threads.select(threads.place_of(frame_id))
    word = re.split(r"[^\w$]", typed)[-1]
    # Completing a symbol from nothing would read all of the program's.
    lines = [typed, f"output {typed}"] if word or typed.endswith((".", "->")) else []
    found = []
    with gdb.with_parameter("max-completions", MOST_COMPLETIONS):
        for line in lines:
            ends = gdb.execute(f"complete {line}", to_string=True).splitlines()
            found += [word + end[len(line) :] for end in ends if end.startswith(line) and "***" not in end]
    return {"targets": [{"label": label, "length": len(word)} for label in dict.fromkeys(found)]}
