"""The NetworkX back end: `nx.pagerank(G, backend="reprise")`.

Each function has the name, the arguments and the errors of NetworkX's. For arguments whose meaning it cannot keep, it
raises `NotImplementedError`, on which NetworkX tries its next back end.
"""

import inspect as _inspect

from ._centrality import *  # noqa: F403
from ._conversion import convert_from_nx as convert_from_nx
from ._conversion import convert_to_nx as convert_to_nx
from ._paths import *  # noqa: F403
from ._structure import *  # noqa: F403


def can_run(name: str, args: tuple[object, ...], kwargs: dict[str, object]) -> bool | str:
    """A later NetworkX may have arguments that are not known here."""
    try:
        _inspect.signature(globals()[name]).bind(*args, **kwargs)
    except TypeError as error:
        return str(error)
    return True
