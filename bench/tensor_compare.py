#!/usr/bin/env python3
"""Runs the benchmarks of tensors and primitives beside PyTorch on an NVIDIA GPU, and beside NumPy on the CPU.

Prints each ratio beside its target, and exits with 1 if a target was missed or a figure could not be measured.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from ratios import HERE, Measurements, Ours, Row, Theirs, judge, parse_arguments, print_table

COMPILED = "torch.compile with a graph"
# Our figure; what PyTorch prints before its own, and what that is; the target on CUDA; what NumPy prints.
FIGURES: list[tuple[str, str, str, dict[str, float], str | None]] = [
    *(
        (f"tensor.{name}", f"\n{name}:", "PyTorch at its best", {"at_least": 0.97}, f"\n{name}:")
        for name in ("chain", "softmax", "rms_norm", "sum")
    ),
    # These two are times, and their target is a speed of 0.9.
    ("sort.with_indices", "with indices:", "PyTorch", {"at_most": 1.11}, "with indices:"),
    ("scan.inclusive", "scan:", "PyTorch", {"at_most": 1.11}, "scan:"),
    ("matmul.f32", "float32:", "cuBLAS", {"at_least": 0.85}, "matmul:"),
    ("matmul.bf16", "bfloat16:", "cuBLAS", {"at_least": 0.6}, None),
]
for model in ("decode-135m", "decode-1b"):
    FIGURES += [
        (f"{model}.token", r"compiled \+ graph:", COMPILED, {"at_most": 1.0}, "a token:"),
        (f"{model}.token_overlapped", r"compiled \+ graph:", COMPILED, {}, None),
        (f"{model}.first_token", "compiling:", "torch.compile, compiling", {"at_most": 0.1}, None),
    ]
PARTS = list(dict.fromkeys(figure[0].split(".")[0] for figure in FIGURES))


def cold_caches(folder: Path) -> tuple[str, ...]:
    """Settings under which neither side, nor a driver, finds anything that it compiled before."""
    caches = ("REPRISE_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
    drivers = ("CUDA_CACHE_DISABLE=1", "__GL_SHADER_DISK_CACHE=0", "MESA_SHADER_CACHE_DISABLE=true")
    return (*(f"{name}={folder / name}" for name in caches), *drivers)


def rows(device: str, scratch: Path) -> list[Row]:
    made = []
    for name, pattern, label, target, numpy_pattern in FIGURES:
        part = name.split(".")[0]
        settings = cold_caches(scratch / part) if part.startswith("decode") else ()
        ours = Ours(device, name, settings)
        if device != "cpu":
            peer = Theirs("torch_peers", pattern, label, settings, (part,))
            made.append(Row(ours, peer, **(target if device == "cuda" else {})))
        else:
            numpy = Theirs("numpy_peers", numpy_pattern, "NumPy", (), (part,)) if numpy_pattern else None
            made.append(Row(ours, numpy))
    return made


def main() -> int:
    devices = ["cuda", "vulkan", "cpu"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=devices, action="append", help="only this back end; may be repeated")
    arguments = parse_arguments(parser, PARTS)
    measurements = Measurements(arguments.reprise, lambda name: [sys.executable, "-W", "ignore", HERE / f"{name}.py"])
    with tempfile.TemporaryDirectory() as scratch:
        chosen = [row for device in arguments.device or devices for row in rows(device, Path(scratch))]
        return print_table([judge(row, measurements.value) for row in chosen if row.part in arguments.parts])


if __name__ == "__main__":
    sys.exit(main())
