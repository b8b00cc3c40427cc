"""Devices, errors, waits and recordings."""

import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import reprise as rp

ROOT = Path(__file__).resolve().parents[2]
# out = x[skip:] + (10, 20, 30...) + 2 * turns
RECORDING = ROOT / "tests/conformance/saving/version1.recording"


def test_equal_names_and_options_open_one_device() -> None:
    assert rp.Device() == rp.Device("reference") == rp.zeros(1).device != rp.Device(checked=True)
    assert len({rp.Device(), rp.Device()}) == 1
    assert rp.Device().name in [info.name for info in rp.devices()]
    assert all(missing.remedy for missing in rp.missing_backends())


def test_each_error_code_has_a_class() -> None:
    header = (ROOT / "include/reprise/error.hpp").read_text()
    codes = re.findall(r"^  (\w+),", header.partition("enum class ErrorCode")[2].partition("};")[0], re.MULTILINE)
    assert {kind.code for kind in rp.Error.__subclasses__()} == set(codes)


def test_an_error_keeps_its_data_and_is_one_of_pythons() -> None:
    with pytest.raises(ValueError, match="add: expected the shapes") as caught:
        rp.zeros(2) + rp.zeros(3)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.code, error.received) == (rp.InvalidArgumentError, "invalid_argument", "(2) and (3)")
    with pytest.raises(rp.BadFileError, match="missing"):
        rp.load_npy(os.fsdecode(b"missing\xff"))
    with pytest.raises(rp.TooLargeError):
        rp.zeros([1] * 9)
    with pytest.raises(MemoryError):
        rp.zeros(2**22, device=rp.Device(memory_limit_bytes=2**20)).numpy()


def test_a_fault_is_raised_by_the_read_or_else_by_sync(device: rp.Device) -> None:
    stream = device.new_stream()
    x = rp.arange(3, device=stream)
    with pytest.raises(rp.KernelFaultError):
        x[[5]].numpy()
    stream.sync()
    unread = x[[5]]
    with pytest.raises(rp.KernelFaultError):
        unread.stream.sync()


def test_a_closed_device_says_so() -> None:
    x = rp.tensor([1], device=rp.Device(memory_limit_bytes=2**30))
    x.device.close()
    with pytest.raises(rp.DisposedError):
        x.numpy()


def test_a_remote_device_runs_tensors_and_graphs(server: tuple[str, str]) -> None:
    name, token = server
    with pytest.raises(rp.UnauthorizedError):
        rp.Device(name, token="not " + token)
    remote = rp.Device(name, token=token, server_timeout=60)
    assert (rp.arange(4, device=remote) * 2).tolist() == [0, 2, 4, 6]
    assert rp.graph.degree(([0, 0], [1, 2]), device=remote).tolist() == [2, 1, 1]
    assert remote.stats().bytes_sent > 0
    remote.close()


def test_a_saved_recording_replays_into_a_tensor(device: rp.Device, tmp_path: Path) -> None:
    rp.load_recording(RECORDING).save(tmp_path / "again")
    step = rp.load_recording(tmp_path / "again", device=device)
    assert step.parameters == ["Buffer<const u32>", "Buffer<u32>", "Scalar<u32>", "Scalar<u32>"]
    assert "sum" in step.explain()
    x, out = rp.arange(6, dtype=rp.u32, device=device), rp.zeros((2, 2), rp.u32, device=device.new_stream())
    before = out + 1
    step.replay(x, out, 1, 3)
    assert (before.tolist(), out.tolist()) == ([[1, 1], [1, 1]], [[17, 28], [39, 50]])


def test_a_replay_refuses_what_it_cannot_take() -> None:
    step = rp.load_recording(RECORDING)
    x, out = rp.arange(6, dtype=rp.u32), rp.zeros((2, 2), rp.u32)
    for arguments in [(x, out.T, 0, 0), (x, out, 0), (x, out, -1, 0), (x, out, 0.5, 0), (x.astype(rp.f32), out, 0, 0)]:
        with pytest.raises(rp.InvalidArgumentError):
            step.replay(*arguments)


WAITS: dict[str, Callable[[rp.Tensor], object]] = {
    "read": rp.Tensor.numpy,
    "sync": lambda x: x.stream.sync(),
    "print": str,
    "export": np.from_dlpack,
}


@pytest.mark.parametrize("wait", WAITS)
def test_ctrl_c_ends_a_wait_in_which_other_threads_run(wait: str) -> None:
    device = rp.Device(memory_limit_bytes=2**29)
    out = rp.zeros(4, rp.u32, device=device)
    rp.load_recording(RECORDING, device=device).replay(rp.zeros(4, rp.u32, device=device), out, 0, 2**31)
    # The timer needs the GIL to send the signal.
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        WAITS[wait](out)
    device.close()


def test_python_exits_cleanly_with_shared_memory_and_work_in_flight() -> None:
    program = """
import numpy as np, reprise as rp
x = rp.from_dlpack(np.ones(1000), device="reference")
kept = np.from_dlpack(x)
y = x * 2
y.stream.flush()
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_the_nvrtc_of_a_wheel_on_the_path_is_loaded(tmp_path: Path) -> None:
    stand_in = tmp_path / "nvidia/cu13/lib/libnvrtc.so.13"
    stand_in.parent.mkdir(parents=True)
    shutil.copy(re.findall(r"/\S+/libz\.so\S*", Path("/proc/self/maps").read_text())[0], stand_in)
    program = "import reprise; reprise.Device('reference'); print(open('/proc/self/maps').read())"
    environment = os.environ | {"REPRISE_NVRTC": ""}
    maps = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert str(stand_in) in maps


def test_the_command_is_of_the_same_release() -> None:
    assert rp.__version__ in subprocess.check_output(["reprise", "--version"], text=True)
