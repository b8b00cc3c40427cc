#!/usr/bin/env python3
"""Runs the benchmarks of tensors and primitives beside PyTorch on an NVIDIA GPU, and beside NumPy on the CPU.

Prints each ratio beside its target, and exits with 1 if a target was missed or a figure could not be measured.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from ratios import HERE, Measurements, Ours, Row, Theirs, judge, parse_arguments, print_table

MODELS = ("decode-135m", "decode-1b")
STREAMING = ("chain", "softmax", "rms_norm", "sum")
PARTS = ["tensor", "sort", "scan", "matmul", "attention", *MODELS]


def cold_caches(folder: Path) -> tuple[str, ...]:
    """Settings under which neither side, nor a driver, finds anything that it compiled before."""
    caches = ("REPRISE_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
    drivers = ("CUDA_CACHE_DISABLE=1", "__GL_SHADER_DISK_CACHE=0", "MESA_SHADER_CACHE_DISABLE=true")
    return (*(f"{name}={folder / name}" for name in caches), *drivers)


def settings_for(name: str, scratch: Path) -> tuple[str, ...]:
    part = name.split(".")[0]
    return cold_caches(scratch / part) if part in MODELS else ()


def gpu_rows(device: str, scratch: Path) -> list[Row]:
    def row(name: str, pattern: str, label: str, targets_on: tuple[str, ...] = ("cuda",), **target: float) -> Row:
        """`pattern` is what PyTorch prints before its figure, and `label` says what that is."""
        settings = settings_for(name, scratch)
        peer = Theirs("torch_peers", pattern, label, settings, (name.split(".")[0],))
        return Row(Ours(device, name, settings), peer, **(target if device in targets_on else {}))

    made = [
        *(row(f"tensor.{name}", f"\n{name}:", "PyTorch at its best", at_least=0.97) for name in STREAMING),
        *(row(f"tensor.{name}", "copy:", "a copy", ("cuda", "vulkan"), at_least=0.9) for name in STREAMING),
        # These two are times, and their target is a speed of 0.9.
        row("sort.with_indices", "with indices:", "PyTorch", at_most=1.11),
        row("scan.inclusive", "scan:", "PyTorch", at_most=1.11),
        row("matmul.f32", "float32:", "cuBLAS", at_least=0.85),
        row("matmul.bf16", "bfloat16:", "cuBLAS", at_least=0.9),
        row("matmul.f16", r"\.float16:", "cuBLAS", ("vulkan",), at_least=0.4),
        row("attention.prefill", "attention:", "PyTorch", at_least=0.7),
    ]
    for model in MODELS:
        token = row(f"{model}.token", r"compiled \+ graph:", "torch.compile with a graph", at_most=0.75)
        made += [
            token,
            row(f"{model}.token_overlapped", r"compiled \+ graph:", "torch.compile with a graph"),
            row(f"{model}.first_token", "compiling:", "torch.compile, compiling", at_most=0.1),
        ]
        if device == "vulkan":
            made.append(Row(token.ours, replace(token.ours, device="cuda"), at_most=1.5))
    return made


def cpu_rows(scratch: Path) -> list[Row]:
    def row(name: str, pattern: str | None = None) -> Row:
        numpy = Theirs("numpy_peers", pattern, "NumPy", (), (name.split(".")[0],)) if pattern else None
        return Row(Ours("cpu", name, settings_for(name, scratch)), numpy)

    return [
        *(row(f"tensor.{name}", f"\n{name}:") for name in STREAMING),
        row("sort.with_indices", "with indices:"),
        row("scan.inclusive", "scan:"),
        row("matmul.f32", "matmul:"),
        row("matmul.bf16"),
        row("attention.prefill"),
        *(each for model in MODELS for each in (row(f"{model}.token", "a token:"), row(f"{model}.first_token"))),
    ]


def rows(device: str, scratch: Path) -> list[Row]:
    return cpu_rows(scratch) if device == "cpu" else gpu_rows(device, scratch)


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
