"""Whether a program printed what a page shows."""

import math
import re

DECIMAL = r"\d+\.\d+(?:e[-+]\d+)?"
PLACE = r"[\w./-]+\.(?:cpp|md):\d+"
PIECE = re.compile(rf"(\.\.\.|{PLACE}|{DECIMAL}| +)")


def without_edges(text: str) -> str:
    return "\n".join(line.strip() for line in text.strip().splitlines())


def agrees(shown: str, printed: str) -> bool:
    """`...` is any text, a place in a source file is any such place, and devices differ in a decimal's last digits."""
    pattern, decimals = "", []
    for piece in PIECE.split(without_edges(shown)):
        if piece == "...":
            pattern += ".*?"
        elif re.fullmatch(PLACE, piece):
            pattern += PLACE
        elif re.fullmatch(DECIMAL, piece):
            pattern += f"({DECIMAL})"
            decimals.append(float(piece))
        else:
            pattern += " +" if piece.startswith(" ") else re.escape(piece)
    found = re.fullmatch(pattern, without_edges(printed), re.DOTALL)
    pairs = zip(decimals, found.groups(), strict=True) if found else ()
    return found is not None and all(math.isclose(ours, float(theirs), rel_tol=1e-4) for ours, theirs in pairs)
