"""Checks that the Python package has every name of each release, that each call of then would still bind, and
that it has no name that no release lists.

Usage: python_names.py [--list]

A line of a list is a name, and for a function or one of its overloads the parameters. `*` comes before those that can
only be named, and `=` after one that may be left out.
"""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import reprise
import reprise.networkx

IMPLICIT = set(vars(type("Empty", (), {}))) | {"__new__", "__hash__", "__firstlineno__", "__static_attributes__"}


def as_python(signature: str) -> str:
    """nanobind writes a default as a backslash and a number, and an array's type in a notation of its own."""
    count = 1
    while count:
        signature, count = re.subn(r"\[[^\[\]]*]", "", signature)
    return re.sub(r"\\=?\d+", "0", signature) + ": ..."


def signatures(function: object) -> Iterator[list[str]]:
    if inspect.isfunction(function):
        texts = [inspect.getsource(function).strip()]
    else:
        texts = [as_python(overload[0]) for overload in getattr(function, "__nb_signature__", ())]
    for text in texts:
        given = next(node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.arguments))
        positional = ["_"] * len(given.posonlyargs) + [each.arg for each in given.args]
        required = len(positional) - len(given.defaults)
        words = [name + "=" * (place >= required) for place, name in enumerate(positional)]
        named = [each.arg + "=" * (default is not None) for each, default in zip(given.kwonlyargs, given.kw_defaults)]
        yield words + ["..."] * (given.vararg is not None) + ["*"] * bool(named) + named


def lines(owner: object, path: str) -> Iterator[str]:
    for name in sorted(vars(owner)):
        is_operator = inspect.isclass(owner) and name.startswith("__") and name not in IMPLICIT
        if name.startswith("_") and not (is_operator and callable(vars(owner)[name])):
            continue
        member = getattr(owner, name)
        is_ours = inspect.isfunction(member) and member.__module__.startswith("reprise")
        if is_ours or hasattr(member, "__nb_signature__"):
            yield from (" ".join([f"{path}.{name}()", *words]) for words in signatures(member))
        elif not name.startswith("_"):
            yield f"{path}.{name}"
            if inspect.isclass(member) or member is reprise.graph:
                yield from lines(member, f"{path}.{name}")


def serves(today: str, released: str) -> bool:
    """Whether `today` takes all the calls that `released` did."""
    now, now_named = (part.split() for part in today.partition(" * ")[::2])
    then, then_named = (part.split() for part in released.partition(" * ")[::2])
    added = [word for word in now[len(then) :] + now_named if word.rstrip("=") not in then_named]
    return (
        len(now) >= len(then)
        and all(new in (old, old + "=") for new, old in zip(now, then))
        and all({old, old + "="} & {*now, *now_named} for old in then_named)
        and all(word.endswith(("=", "...")) for word in added)
    )


def main() -> int:
    today = list(dict.fromkeys(lines(reprise, "reprise")))
    # The parameters of these are NetworkX's, and follow its releases.
    today += [f"reprise.networkx.{name}" for name in sorted(vars(reprise.networkx)) if not name.startswith("_")]
    if sys.argv[1:] == ["--list"]:
        print("\n".join(today))
        return 0
    lists = Path(__file__).parent.glob("*/python_names.txt")
    released = [line for path in lists for line in path.read_text().splitlines()]
    lost = [line for line in released if line not in today and not any(serves(each, line) for each in today)]
    faults = [f"lost: {line}" for line in lost] + [f"in no list: {line}" for line in today if line not in released]
    print("\n".join(faults) or f"all {len(released)} names and overloads are there")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
