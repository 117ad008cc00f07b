"""A value as an editor shows it: one line of text, and children that come a page at a time."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import gdb

from .. import driver, printers, sycl_values

# The number of scalars in the line of an array or a struct.
MOST_IN_SUMMARY = 16
LONGEST_STRING = 200
RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
# An expression that an index or a member can follow without brackets.
POSTFIX = re.compile(r"\$?[\w:]+(?:\[\w+\]|(?:\.|->)\w+)*")


class Named(NamedTuple):
    name: str
    value: gdb.Value
    # None if there is no way to write it.
    expression: str | None
    is_bit_field: bool = False


def _code(value: gdb.Value) -> int:
    return value.type.strip_typedefs().code


def referent(value: gdb.Value) -> gdb.Value:
    return value.referenced_value() if _code(value) in REFERENCES else value


def afresh(value: gdb.Value) -> gdb.Value:
    """gdb keeps the bytes that it has once read."""
    return value if value.address is None else value.address.dereference()


def _users_printer(value: gdb.Value) -> Any:
    """Such as those of the C++ library."""
    printer = gdb.default_visualizer(value) if _code(value) in RECORDS else None
    return None if isinstance(printer, (printers.Text, printers.Elements)) else printer


def _target(value: gdb.Value) -> gdb.Type | None:
    """What a pointer can be followed to."""
    if _code(value) != gdb.TYPE_CODE_PTR or value.is_optimized_out or int(value) == 0:
        return None
    target = value.type.strip_typedefs().target().strip_typedefs()
    return None if target.code in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC) or target.sizeof == 0 else target


def accessor(value: gdb.Value) -> tuple[gdb.Value, list[int]] | None:
    """The pointer and the range of one of SYCL's accessors."""
    printer = _users_printer(value)
    return (value["MData"], printer.extent) if isinstance(printer, sycl_values.Accessor) else None


def element_count(value: gdb.Value) -> int | None:
    """Of an array, or from a kernel's pointer to the end of what it points into."""
    if _code(value) == gdb.TYPE_CODE_ARRAY:
        first, last = value.type.strip_typedefs().range()
        return max(last - first + 1, 0)
    if known := accessor(value):
        return known[1][0] if len(known[1]) == 1 else None
    target, launch = _target(value), driver.view()
    area = driver.area_at(launch, int(value)) if launch is not None and target is not None else None
    count = (area["start"] + area["size"] - int(value)) // target.sizeof if area and target else 0
    return count if count > 1 else None


def has_children(value: gdb.Value) -> bool:
    printer = _users_printer(value)
    if printer is not None:
        return hasattr(printer, "children")
    if _code(value) in RECORDS:
        return bool(value.type.strip_typedefs().fields())
    return bool(element_count(value)) or _target(value) is not None


def _suffixed(expression: str | None, suffix: str) -> str | None:
    return expression and (expression if POSTFIX.fullmatch(expression) else f"({expression})") + suffix


def _members(value: gdb.Value, expression: str | None, joint: str = ".") -> Iterator[Named]:
    """Those of base classes and of nameless members stand among the others."""
    for field in value.type.strip_typedefs().fields():
        if field.artificial or not hasattr(field, "bitpos"):
            continue
        if field.is_base_class or not field.name:
            if field.type is not None and field.type.strip_typedefs().code in RECORDS:
                yield from _members(value[field], expression, joint)
        else:
            yield Named(field.name, value[field], _suffixed(expression, joint + field.name), field.bitsize != 0)


def _printed_children(printer: Any) -> Iterator[Named]:
    pairs = ((name, gdb.Value(child)) for name, child in printer.children())
    if hasattr(printer, "display_hint") and printer.display_hint() == "map":
        return (Named(f"[{summary(key)}]", child, None) for (_, key), (_, child) in zip(pairs, pairs))
    return (Named(name, child, None) for name, child in pairs)


def children(value: gdb.Value, expression: str | None, start: int) -> Iterable[Named]:
    count, printer, target = element_count(value), _users_printer(value), _target(value)
    if count is not None:
        elements = (accessor(value) or (value,))[0]
        return (
            Named(f"[{index}]", elements[index], _suffixed(expression, f"[{index}]")) for index in range(start, count)
        )
    if printer is not None:
        all_of_them = _printed_children(printer)
    elif target is None:
        all_of_them = _members(value, expression)
    elif target.code in RECORDS and _users_printer(value.dereference()) is None:
        all_of_them = _members(value.dereference(), expression, "->")
    else:
        all_of_them = iter([Named("*", value.dereference(), expression and f"*{_suffixed(expression, '')}")])
    return itertools.islice(all_of_them, start, None)


def _is_text(value: gdb.Value) -> bool:
    return _code(value) == gdb.TYPE_CODE_ARRAY and value.type.strip_typedefs().target().unqualified().name == "char"


def _summary(value: gdb.Value, is_hex: bool, budget: list[int]) -> str:
    value = referent(value)
    options: dict[str, Any] = {"max_elements": LONGEST_STRING, "pretty_structs": False, "pretty_arrays": False}
    is_composite = _code(value) in (*RECORDS, gdb.TYPE_CODE_ARRAY)
    if _users_printer(value) is not None:
        options.update(max_depth=2, **({"max_elements": MOST_IN_SUMMARY} if has_children(value) else {}))
    elif is_composite and not _is_text(value) and not isinstance(gdb.default_visualizer(value), printers.Text):
        parts: list[str] = []
        for child in children(value, None, 0):
            if budget[0] <= 0:
                parts.append("…")
                break
            label = "" if _code(value) == gdb.TYPE_CODE_ARRAY else f"{child.name} = "
            parts.append(label + _summary(child.value, is_hex, budget))
        budget[0] -= not parts
        return f"{{{', '.join(parts)}}}"
    budget[0] -= 1
    if is_hex and _code(value) in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_ENUM):
        options["format"] = "x"
    return value.format_string(**options)


def summary(value: gdb.Value, is_hex: bool = False) -> str:
    try:
        return _summary(value, is_hex, [MOST_IN_SUMMARY])
    except gdb.error as error:
        return f"<error: {error}>"


def address_of(value: gdb.Value) -> int | None:
    """Where a view of memory should open: at what a pointer points to, or else at the value."""
    if _code(value) == gdb.TYPE_CODE_PTR:
        return int(value) or None
    return None if value.address is None else int(value.address)
