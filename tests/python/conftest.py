"""Tests of the binding, not of the kernels: most run on the reference back end, which compiles nothing."""

import os
import secrets
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

import reprise as rp

os.environ["REPRISE_DEVICE"] = "reference"


def open_or_skip(name: str) -> rp.Device:
    if name not in os.environ.get("REPRISE_TEST_DEVICES", name).split(","):
        pytest.skip("REPRISE_TEST_DEVICES leaves it out")
    try:
        return rp.Device(name)
    except rp.UnsupportedError as error:
        if os.environ.get("CI") and name != "cuda":
            raise
        raise pytest.skip.Exception(str(error)) from None


@pytest.fixture(params=["reference", "cpu", "vulkan", "cuda"])
def device(request: pytest.FixtureRequest) -> rp.Device:
    return open_or_skip(request.param)


@pytest.fixture
def cpu() -> rp.Device:
    return open_or_skip("cpu")


@pytest.fixture
def cuda() -> rp.Device:
    return open_or_skip("cuda")


@pytest.fixture
def server(tmp_path: Path) -> Iterator[tuple[str, str]]:
    """The name of a device behind the installed command's server, and its token."""
    token = secrets.token_hex(16)
    file = tmp_path / "token"
    file.touch(0o600)
    file.write_text(token)
    command = ["reprise", "serve", "--listen", "127.0.0.1:0", "--device", "reference", "--token-file", str(file)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout is not None
            yield f"tcp://{process.stdout.readline().split()[2]}", token
        finally:
            process.terminate()
