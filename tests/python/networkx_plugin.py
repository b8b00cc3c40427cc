"""A pytest plugin for NetworkX's own tests, which it runs with our back end where that has the function.

NetworkX falls back to itself in silence, so this fails the run unless each of our functions has given an answer.
"""

import collections
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import reprise.networkx as backend

PRECISION_CASES = set(Path(__file__).with_name("networkx_f32_cases.txt").read_text().split())
# NetworkX has none for it, so test_networkx.py does.
WITHOUT_TESTS = {"all_pairs_bellman_ford_path_length"}
answers: collections.Counter[str] = collections.Counter()


def counted(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        answers[name] += 1
        return result

    answers[name] = 0
    return call


def pytest_configure() -> None:
    for name, function in inspect.getmembers(backend, inspect.isfunction):
        if not name.startswith(("convert_", "can_run")):
            setattr(backend, name, counted(name, function))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if item.nodeid.rpartition("/")[2].partition("[")[0] in PRECISION_CASES:
            item.add_marker(pytest.mark.xfail(reason="asks for more than f32 holds", raises=AssertionError))


def pytest_sessionfinish(session: pytest.Session) -> None:
    print(f"\nReprise answered {answers.total()} calls of {len(answers)} functions")
    if unused := [name for name, count in answers.items() if count == 0 and name not in WITHOUT_TESTS]:
        print("and none of", *unused)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
