"""What the library raises: a class for each of its error codes, which is also the nearest of Python's own."""


class Error(Exception):
    """`argument`, `expected` and `received` hold what the message says, or are empty."""

    code: str
    argument: str = ""
    expected: str = ""
    received: str = ""


class InvalidArgumentError(Error, ValueError):
    code = "invalid_argument"


class InvalidStateError(Error, RuntimeError):
    code = "invalid_state"


class UnsupportedError(Error, NotImplementedError):
    code = "unsupported"


class CompileFailedError(Error, RuntimeError):
    code = "compile_failed"


class OutOfMemoryError(Error, MemoryError):
    code = "out_of_memory"


class TooLargeError(Error, ValueError):
    code = "too_large"


class KernelFaultError(Error, RuntimeError):
    code = "kernel_fault"


class NotComputedError(Error, RuntimeError):
    code = "not_computed"


class IncompleteRecordingError(Error, RuntimeError):
    code = "incomplete_recording"


class NotConvergedError(Error, RuntimeError):
    code = "not_converged"


class DisposedError(Error, RuntimeError):
    code = "disposed"


class DeviceLostError(Error, RuntimeError):
    code = "device_lost"


class UnauthorizedError(Error, PermissionError):
    code = "unauthorized"


class CancelledError(Error, RuntimeError):
    code = "cancelled"


class BadFileError(Error, OSError):
    code = "bad_file"


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}
