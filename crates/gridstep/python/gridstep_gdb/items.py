"""`work-item`, `info work-items`, `each`, and ids in expressions."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable

import gdb

from . import commands, driver, expressions, focus, stock, stops, wishes
from .commands import say
from .driver import Message

QUERIES = ("global_id", "local_id", "group_id", "global_size", "local_size", "num_groups", "global_offset")
MOST_IN_TABLE = 16384

# The ids along each axis.
Box = list[range]


class Query(gdb.Function):
    """What get_global_id and its kin expand to."""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        launch = driver.view()
        if launch is None or len(arguments) != 2:
            raise gdb.GdbError(driver.NOT_IN_KERNEL)
        query, axis = map(int, arguments)
        if query not in range(len(QUERIES)):
            answer = launch["dimensions"]
        elif axis in range(3):
            answer = launch["queries"][QUERIES[query]][axis]
        else:
            answer = int(QUERIES[query].endswith(("size", "groups")))
        return gdb.Value(answer).cast(stock.size_type())


class Locking(gdb.Parameter):
    """When this is on, only the work-item in focus stops at breakpoints in kernels, in this launch and in later ones.
    The others still run, and still stop at errors and watchpoints."""

    set_doc = "Set whether only the work-item in focus stops at breakpoints."
    show_doc = "Show whether only the work-item in focus stops at breakpoints."

    def __init__(self) -> None:
        super().__init__("work-item-locking", gdb.COMMAND_RUNNING, gdb.PARAM_BOOLEAN)
        self.value = False

    def follow(self, launch: Message | None) -> None:
        if not self.value:
            wishes.state.chosen = None
        elif launch is not None:
            wishes.state.chosen = launch["queries"]["global_id"]
        wishes.send()

    def get_set_string(self) -> str:
        self.follow(driver.view())
        return ""

    def get_show_string(self, value: str) -> str:
        return f"Work-item locking is {value}."


def all_ids(launch: Message) -> Box:
    queries = launch["queries"]
    return [range(first, first + size) for first, size in zip(queries["global_offset"], queries["global_size"])]


def split_at_commas(text: str) -> list[str]:
    """At the commas that are in no brackets."""
    if re.fullmatch(r"\([^()]*,[^()]*\)", text):
        text = text[1:-1]
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([") - (letter in ")]")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return parts


def _parse_box(text: str, launch: Message, whole: Box, noun: str) -> Box:
    """Takes a number or FIRST..LAST for each axis. An axis that is left out means its first id."""
    parts = split_at_commas(text)
    spans = [f"{axis[0]}..{axis[-1]}" for axis in whole[: launch["dimensions"]]]
    complaint = gdb.GdbError(f"There is no {noun} {text}: this launch has {','.join(spans)}.")
    if len(parts) > 3 or not all(part.strip() for part in parts):
        raise complaint
    box = [axis[:1] for axis in whole]
    for index, part in enumerate(parts):
        first, _, last = part.partition("..")
        box[index] = range(int(gdb.parse_and_eval(first)), int(gdb.parse_and_eval(last or first)) + 1)
        if not box[index] or box[index][0] not in whole[index] or box[index][-1] not in whole[index]:
            raise complaint
    return box


def _work_item(argument: str) -> None:
    """Show the work-item in focus, or switch to the one with this global id.
    Usage: work-item [X[,Y[,Z]]]
    One that has not started runs up to the present line first. For one that has finished, the launch goes back."""
    launch = driver.in_kernel()[1]
    if not argument:
        focus.announce(launch)
        return
    box = ids_in_range(argument, launch)
    if any(len(axis) > 1 for axis in box):
        raise gdb.GdbError("Give one work-item. `each` takes a range.")
    switch([axis[0] for axis in box])


def switch(global_id: list[int]) -> None:
    gdb.newest_frame().select()
    reply = driver.in_kernel()[0].request("switch", id=global_id)
    launch = focus.refocus()
    if reply["text"]:
        say(reply["text"])
    if reply["stop"]["reason"] == "arrived":
        focus.announce(launch)
    stops.show(reply["stop"])


def _list_work_items(_: str) -> None:
    """Say where each work-item of the launch is. A star marks the row with the one in focus."""
    say(driver.in_kernel()[0].request("census")["text"])


def ids_in_range(text: str, launch: Message) -> Box:
    return _parse_box(text, launch, all_ids(launch), "work-item")


def ids_in_groups(text: str | None, launch: Message) -> Box:
    """With no text, those of the group that has the focus."""
    queries = launch["queries"]
    if text is None:
        groups = [range(group, group + 1) for group in queries["group_id"]]
    else:
        groups = _parse_box(text, launch, [range(count) for count in queries["num_groups"]], "group")
    # The group in focus may be a last one, and smaller than the others.
    axes = zip(all_ids(launch), groups, queries["enqueued_local_size"])
    return [ids[span.start * size : span.stop * size] for ids, span, size in axes]


def _look_at_level(look: Callable[[], str], level: int) -> str:
    try:
        gdb.execute(f"select-frame level {level}")
        return look()
    except gdb.error as error:
        return f"<error: {error}>"


def survey(box: Box, look: Callable[[], str]) -> list[tuple[list[int], str | None]]:
    """Each global id, with what `look` sees in the selected frame. None for a work-item that never gets there."""
    link, launch = driver.in_kernel()
    if math.prod(axis.stop - axis.start for axis in box) > MOST_IN_TABLE:
        raise gdb.GdbError(f"A table has at most {MOST_IN_TABLE} work-items. Give a smaller range, or `save buffer`.")
    level, values = gdb.selected_frame().level(), {tuple(launch["queries"]["global_id"]): look()}
    gdb.newest_frame().select()
    try:
        link.request("start_survey", low=[axis[0] for axis in box], high=[axis[-1] for axis in box])
        while link.request("survey_next")["stop"]:
            id = tuple(focus.refocus()["queries"]["global_id"])
            values[id] = _look_at_level(look, level)
            gdb.newest_frame().select()
    finally:
        link.request("end_survey")
        focus.refocus()
        gdb.execute(f"select-frame level {level}")
    return [([x, y, z], values.get((x, y, z))) for z, y, x in itertools.product(*reversed(box))]


def _each(argument: str) -> None:
    """Print an expression for each work-item of the present group, of other groups, or of a range.
    Usage: each[/FORMAT] [-group X[,Y[,Z]] | -range X[,Y[,Z]]] EXPRESSION
    X, Y and Z are numbers or FIRST..LAST, without spaces. Each work-item is looked at when it is where the one in
    focus is, in the same turn of any loop. One that never gets there shows `-`. The launch is left as it was."""
    launch = driver.in_kernel()[1]
    parts = re.fullmatch(r"(/\w+)?\s*(?:-(group|range)\s+(\S+)\s+)?(?!-group\b|-range\b)(.+)", argument)
    if parts is None:
        raise gdb.GdbError("Usage: each[/FORMAT] [-group X[,Y[,Z]] | -range X[,Y[,Z]]] EXPRESSION")
    style, option, text, expression = parts.groups()
    box = ids_in_range(text, launch) if option == "range" else ids_in_groups(text, launch)
    command = f"output{style or ''} {expressions.corrected(expression)}"
    values = survey(box, lambda: " ".join(commands.output_of(command).split("\n")))
    rows = [("Work-item", expression)]
    rows += [(focus.coordinates(launch, id), "-" if value is None else value) for id, value in values]
    commands.say_table(rows)


def install() -> None:
    Query("_gridstep_query")
    for index, name in enumerate(QUERIES):
        gdb.execute(f"macro define get_{name}(axis) $_gridstep_query({index}, axis)")
    gdb.execute(f"macro define get_work_dim() $_gridstep_query({len(QUERIES)}, 0)")
    stops.on_prompt.append(Locking().follow)
    commands.define("work-item", _work_item, gdb.COMMAND_RUNNING, repeats=True)
    commands.define("info work-items", _list_work_items, gdb.COMMAND_STATUS)
    commands.define("each", _each)
