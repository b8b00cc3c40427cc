import operator
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

import reprise as rp

ROOT = Path(__file__).resolve().parents[2]
TABLE = (ROOT / "include/reprise/tensor/op_table.inc").read_text()
ROWS = re.findall(r"^REPRISE_(UNARY|BINARY|TERNARY|REDUCTION)\((\w+), (\w+)", TABLE, re.MULTILINE)
NOT_IN_NUMPY = {
    "rsqrt": lambda a: a**-0.5,
    "erf": scipy.special.erf,
    "erfc": scipy.special.erfc,
    "lgamma": scipy.special.gammaln,
    "tgamma": scipy.special.gamma,
    "relu": lambda a: np.maximum(a, 0),
    "sigmoid": scipy.special.expit,
    "silu": lambda a: a * scipy.special.expit(a),
    "gelu": lambda a: a * scipy.special.ndtr(a),
}
CUBE = np.arange(60, dtype=np.int32).reshape(3, 4, 5)


def assert_same(ours: rp.Tensor, theirs: Any) -> None:
    assert ours.shape == np.shape(theirs)
    assert_allclose(ours.numpy(), theirs, rtol=1e-5, atol=1e-6)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("kind", "name", "types"), ROWS)
def test_each_row_of_the_op_table_is_a_function_like_numpys(kind: str, name: str, types: str) -> None:
    values = np.array([[0.25, 1.5, 3], [2, 0.5, 7], [4, 6, 0.75]], np.int32 if types in ("bits", "integers") else "f")
    operands = [values] if kind == "REDUCTION" else values[: ["UNARY", "BINARY", "TERNARY"].index(kind) + 1]
    theirs: Any = NOT_IN_NUMPY.get(name) or getattr(np, name)
    assert_same(getattr(rp, name)(*map(rp.tensor, operands)), theirs(*operands))


def test_each_tensor_function_of_the_headers_is_bound() -> None:
    headers = "".join(path.read_text() for path in (ROOT / "include/reprise/tensor").glob("*.hpp"))
    names = set(re.findall(r"^(?:Tensor|ValuesAndIndices|NamedTensors|void) (\w+)\(", headers, re.MULTILINE))
    spelled_otherwise = {"cast", "copy", "slice", "map", "reduce"}
    assert len(names) > 40
    assert {name for name in names - spelled_otherwise if not hasattr(rp, name)} == set()


@pytest.mark.parametrize(
    "name", "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift eq ne lt le gt ge".split()
)
def test_an_operator_takes_tensors_and_numbers_on_either_side(name: str) -> None:
    apply = getattr(operator, name)
    a, b = np.array([7, 2, 3], np.int32), np.array([2, 5, 3], np.int32)
    assert_same(apply(rp.tensor(a), rp.tensor(b)), apply(a, b))
    assert_same(apply(rp.tensor(a), 3), apply(a, 3))
    assert_same(apply(np.int32(3), rp.tensor(b)), apply(3, b))


@pytest.mark.parametrize("other", [np.arange(2), [0, 1], (0, 1), 2**70, 1j], ids=str)
@pytest.mark.parametrize("apply", [operator.eq, operator.ne, operator.add])
def test_an_operator_refuses_an_array_on_either_side(apply: Any, other: Any) -> None:
    for operands in ((rp.arange(2), other), (other, rp.arange(2))):
        with pytest.raises(TypeError, match="reprise.tensor"):
            apply(*operands)


def test_a_product_in_place_writes_through_views_and_keeps_the_shape() -> None:
    x = rp.tensor([[1, 2], [3, 4]])
    row = x[0]
    x @= x
    assert row.tolist() == [7, 10]
    with pytest.raises(rp.InvalidArgumentError, match="in place"):
        x @= x[:, :1]


def test_an_operator_in_place_writes_through_views_and_keeps_the_kind() -> None:
    x = rp.arange(4)
    view = x[1:3]
    view *= 10
    x[3:] += 1
    assert x.tolist() == [0, 10, 20, 4]
    with pytest.raises(rp.InvalidArgumentError, match="i32"):
        x /= 2


S = np.s_
INDICES = [1, -1, (), S[1:], S[::-2], S[..., 2], S[1, None, ::-1, -3:], S[:, 5:], S[2, 3, 4], S[None, ..., None]]
INDICES += [S[-(10**30) : 10**30], np.int64(2)]


