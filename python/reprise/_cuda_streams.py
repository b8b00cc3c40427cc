"""DLPack names a stream by a bare handle, which is safe to use later only while something keeps the stream alive."""

import sys


def owner_of(handle: int, card: int) -> object | None:
    """The current stream of PyTorch or CuPy, if `handle` is its own. Neither is imported for this."""
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        stream = torch.cuda.current_stream(card)
        if stream.cuda_stream == handle:
            return stream
    cupy = sys.modules.get("cupy")
    if cupy is not None:
        stream = cupy.cuda.get_current_stream(card)
        if stream.ptr == handle:
            return stream
    return None
