"""Checks that the programs here use every name that the public headers declare.

Usage: public_names.py INCLUDE_FOLDER

It goes by words, not by types: a member counts as used by a function that names both it and its class.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

Name = tuple[str, str]  # The class or enum that it is in, or nothing; and its own name.

_NOT_CODE = re.compile(r'//[^\n]*|^[ \t]*#(?:.*\\\n)*.*|^[ \t]*REPRISE_\w+\(.*|"(?:\\.|[^"\\])*"', re.MULTILINE)
_TYPE = re.compile(r"^(enum class|class|struct) (\w+)")


def without_nested(text: str, opening: str, closing: str) -> str:
    """`text` with nothing left between each outermost pair of brackets."""
    kept, depth = "", 0
    for character in text:
        depth -= character == closing and depth > 0
        kept += character if depth == 0 else ""
        depth += character == opening
    return kept


def declarations(code: str) -> Iterator[tuple[str, str]]:
    """The head and the braced body, if any, of each declaration that is not inside another."""
    start = body = depth = 0
    for bracket in re.finditer(r"[;(){}]", code):
        at, character = bracket.start(), bracket.group()
        if character == "{" and depth == 0:
            body = at
        depth += (character in "({") - (character in ")}")
        if depth == 0 and character in ";}":
            head, inside = (code[start:at], "") if character == ";" else (code[start:body], code[body + 1 : at])
            yield " ".join(head.split()), inside
            start = at + 1


def names_in(code: str, owner: str = "", is_public: bool = True) -> Iterator[Name]:
    for whole_head, body in declarations(code):
        head = whole_head
        if access := re.match(r"(public|protected|private): ?", head):
            is_public, head = access.group(1) == "public", head[access.end() :]
        head = without_nested(without_nested(head, "(", ")"), "<", ">")
        head = re.sub(r"template <> ?|\[\[\w+]] ?", "", head)
        if not is_public or "operator" in whole_head or re.match(r",|friend|static_assert|namespace .*detail", head):
            continue
        if head.startswith("namespace"):
            yield from names_in(body)
        elif declared := _TYPE.match(head):
            kind, name = declared.groups()
            yield owner, name
            if kind == "enum class":
                yield from ((name, enumerator) for enumerator in re.findall(r"\w+", body))
            else:
                yield from names_in(body, name, kind == "struct")
        else:
            # A function's name stands before its parameters, and any other before its value.
            head = re.split(r" = |\) :", head + " ")[0]
            found = [word for word in re.findall(r"(\w+)\(", head) if word not in ("requires", "sizeof")]
            name = "".join(found[:1] or re.findall(r"(\w+)(?:\[.*])? ?$", head))
            if name not in ("", owner):
                yield owner, name


def public_names(include: Path) -> set[Name]:
    headers = [path for path in include.rglob("*.hpp") if path.parent.name != "detail"]
    names = {name for path in headers for name in names_in(_NOT_CODE.sub("", path.read_text()))}
    table = (include / "reprise/tensor/op_table.inc").read_text()
    return names | {("Tensor", op) for op in re.findall(r"^REPRISE_(?:\w+ARY|REDUCTION)\((\w+)", table, re.MULTILINE)}


def main() -> int:
    names = public_names(Path(sys.argv[1]))
    programs = [_NOT_CODE.sub("", path.read_text()) for path in Path(__file__).parent.glob("*/*.cpp")]
    functions = [set(re.findall(r"\w+", function)) | {""} for text in programs for function in text.split("\n}\n")]
    unused = sorted(name for name in names if not any(set(name) <= words for words in functions))
    for name in unused:
        print(f"no program uses {'::'.join(filter(None, name))}")
    print(f"{len(names) - len(unused)} of {len(names)} public names are used")
    return 1 if unused or not names else 0


if __name__ == "__main__":
    sys.exit(main())