@pytest.mark.parametrize(
    "index", [*INDICES, [2, 0, -1], [], range(0), S[:, [[0, 1]]], S[1, [0, 3]], S[1, :, [0, 3]]], ids=str
)
def test_indexing_is_numpys(index: Any) -> None:
    assert_same(rp.tensor(CUBE)[index], CUBE[index])


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_assigning_is_numpys(index: Any) -> None:
    ours, theirs = rp.tensor(CUBE), CUBE.copy()
    ours[index] = -CUBE[index]
    theirs[index] = -CUBE[index]
    assert_same(ours, theirs)


@pytest.mark.parametrize(
    "index", [3, -4, 10**30, 1.0, True, "0", (0, 0, 0, 0), (..., ...), ([0], [0]), [True] * 3], ids=str
)
def test_a_bad_index_is_an_index_error(index: Any) -> None:
    with pytest.raises(IndexError):
        rp.tensor(CUBE)[index]


@pytest.mark.parametrize("axis", [None, 1, -1, (0, 2), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_a_reduction_takes_axes_as_numpy_does(axis: Any, keepdims: bool) -> None:
    assert_same(rp.tensor(CUBE).sum(axis, keepdims=keepdims), CUBE.sum(axis, keepdims=keepdims))


M = np.array([[3, 1, 2, 5], [0, 7, 4, 6]], np.float32)
ORDER = np.array([[1, 0], [3, 3]])
CALLS: list[tuple[Callable[[rp.Tensor], rp.Tensor], Any]] = [
    (lambda x: x.reshape(4, -1).T @ x.T.reshape((4, 2)), M.reshape(4, -1).T @ M.T),
    (lambda x: rp.swapaxes(rp.broadcast_to(rp.expand_dims(x, 0), (3, 2, 4)), 0, 2), np.stack([M] * 3).swapaxes(0, 2)),
    (lambda x: rp.concat([x, -x], axis=1), np.hstack([M, -M])),
    (lambda x: rp.pad(x, [(0, 1), (2, 0)], value=9), np.pad(M, [(0, 1), (2, 0)], constant_values=9)),
    (lambda x: rp.pad(x, [(1, 1), (2, 1)], "edge"), np.pad(M, [(1, 1), (2, 1)], "edge")),
    (lambda x: rp.pad(x, [(1, 1), (2, 1)], "reflect"), np.pad(M, [(1, 1), (2, 1)], "reflect")),
    (lambda x: rp.pad(x, [(1, 1), (2, 1)], "wrap"), np.pad(M, [(1, 1), (2, 1)], "wrap")),
    (lambda x: rp.take_along_axis(x, rp.tensor(ORDER), 1), np.take_along_axis(M, ORDER, 1)),
    (lambda x: rp.scatter(x, rp.tensor(ORDER), 1, axis=1, mode="add"), M + [[1, 1, 0, 0], [0, 0, 0, 2]]),
    (lambda x: rp.sort(x, descending=True), -np.sort(-M)),
    (lambda x: rp.argsort(x, 0), np.argsort(M, 0)),
    (lambda x: rp.top_k(x, 2)[1], np.argsort(-M)[:, :2]),
    (lambda x: rp.cumsum(x), np.cumsum(M, 1)),
    (lambda x: x.argmin(1) + x.argmax(), M.argmin(1) + M.argmax()),
    (lambda x: x.var(0) + x.mean(), M.var(0) + M.mean()),
    (lambda x: rp.softmax(x, 0), scipy.special.softmax(M, 0)),
    (
        lambda x: rp.layer_norm(x, bias=x[0], epsilon=1),
        (M - M.mean(1)[:, None]) / (M.var(1)[:, None] + 1) ** 0.5 + M[0],
    ),
    (lambda x: rp.attention(x, x, x, scale=0.1), scipy.special.softmax(0.1 * M @ M.T, 1) @ M),
    (lambda x: rp.full(2, 1.5) + rp.ones((1, 2)) + rp.arange(1, 5, 2) + rp.zeros(()), [[3.5, 5.5]]),
]


@pytest.mark.parametrize(("call", "expected"), CALLS, ids=range(len(CALLS)))
def test_a_function_passes_on_its_arguments(call: Callable[[rp.Tensor], rp.Tensor], expected: Any) -> None:
    assert_same(call(rp.tensor(M)), expected)


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", ">f8"])
def test_an_array_of_any_type_and_layout_comes_back_as_it_went(dtype: str) -> None:
    array = CUBE.astype(dtype).T[::-1]
    back = np.asarray(rp.tensor(array))
    assert back.dtype == array.dtype.newbyteorder("=")
    assert_array_equal(back, array)


def test_pythons_numbers_stay_out_of_64_bits_unless_they_need_them() -> None:
    assert [rp.tensor(each).dtype for each in (1.5, [1], [2**40], True)] == [rp.f32, rp.i32, rp.i64, rp.boolean]
    assert [rp.full(1, each).dtype for each in (1.5, 1, 2**40, 2**63)] == [rp.f32, rp.i32, rp.i64, rp.u64]
    assert rp.tensor([0.1], rp.f64).item() == 0.1
    assert rp.tensor([1.5], rp.bf16).numpy().dtype == np.float32
    for refused in (["a"], [1j], [None]):
        with pytest.raises(rp.InvalidArgumentError, match="bool, integers or floats"):
            rp.tensor(refused)  # type: ignore[arg-type]


def test_arrays_in_a_list_keep_their_type() -> None:
    assert rp.tensor([np.array([0.1]), np.array([0.2])]).tolist() == [[0.1], [0.2]]
    assert rp.tensor([[np.int8(1)]]).dtype == rp.i8


@pytest.mark.parametrize(
    ("values", "name"),
    [([np.float32(1), 2.0], "f32"), ([np.int32(1), 2], "i32"), ([np.float64(1), 2], "f64")],
)
def test_a_python_number_does_not_widen_the_arrays_beside_it(values: Any, name: str) -> None:
    assert rp.tensor(values).dtype == getattr(rp, name)
    assert rp.tensor([rp.tensor(values[0]), values[1]]).dtype == getattr(rp, name)


def test_masked_values_are_not_brought_to_light() -> None:
    assert rp.tensor(np.ma.masked_invalid([1.0])).item() == 1
    with pytest.raises(rp.InvalidArgumentError, match="masked"):
        rp.tensor(np.ma.masked_equal([1, 2], 2))


def test_a_tensor_behaves_as_a_sequence_and_as_a_number() -> None:
    x = rp.tensor([[1, 2], [3, 4]])
    assert [row.tolist() for row in x] == [[1, 2], [3, 4]]
    assert (len(x), int(x[1, 0]), float(x.mean()), bool((x > 3).any())) == (2, 3, 2.5, True)
    assert repr(x) == "<Tensor (2, 2) of i32 on reference:0>".replace("reference:0", x.device.name)
    assert re.findall(r"\d", str(x)) == list("1234")
    assert (f"{x.mean():.2f}", f"{x}") == ("2.50", str(x))
    with pytest.raises(ValueError, match="single element"):
        bool(x)
    with pytest.raises(TypeError):
        list(x[0, 0])


def test_a_loop_fuses_and_then_replays(device: rp.Device) -> None:
    stream = device.new_stream()
    x = rp.tensor(M, device=stream)
    for turn in range(4):
        assert (x * turn + 1).sum().item() == M.sum() * turn + M.size
    stats = rp.tensor_stats(stream)
    assert (stats.segments, stats.hits, stats.launches) == (4, 3, 4)


def test_a_tensor_larger_than_a_staging_slot_is_read_whole(device: rp.Device) -> None:
    values = np.arange(2**20 + 3, dtype=np.uint32)
    assert_array_equal(rp.tensor(values, device=device).to("reference").to(device).numpy(), values)


def test_files_hold_what_was_saved(tmp_path: Path) -> None:
    rp.save_npy(tmp_path / "m.npy", rp.tensor(M).T)
    assert_array_equal(np.load(tmp_path / "m.npy"), M.T)
    rp.save_safetensors(tmp_path / "m.safetensors", {"m": rp.load_npy(tmp_path / "m.npy")}, {"by": "test"})
    tensors, metadata = rp.load_safetensors(str(tmp_path / "m.safetensors"))
    assert_same(tensors["m"], M.T)
    assert metadata == {"by": "test"}
