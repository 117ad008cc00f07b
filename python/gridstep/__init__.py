"""Checks the GPU kernels of a running Python: `pytest --gridstep`, or `%load_ext gridstep` in a notebook."""

from .notebook import load_ipython_extension, unload_ipython_extension

__all__ = ["load_ipython_extension", "unload_ipython_extension"]
