"""The work-item in focus: its name, its ids as gdb's variables, and telling the user of it."""

from __future__ import annotations

import gdb

from . import driver, stock
from .commands import say
from .driver import Message

ID_VARIABLES = ("global_id", "local_id", "group_id")
# What gdb-oneapi calls them.
ONEAPI_VARIABLES = ("_workitem_global_id", "_workitem_local_id", "_thread_workgroup")

# The thread, the launch and the work-item that the user was last told of.
_announced: tuple[int, int, list[int]] | None = None


def coordinates(launch: Message, numbers: list[int]) -> str:
    used = numbers[: launch["dimensions"]]
    return str(used[0]) if len(used) == 1 else f"({', '.join(map(str, used))})"


def triple(numbers: list[int]) -> str:
    return f"({','.join(map(str, numbers))})"


def name(launch: Message) -> str:
    queries = launch["queries"]
    if launch["is_cuda"]:
        return f"block {triple(queries['group_id'])}, thread {triple(queries['local_id'])}"
    return f"work-item {coordinates(launch, queries['global_id'])}"


def _describe(launch: Message) -> str:
    if launch["is_cuda"]:
        return f"[CUDA kernel {launch['kernel']}, {name(launch)}]"
    item, local, group = (coordinates(launch, launch["queries"][query]) for query in ID_VARIABLES)
    size = " x ".join(map(str, launch["queries"]["global_size"][: launch["dimensions"]]))
    return f"[Work-item {item} of {size} in kernel {launch['kernel']}: group {group}, local id {local}]"


def set_id_variables(launch: Message | None) -> None:
    for query, oneapi_name in zip(ID_VARIABLES, ONEAPI_VARIABLES):
        value = None
        if launch is not None:
            vector = stock.size_type().vector(2)
            value = gdb.Value(b"".join(number.to_bytes(8, "little") for number in launch["queries"][query]), vector)
        gdb.set_convenience_variable(query, value)
        gdb.set_convenience_variable(oneapi_name, value)


def announce(launch: Message, only_if_new: bool = False) -> None:
    global _announced
    focus = (launch["thread"], launch["launch"], launch["queries"]["global_id"])
    if not only_if_new or focus != _announced:
        say(_describe(launch))
    _announced = focus


def refocus() -> Message:
    """Puts the thread where a request has left the work-item in focus."""
    launch = driver.view()
    if launch is None:
        raise gdb.GdbError(driver.NOT_IN_KERNEL)
    driver.move_to(launch["pc"])
    set_id_variables(launch)
    return launch
