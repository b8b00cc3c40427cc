"""The installed stubs against the installed module. `scripts/lint` checks their types against all that uses them."""

import ast
import importlib
import inspect
from pathlib import Path

import pytest

import reprise as rp

PACKAGE = Path(rp.__file__).parent


def assert_described(runtime: object, body: list[ast.stmt]) -> None:
    declared: dict[str, ast.stmt] = {}
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            declared[statement.name] = statement
        elif isinstance(statement, ast.AnnAssign):
            declared[ast.unparse(statement.target)] = statement
        elif isinstance(statement, ast.Assign):
            declared[ast.unparse(statement.targets[0])] = statement
    assert {name for name in vars(runtime) if not name.startswith("_")} <= set(declared)
    for name, statement in declared.items():
        member = getattr(runtime, name)
        if isinstance(statement, ast.ClassDef):
            assert inspect.isclass(member)
            assert_described(member, statement.body)
        elif isinstance(statement, ast.FunctionDef):
            arguments = [each for each in ast.walk(statement.args) if isinstance(each, ast.arg) and each.arg != "self"]
            assert statement.returns and all(each.annotation for each in arguments), name
            # A type that the binding does not know appears by its C++ name.
            assert "::" not in ast.unparse(statement.args) + ast.unparse(statement.returns), name
            assert all(f"{each.arg}: " in member.__doc__ for each in arguments), name


@pytest.mark.parametrize(("module", "stub"), [("_core", "__init__.pyi"), ("_core._graph", "_graph.pyi")])
def test_the_stubs_have_the_modules_names_and_arguments_and_no_others(module: str, stub: str) -> None:
    assert (PACKAGE / "py.typed").exists()
    assert_described(
        importlib.import_module(f"reprise.{module}"), ast.parse((PACKAGE / "_core" / stub).read_text()).body
    )
