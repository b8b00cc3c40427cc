#!/usr/bin/env python3
"""Runs benchmarks through a server on loopback, beside the same device used directly and beside a bare socket.

Prints each ratio beside its target, and exits with 1 if a target was missed or could not be measured.
"""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ratios import Lookup, Measurements, Ours, Row, Theirs, Value, in_turns, judge, parse_arguments, print_table

MODELS = ("decode-135m", "decode-1b")
# Stands for the server's address, which differs from run to run.
SERVED = "served"


@contextmanager
def serving(reprise: Path, device: str) -> Iterator[str]:
    """Gives the address of a server with the default settings, whose token this process's children inherit."""
    with tempfile.NamedTemporaryFile("w") as token:
        os.environ["REPRISE_TOKEN"] = secrets.token_hex(16)
        print(os.environ["REPRISE_TOKEN"], file=token, flush=True)
        command = [str(reprise), "serve", "--listen", "127.0.0.1:0", "--device", device, "--token-file", token.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                announced = server.stdout.readline() if server.stdout else ""
                if not announced.startswith("listening on "):
                    sys.exit("the server did not start")
                yield f"tcp://{announced.split()[-1]}"
            finally:
                server.terminate()


def rows(device: str) -> list[Row]:
    bare = Ours(SERVED, "remote.bare_socket")
    return [
        *(Row(Ours(SERVED, f"{model}.token"), Ours(device, f"{model}.token"), at_most=1.15) for model in MODELS),
        *(Row(Ours(SERVED, f"remote.{way}"), bare, at_least=0.7) for way in ("upload", "readback")),
        Row(Ours(SERVED, "remote.replay_and_read"), Ours(SERVED, "remote.bare_round_trip")),
    ]


def new_round(reprise: Path, address: str) -> Lookup:
    measurements = Measurements(reprise, lambda _: None)

    def value(figure: Ours | Theirs) -> Value | None:
        if isinstance(figure, Ours) and figure.device == SERVED:
            return measurements.value(replace(figure, device=address))
        return measurements.value(figure)

    return value


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="what the server lends (default: cuda)")
    arguments = parse_arguments(parser, [*MODELS, "remote"])
    chosen = [row for row in rows(arguments.device) if row.part in arguments.parts]
    with serving(arguments.reprise, arguments.device) as address:
        medians = in_turns(chosen, lambda: new_round(arguments.reprise, address))
    return print_table([judge(row, medians.get) for row in chosen])


if __name__ == "__main__":
    sys.exit(main())
