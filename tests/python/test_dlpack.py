import gc
import time
import weakref
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import reprise as rp

GRID = np.arange(24, dtype=np.float32).reshape(4, 6)
VIEWS = [np.s_[:], np.s_[1:3], np.s_[:, 1::2], np.s_[::-1, ::-2], np.s_[2, 3, ...], np.s_[:, None, 2]]


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_any_view_of_an_array_is_shared_both_ways(cpu: rp.Device, view: Any) -> None:
    whole = GRID.copy()
    array = whole[view].T
    x = rp.from_dlpack(array)
    assert x.device == cpu
    x *= 2
    back = np.from_dlpack(x, copy=False)
    assert (back.ctypes.data, back.shape) == (array.ctypes.data, array.shape)
    expected = GRID.copy()
    expected[view] *= 2
    assert_array_equal(whole, expected)
    assert_array_equal(back, expected[view].T)


def test_an_export_is_the_tensors_own_memory_and_outlives_it() -> None:
    x = rp.tensor(GRID) + 1
    array = np.from_dlpack(x[1:, ::2])
    array[0, 1] = -1
    assert x[1, 2].item() == -1
    del x
    rp.zeros(GRID.shape).numpy()
    assert array[2].tolist() == [19, 21, 23]


def test_a_reversed_view_is_copied_unless_that_is_forbidden() -> None:
    x = rp.arange(3)
    assert np.from_dlpack(x[::-1]).strides == (4,)
    assert np.from_dlpack(x[::-1], copy=False).strides == (-4,)


def test_overlapping_windows_and_broadcasts_are_read_where_they_lie() -> None:
    for array in (np.lib.stride_tricks.sliding_window_view(np.arange(9), 3), np.broadcast_to(np.arange(3), (2, 3))):
        assert_array_equal(rp.from_dlpack(array, device="reference", copy=False).sum(0).numpy(), array.sum(0))


def test_read_only_stays_read_only() -> None:
    array = GRID.copy()
    array.flags.writeable = False
    x = rp.from_dlpack(array, device="reference")
    with pytest.raises(rp.InvalidArgumentError):
        x[0] = 1
    assert not np.from_dlpack(x).flags.writeable


def test_an_import_holds_the_array_for_as_long_as_it_is_needed() -> None:
    array = GRID.copy()
    alive = weakref.ref(array)
    doubled = rp.from_dlpack(array, device="reference") * 2
    del array
    gc.collect()
    assert alive() is not None
    assert_array_equal(doubled.numpy(), GRID * 2)
    doubled.stream.sync()
    # A thread of the device's lets it go.
    deadline = time.monotonic() + 30
    while alive() is not None and time.monotonic() < deadline:
        time.sleep(0.001)
    assert alive() is None


def test_a_copy_goes_to_any_device_and_back(device: rp.Device) -> None:
    array = GRID.copy()
    x = rp.from_dlpack(array[::-1], device=device, copy=True)
    array[:] = 0
    assert_array_equal(np.from_dlpack(x, device="cpu"), GRID[::-1])
    if device.name.startswith(("vulkan", "cuda")):
        with pytest.raises(BufferError, match="without a copy"):
            rp.from_dlpack(array, device=device, copy=False)
        with pytest.raises(BufferError, match="can only be copied"):
            np.from_dlpack(x, device="cpu", copy=False)


def test_empty_arrays_pass_and_foreign_types_do_not() -> None:
    assert np.from_dlpack(rp.from_dlpack(np.zeros((0, 3)), device="reference")).shape == (0, 3)
    with pytest.raises(rp.InvalidArgumentError, match="elements"):
        rp.from_dlpack(np.zeros(1, np.complex64), device="reference")
    with pytest.raises(TypeError, match="DLPack"):
        rp.from_dlpack([1])


def test_what_was_never_computed_is_not_exported() -> None:
    with pytest.raises(rp.KernelFaultError):
        np.from_dlpack(rp.arange(3)[[5]])
