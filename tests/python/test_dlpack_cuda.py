"""These need a card, and PyTorch or CuPy. A kernel that spins for a while stands for work that has not finished."""

from typing import Any

import pytest

import reprise as rp

SPIN_CYCLES = 600_000_000


@pytest.fixture
def torch(cuda: rp.Device) -> Any:
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(cuda: rp.Device) -> Any:
    return pytest.importorskip("cupy")


def doubled(torch: Any, x: Any, *, waits: bool = True) -> Any:
    ours = rp.from_dlpack(x)
    ours *= 2
    return torch.from_dlpack(ours if waits else ours.without_waiting())


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int64"])
def test_a_pytorch_view_passes_through_at_its_address(torch: Any, dtype: str) -> None:
    whole = torch.arange(24, device="cuda").reshape(4, 6).to(getattr(torch, dtype))
    expected = whole.clone()
    expected[1:, ::2] *= 2
    x = whole[1:, ::2].T
    back = doubled(torch, x)
    assert (back.data_ptr(), back.stride()) == (x.data_ptr(), x.stride())
    assert torch.equal(whole, expected)


@pytest.mark.parametrize("busy_is_default", [False, True])
def test_passing_through_does_not_wait_for_another_stream(torch: Any, busy_is_default: bool) -> None:
    busy, own = torch.cuda.default_stream(), torch.cuda.Stream()
    if not busy_is_default:
        busy, own = own, busy
    with torch.cuda.stream(own):
        x = doubled(torch, torch.ones(4096, device="cuda"))
    torch.cuda.synchronize()
    with torch.cuda.stream(busy):
        torch.cuda._sleep(SPIN_CYCLES)
    with torch.cuda.stream(own):
        back = doubled(torch, x)
    assert not busy.query()
    assert back.data_ptr() == x.data_ptr()
    torch.cuda.synchronize()
    assert back.unique().tolist() == [4]


@pytest.mark.parametrize("is_default", [False, True])
def test_streams_keep_their_order_with_no_wait_on_the_host(torch: Any, is_default: bool) -> None:
    stream = torch.cuda.default_stream() if is_default else torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x = torch.zeros(4096, device="cuda")
        # Loading a kernel for the first time may wait for the card.
        result = doubled(torch, x.fill_(1), waits=False) + 1
        del result
        torch.cuda.synchronize()
        torch.cuda._sleep(SPIN_CYCLES)
        result = doubled(torch, x.fill_(3), waits=False) + 1
        assert not stream.query()
        assert result.unique().tolist() == [7]


@pytest.mark.parametrize("is_default", [False, True])
def test_memory_that_pytorch_drops_is_not_reused_under_its_kernels(torch: Any, is_default: bool) -> None:
    with torch.cuda.stream(torch.cuda.default_stream() if is_default else torch.cuda.Stream()):
        for spin_cycles in (0, SPIN_CYCLES):
            lent = torch.from_dlpack(rp.full(2**16, 1.0, device="cuda"))
            torch.cuda._sleep(spin_cycles)
            result = lent + 1
            del lent
            others = [rp.full(2**16, 9.0, device="cuda") for _ in range(4)]
            others[0].stream.flush()
            assert result.unique().tolist() == [2]


def test_a_cupy_array_passes_through_at_its_address_and_in_order(cupy: Any) -> None:
    late = cupy.ElementwiseKernel(
        "int64 cycles", "float32 x", "for (auto end = clock64() + cycles; clock64() < end;) {} x = cycles > 0 ? 3 : 1"
    )
    for cycles, expected in ((0, 3), (SPIN_CYCLES, 7)):
        with cupy.cuda.Stream(non_blocking=True):
            x = late(cycles, size=256)
            ours = rp.from_dlpack(x)
            ours *= 2
            back = cupy.from_dlpack(ours.without_waiting())
            assert back.data.ptr == x.data.ptr
            assert set((back + 1).get().tolist()) == {expected}


def test_a_fault_on_the_card_is_raised_by_the_export(torch: Any) -> None:
    with pytest.raises(rp.KernelFaultError):
        torch.from_dlpack(rp.arange(3, device="cuda")[[5]])


def test_pytorchs_host_tensors_are_shared_too(torch: Any) -> None:
    x = torch.ones(3, dtype=torch.bfloat16)
    assert doubled(torch, x).data_ptr() == x.data_ptr()
    assert x.tolist() == [2, 2, 2]
