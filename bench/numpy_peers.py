"""What NumPy achieves on this machine, with the sizes that `reprise bench` gives the CPU.

Usage: python3 numpy_peers.py PART..., where the parts are named as those of `reprise bench`.
The chain needs SciPy, since NumPy has no erf.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

RANDOM = np.random.default_rng(1)


def median_us(body: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        body()
        times.append((time.perf_counter() - start) * 1e6)
    return statistics.median(times[1:])


def normal(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def softmax(x: np.ndarray) -> np.ndarray:
    shares = np.exp(x - x.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


def rms_norm(x: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gain


def tensor() -> None:
    x, y, gain = normal(2048, 8192), normal(2048, 8192), normal(8192)

    def report(name: str, passes: int, body: Callable[[], object]) -> None:
        print(f"{name}: {passes * x.nbytes / median_us(body) / 1e3:.2f} GB/s")

    report("softmax", 2, lambda: softmax(x))
    report("rms_norm", 2, lambda: rms_norm(x, gain))
    report("sum", 1, x.sum)
    try:
        from scipy.special import erf
    except ImportError as error:
        print(f"the chain is not measured: {error}", file=sys.stderr)
        return

    def chain() -> np.ndarray:
        t = x * y + 1
        return 0.5 * t * (1 + erf(t * 0.5**0.5)) * x

    report("chain", 3, chain)


def matmul() -> None:
    m = normal(1024, 1024)
    print(f"matmul: {2 * len(m) ** 3 / median_us(lambda: m @ m) / 1e6:.4f} TFLOP/s")


def random_keys() -> np.ndarray:
    return RANDOM.integers(0, 2**31, 1 << 22, dtype=np.int32)


def sort() -> None:
    keys = random_keys()
    print(f"sort with indices: {median_us(lambda: keys[keys.argsort(kind='stable')]):.0f} us")
    print(f"sort of keys: {median_us(lambda: np.sort(keys)):.0f} us")


def scan() -> None:
    keys = random_keys()
    sums = np.empty_like(keys)
    print(f"scan: {median_us(lambda: keys.cumsum(dtype=np.int32, out=sums)):.0f} us")


def decode(layers: int, width: int, hidden: int, heads: int, kv: int, vocab: int) -> None:
    """One greedy step with 256 cached positions, in f32, since NumPy has no bf16."""
    size, context = width // heads, 256
    shapes = [((heads + 2 * kv) * size, width), (width, width), (2 * hidden, width), (width, hidden)]
    blocks = [[normal(*shape) * 0.02 for shape in shapes] + [normal(2, kv, context, size)] for _ in range(layers)]
    embedding, gain = normal(vocab, width) * 0.02, np.ones(width, np.float32)
    angles = ((context - 1) * 1e4 ** (-np.arange(0, size, 2) / size)).astype(np.float32)
    cos, sin = np.cos(angles), np.sin(angles)

    def rotate(t: np.ndarray) -> np.ndarray:
        low, high = t[:, : size // 2], t[:, size // 2 :]
        return np.concatenate((low * cos - high * sin, high * cos + low * sin), -1)

    def step() -> int:
        x = embedding[1]
        for qkv, out, gate_up, down, (keys, values) in blocks:
            q, k, v = np.split((qkv @ rms_norm(x, gain)).reshape(-1, size), [heads, heads + kv])
            keys[:, -1], values[:, -1] = rotate(k), v
            scores = rotate(q).reshape(kv, -1, size) @ keys.swapaxes(1, 2) * size**-0.5
            x = x + out @ (softmax(scores) @ values).ravel()
            gate, up = np.split(gate_up @ rms_norm(x, gain), 2)
            x = x + down @ (gate / (1 + np.exp(-gate)) * up)
        return int((embedding @ rms_norm(x, gain)).argmax())

    print(f"a token: {median_us(step):.0f} us")


PARTS: dict[str, Callable[[], None]] = {
    "tensor": tensor,
    "matmul": matmul,
    "sort": sort,
    "scan": scan,
    "decode-135m": partial(decode, 30, 576, 1536, 9, 3, 49152),
    "decode-1b": partial(decode, 16, 2048, 8192, 32, 8, 128256),
}

if __name__ == "__main__":
    print("NumPy", np.__version__)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
