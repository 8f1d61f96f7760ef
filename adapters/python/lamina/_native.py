"""Calls into the C library, and the life of its handles.

ctypes passes a Python int as a C int, so give any other number, and any address, its ctypes type.
"""

from __future__ import annotations

import ctypes
import inspect
import operator
import os
import threading
import warnings
from ctypes import byref, c_char_p, c_void_p
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence, SupportsIndex, TypeVar

from . import _errors

LIBRARY_PATH = os.environ.get("LAMINA_LIBRARY") or str(Path(__file__).resolve().with_name("liblamina.so"))
try:
    # A CDLL releases the GIL during each call.
    library = ctypes.CDLL(LIBRARY_PATH)
except OSError as error:
    raise ImportError(f"Lamina's library did not load: {error}; install what it lacks, or build it again") from None
library.lamina_last_error.restype = library.lamina_version.restype = c_char_p
library.lamina_stop_on_interrupt.restype = c_void_p
library.lamina_default_channel_color.restype = ctypes.c_uint32

_ERRORS: dict[int, type[Exception]] = {
    1: _errors.InvalidArgument, 2: _errors.Unsupported, 3: _errors.FileError, 4: _errors.Cancelled,
    5: _errors.DeviceError, 6: _errors.DeviceUnavailable, 7: _errors.OutOfDeviceMemory, 8: _errors.DeviceLost,
    9: MemoryError,
}
_ON_INTERRUPT: int = library.lamina_stop_on_interrupt()

#: By thread: what a callback raised, which could not pass through the library.
pending_exceptions: dict[int, BaseException] = {}


def warn_caller(lines: str) -> None:
    """Gives a `ScanWarning` for each line, which points at the user's call into this package."""
    for line in lines.splitlines():
        level, caller = 1, inspect.currentframe()
        while caller is not None and caller.f_globals.get("__package__") == __package__:
            level, caller = level + 1, caller.f_back
        warnings.warn(line, _errors.ScanWarning, stacklevel=level)


def check(status: int) -> None:
    if pending_exceptions and threading.get_ident() in pending_exceptions:
        raise pending_exceptions.pop(threading.get_ident())
    if status != 0:
        raise _ERRORS.get(status, _errors.Error)(decode(library.lamina_last_error()))


def decode(text: bytes | None) -> str:
    return (text or b"").decode("utf-8", "replace")


def encode(text: str | bytes) -> bytes:
    encoded = text.encode() if isinstance(text, str) else text
    if b"\0" in encoded:
        raise _errors.InvalidArgument(f"{text!r} holds a NUL")
    return encoded


def text_array(texts: Iterable[str | bytes]) -> ctypes.Array[c_char_p]:
    """A C array that ends with NULL."""
    encoded = [encode(text) for text in texts]
    return (c_char_p * (len(encoded) + 1))(*encoded)


def take_text(text: c_void_p) -> str:
    try:
        return decode(ctypes.cast(text, c_char_p).value)
    finally:
        library.lamina_text_release(text)


def int32(number: SupportsIndex) -> int:
    """Checks the range, as ctypes would silently truncate a larger number."""
    value = operator.index(number)
    if not -2**31 <= value < 2**31:
        raise _errors.InvalidArgument(f"{value} is too large")
    return value


def enum_index(name: str, names: Sequence[str], noun: str) -> int:
    if name not in names:
        raise _errors.InvalidArgument(f"there is no {noun} {name!r}; use one of {', '.join(names)}")
    return names.index(name)


Result = TypeVar("Result")


def interruptible(call: Callable[[int | None], Result]) -> Result:
    """Gives `call` the stop that Ctrl-C requests. Python's own handler raises as soon as the call has returned."""
    if threading.get_ident() != threading.main_thread().ident:
        return call(None)
    while True:
        try:
            return call(_ON_INTERRUPT)
        except _errors.Cancelled:
            pass  # The program's handler raised nothing, so it wants the work done.


def call_with_warnings(options: Any, function: Callable[..., int], *arguments: Any) -> None:
    """Makes a C call that Ctrl-C ends through `options.stop`. Its last argument, for the warnings, is added here."""
    text = c_void_p()

    def call(stop: int | None) -> None:
        options.stop = stop
        check(function(*arguments, byref(text)))

    interruptible(call)
    warn_caller(take_text(text))


class Handle:
    """Owns a C handle, and in `keep` what must outlive it. A call holds a reference, so no thread can free it early."""

    __slots__ = ("_as_parameter_", "_release", "keep")

    def __init__(self, release: Callable[[c_void_p], object], keep: Any = None, address: int | None = None) -> None:
        self._as_parameter_ = c_void_p(address)
        self._release = release
        self.keep = keep

    def __del__(self) -> None:
        self.release()

    def release(self) -> None:
        pointer, self._as_parameter_ = self._as_parameter_, c_void_p()
        self._release(pointer)

    @property
    def address(self) -> int | None:
        return self._as_parameter_.value

    @property
    def result(self) -> Any:
        """The output argument through which a C call stores the new handle."""
        return byref(self._as_parameter_)


def address_array(handles: Sequence[Handle]) -> Any:
    """A C array of the handles, which keeps them alive."""
    array: Any = (c_void_p * len(handles))(*(handle.address for handle in handles))
    array.handles = handles
    return array


def create(make: Callable[..., int], release: Callable[[c_void_p], object], *arguments: Any,
           keep: Any = None) -> Handle:
    handle = Handle(release, keep)
    try:
        check(make(*arguments, handle.result))
    except BaseException:
        # Ctrl-C raises after the call has succeeded, and a notebook keeps the traceback, with this handle in it.
        handle.release()
        raise
    return handle


class ForeignMemory:
    """Lets NumPy view memory that a handle owns."""

    def __init__(self, owner: object, address: int | None, shape: tuple[int, ...], typestr: str, *, writable: bool,
                 strides: tuple[int, ...] | None = None) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3, "data": (address, not writable), "shape": shape, "typestr": typestr, "strides": strides}


Self = TypeVar("Self", bound="Resource")


class Resource:
    """The base of objects that own a C handle. It is freed when Python drops it, at `close()`, or after `with`."""

    _live_handle: Handle | None = None

    @property
    def _handle(self) -> Handle:
        handle = self._live_handle
        if handle is None:
            raise _errors.InvalidArgument(f"this {type(self).__name__} is closed")
        return handle

    @property
    def closed(self) -> bool:
        return self._live_handle is None

    def close(self) -> None:
        """Frees it, as soon as no call, array or tensor uses it. Any later use raises `InvalidArgument`."""
        self._live_handle = None

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str | tuple[Any, ...]:
        raise TypeError(f"a {type(self).__name__} belongs to its process, and cannot be copied or pickled")


def remedy_for_stack(given: object) -> str:
    """The end of a message that says how to make a stack of `given`."""
    if isinstance(given, (str, bytes, os.PathLike)):
        return "; read the file with lamina.load, or labels with lamina.load_labels"
    if hasattr(given, "shape"):
        return "; make one with lamina.Stack(array, spacing_mm=...), or with axes=... and affine=scan.affine"
    return ""


def handle_of(given: object, kind: type[Any]) -> Handle:
    if not isinstance(given, kind):
        remedy = remedy_for_stack(given) if kind.__name__ == "Stack" else ""
        raise TypeError(f"expected a lamina.{kind.__name__}, and not a {type(given).__name__}{remedy}")
    handle: Handle = given._handle
    return handle
