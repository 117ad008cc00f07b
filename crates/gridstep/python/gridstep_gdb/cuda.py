"""The commands of cuda-gdb that show and switch the focus."""

from __future__ import annotations

import functools
import math
import re

import gdb

from . import commands, driver, focus, items
from .commands import say
from .driver import Message

WARP_SIZE = 32
# For each coordinate, the query that gives it and the one that gives its limit.
QUERIES = {"block": ("group_id", "num_groups"), "thread": ("local_id", "local_size")}
NOUNS = ("kernel", "block", "thread", "warp", "lane")


def _index(launch: Message) -> int:
    (x, y, z), (width, height, _) = launch["queries"]["local_id"], launch["queries"]["local_size"]
    return int(x + width * (y + height * z))


def _describe(noun: str, launch: Message) -> str:
    if noun in QUERIES:
        return f"{noun} {focus.triple(launch['queries'][QUERIES[noun][0]])}"
    numbers = {"kernel": 0, "warp": _index(launch) // WARP_SIZE, "lane": _index(launch) % WARP_SIZE}
    return f"{noun} {numbers[noun]}"


def _numbers(noun: str, text: str, limits: list[int]) -> list[int]:
    """Axes that are left out are 0."""
    numbers = [int(gdb.parse_and_eval(part)) for part in items.split_at_commas(text)]
    numbers += [0] * (len(limits) - len(numbers))
    if len(numbers) > len(limits) or not all(0 <= number < limit for number, limit in zip(numbers, limits)):
        last = focus.triple([limit - 1 for limit in limits]) if len(limits) > 1 else limits[0] - 1
        raise gdb.GdbError(f"There is no {noun} {text}: the last is {last}.")
    return numbers


def _thread_at(index: int, size: list[int]) -> list[int]:
    width, height, _ = size
    return [index % width, index // width % height, index // width // height]


def _switch(given: dict[str, str], launch: Message) -> None:
    """Takes the user's text for each noun. What has none stays as it is."""
    queries, index = launch["queries"], _index(launch)
    wanted = {noun: queries[own] for noun, (own, _) in QUERIES.items()}
    threads = math.prod(queries["local_size"])
    for noun, text in given.items():
        if noun in QUERIES:
            wanted[noun] = _numbers(noun, text, queries[QUERIES[noun][1]])
        elif noun == "kernel":
            _numbers(noun, text, [1])
        else:
            warp, lane = divmod(index, WARP_SIZE)
            if noun == "warp":
                [warp] = _numbers(noun, text, [math.ceil(threads / WARP_SIZE)])
            else:
                [lane] = _numbers(noun, text, [min(WARP_SIZE, threads - warp * WARP_SIZE)])
            index = min(warp * WARP_SIZE + lane, threads - 1)
            wanted["thread"] = _thread_at(index, queries["local_size"])
    axes = zip(queries["global_offset"], wanted["block"], queries["enqueued_local_size"], wanted["thread"])
    items.switch([offset + block * length + thread for offset, block, length, thread in axes])


def _cuda(first: str, argument: str) -> None:
    launch = driver.in_kernel()[1]
    pieces = re.split(rf"\b({'|'.join(NOUNS)})\b", f"{first} {argument}")
    given = {noun: text.strip() for noun, text in zip(pieces[1::2], pieces[2::2])}
    if any(given.values()):
        _switch({noun: text for noun, text in given.items() if text}, launch)
    else:
        say(", ".join(_describe(noun, launch) for noun in given))


def _list_kernels(_: str) -> None:
    """Show the launch that is stopped."""
    launch = driver.view()
    if launch is None:
        say("No CUDA kernels.")
        return
    grid, block = (focus.triple(launch["queries"][name]) for name in ("num_groups", "local_size"))
    rows = [
        ("  Kernel", "Grid", "GridDim", "BlockDim", "Invocation"),
        ("* 0", str(launch["launch"]), grid, block, launch["kernel"]),
    ]
    commands.say_table(rows)


def _list_blocks(_: str) -> None:
    """Say which blocks have finished, are running, or have not started. A star marks the row with the one in focus."""
    say(driver.in_kernel()[0].request("listing", by_thread=False)["text"])


def _list_threads(_: str) -> None:
    """Say where each thread of the launch is. A star marks the row with the one in focus."""
    say(driver.in_kernel()[0].request("listing", by_thread=True)["text"])


class Family(gdb.Command):
    """Show or switch the CUDA thread in focus, or list kernels, blocks and threads."""

    def __init__(self, name: str, category: int) -> None:
        super().__init__(name, category, prefix=True)


def install() -> None:
    Family("cuda", gdb.COMMAND_RUNNING)
    Family("info cuda", gdb.COMMAND_STATUS)
    for noun in NOUNS:
        action = functools.partial(_cuda, noun)
        action.__doc__ = f"""Show the {noun} in focus, or switch to another.
            Usage: cuda [block (X,Y,Z)] [thread (X,Y,Z)] [warp N] [lane N]"""
        commands.define(f"cuda {noun}", action, gdb.COMMAND_RUNNING)
    for name, lister in (("kernels", _list_kernels), ("blocks", _list_blocks), ("threads", _list_threads)):
        commands.define(f"info cuda {name}", lister, gdb.COMMAND_STATUS)
