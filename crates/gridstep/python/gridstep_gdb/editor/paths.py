"""Spells paths as the editor does. It would open a file a second time under the name that has no symbolic link."""

from __future__ import annotations

import os

# The editor's name for each real folder.
_aliases: dict[str, str] = {}


def note(path: str) -> None:
    """Takes the path of one of the editor's files."""
    folder = os.path.dirname(path)
    while os.path.isabs(folder) and os.path.realpath(folder) != os.path.normpath(folder):
        _aliases[os.path.realpath(folder)] = folder
        folder = os.path.dirname(folder)


def for_editor(path: str) -> str:
    path = os.path.abspath(path)
    real = max((real for real in _aliases if path.startswith(real + "/")), key=len, default=None)
    return path if real is None else _aliases[real] + path[len(real) :]
