"""Tensors, saved recordings and graph algorithms on CUDA, Vulkan or the CPU, here or on a server."""

from . import _core
from . import graph as graph
from ._core import *  # noqa: F403
from .errors import *  # noqa: F403

__version__: str = vars(_core)["__version__"]
