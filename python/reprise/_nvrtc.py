"""Lets the CUDA back end find the NVRTC of NVIDIA's wheels, wherever this interpreter imports from."""

import contextlib
import ctypes
import functools
import os
import sys
from pathlib import Path


@functools.cache
def load_from_wheels() -> None:
    """The library asks the loader for each major version by name, and gets the one that is loaded already."""
    if os.environ.get("REPRISE_NVRTC"):
        return
    first_by_name: dict[str, Path] = {}
    for folder in sys.path:
        for library in Path(folder).glob("nvidia/cu*/lib/libnvrtc.so.[1-9][0-9]"):
            first_by_name.setdefault(library.name, library)
    for library in first_by_name.values():
        # A damaged wheel must not keep the other back ends from opening; CUDA's own search reports what it lacks.
        with contextlib.suppress(OSError):
            ctypes.CDLL(str(library.absolute()))
