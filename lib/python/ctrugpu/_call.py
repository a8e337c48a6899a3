"""Turns the caller's arguments into one call of the C API, or says what is wrong with them."""

import functools
import math
import operator
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, Protocol, SupportsIndex, TypeAlias, TypeVar

import numpy as np

from . import _core, _cuda


class Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class DLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array: TypeAlias = Buffer | DLPack
Result: TypeAlias = Any  # a NumPy array, an array of the CUDA inputs' library, or what `out` gave
SlotNumbers: TypeAlias = SupportsIndex | Sequence[int] | Array

SLOT_BITS = 32

_Parameters = ParamSpec("_Parameters")
_Returned = TypeVar("_Returned")


def releases_buffers(method: Callable[_Parameters, _Returned]) -> Callable[_Parameters, _Returned]:
    """Makes a method let go of the caller's arrays when it raises.

    An exception's traceback keeps the local variables of every frame. Ours include views of the caller's
    buffers, and a bytearray or mmap cannot be resized or closed while a view of it exists.
    """

    @functools.wraps(method)
    def wrapper(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Returned:
        try:
            return method(*args, **kwargs)
        except BaseException as error:
            del args, kwargs
            traceback.clear_frames(error.__traceback__)
            raise

    return wrapper


def as_unsigned(name: str, value: SupportsIndex, bits: int = 63) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name}: expected an integer, found {type(value).__name__}") from None
    if not 0 <= number < 2**bits:
        raise ValueError(f"{name}: expected a number from 0 to {2**bits - 1}, found {number}")
    return number


def _describe(array: object) -> str:
    """Names the array's type for a message. It never shows the contents, which may be secret."""
    items = array.format if isinstance(array, memoryview) else getattr(array, "dtype", None)
    return type(array).__name__ + ("" if items is None else f" of {items}")


def _as_buffer(array: Any) -> memoryview | None:
    """nanobind needs a buffer's strides. ctypes leaves them out, and a memoryview fills them in."""
    try:
        return memoryview(array)
    except TypeError:
        return None


class Call:
    """One call of ctrugpu_run. Add its inputs, and then run it. A `field` names a buffer of ctrugpu_call."""

    def __init__(
        self,
        handle: _core.Handle,
        device: int,
        pools: Mapping[str, _core.OutputPool],
        key_set: _core.KeySet | None = None,
    ) -> None:
        self._handle = handle
        self._pools = pools
        self._device = device
        self._key_set = key_set
        self._views: dict[str, _core.View] = {}
        self._flags = 0
        self._exports = _cuda.Exports()
        self._like: object = None  # the CUDA array whose library allocates the outputs, if any

    def add_input(self, field: str, array: Array, size: int, *, name: str = "", flag: int = 0) -> int:
        """Adds records of `size` bytes, and returns their number. Messages call them `name`, if given."""
        name = name or field
        self._flags |= flag
        exported = len(self._exports.arrays)
        rows = self._count_records(name, self._add_view(field, name, array), size)
        if self._like is None and len(self._exports.arrays) > exported:
            self._like = array
        return rows

    def add_keys(self, public_keys: Array | None, secret_keys: Array | None) -> int:
        """Adds public keys, secret keys, or as many of each, and returns their number."""
        counts = []
        if public_keys is not None:
            counts.append(self.add_input("public_keys", public_keys, self._handle.public_key_size))
        if secret_keys is not None:
            counts.append(self.add_input("secret_keys", secret_keys, self._handle.secret_key_size))
        if not counts:
            raise TypeError("expected public_keys, secret_keys or both, found neither")
        check_count("secret_keys", counts[-1], counts[0])
        return counts[0]

    def add_key_seeds(self, seeds: Array) -> int:
        return self.add_input("seeds", seeds, self._handle.key_seed_size, flag=_core.FROM_SEEDS)

    def add_encaps_seeds(self, seeds: Array) -> int:
        size, flag = self._handle.encaps_seed_size, _core.SEEDED_ENCAPS_FOR_TESTS
        return self.add_input("seeds", seeds, size, name="seeds_for_tests", flag=flag)

    def add_slots(self, slots: SlotNumbers) -> int:
        numbers: Any = slots
        if _cuda.device_of("slots", slots) is None:
            numbers = np.atleast_1d(numbers)
            if numbers.size != 0 and numbers.dtype.kind not in "iu":
                raise TypeError(f"slots: expected integers, found {_describe(numbers)}")
            if numbers.size != 0 and numbers.dtype != np.uint32:
                as_unsigned("slots", numbers.min(), SLOT_BITS)
                as_unsigned("slots", numbers.max(), SLOT_BITS)
            numbers = np.ascontiguousarray(numbers, np.uint32)
        shape = self._add_view("slots", "slots", numbers, bits=SLOT_BITS).shape
        if len(shape) > 1:
            raise ValueError(f"slots: expected one dimension, found shape {tuple(shape)}")
        return math.prod(shape)

    def place_like(self, array: Array | None) -> None:
        if array is None:
            return
        if not hasattr(array, "__dlpack_device__"):
            raise TypeError(f"like: expected a DLPack array, found {_describe(array)}")
        self._like = array if self._is_on_gpu("like", array) else None

    def run(
        self, operation: int, count: int, out: Any = None, statuses: Array | None = None, **sizes: int
    ) -> Result:
        """`sizes` gives each output's field and record size. Returns the one output, or a tuple of them."""
        if statuses is not None:
            self._add_output("statuses", "statuses", statuses, count, 1)
        if out is None:
            arrays = [self._allocate(field, count, size) for field, size in sizes.items()]
        elif len(sizes) == 1:
            arrays = [out]
        elif isinstance(out, tuple | list) and len(out) == len(sizes):
            arrays = list(out)
        else:
            raise TypeError(f"out: expected a pair ({', '.join(sizes)}), found {_describe(out)}")
        for (field, size), array in zip(sizes.items(), arrays, strict=True):
            self._add_output(field, f"out ({field})", array, count, size, given=out is not None)
        stream = self._exports.stream if self._exports.arrays else 0
        flags = self._flags | (_core.AFTER_STREAM if stream else 0)
        self._handle.run(operation, flags, count, stream, self._key_set, **self._views)
        return arrays[0] if len(arrays) == 1 else tuple(arrays)

    def _allocate(self, field: str, count: int, size: int) -> Result:
        if self._like is not None:
            return _cuda.empty_like(self._like, (count, size), self._device)
        try:
            return self._pools[field].allocate_array(count, size)
        except MemoryError:
            raise MemoryError(f"cannot allocate {count} records of {size} bytes") from None

    def _add_output(
        self, field: str, name: str, array: Array, count: int, size: int, given: bool = True
    ) -> None:
        if given and _cuda.belongs_to("jax", array):  # JAX does not mark its exports as read-only
            raise TypeError(f"{name}: expected a writable array, and JAX's are immutable")
        view = self._add_view(field, name, array, is_output=True)
        if self._count_records(name, view, size) != count:
            shape = (count,) if size == 1 else (count, size)
            raise ValueError(f"{name}: expected shape {shape}, found {tuple(view.shape)}")

    def _is_on_gpu(self, name: str, array: Array) -> bool:
        device = _cuda.device_of(name, array)
        if device not in (None, self._device):  # the library follows streams only on its first GPU
            raise ValueError(
                f"{name}: expected memory on GPU {self._device}, found GPU {device}; "
                f"open the KEM with devices=[{device}]"
            )
        return device is not None

    def _add_view(
        self, field: str, name: str, array: Array, is_output: bool = False, bits: int = 8
    ) -> _core.View:
        source: object = array
        if self._is_on_gpu(name, array):
            source = self._exports.add(array)
        elif not hasattr(array, "__dlpack_device__"):
            source = _as_buffer(array)
        view = None if source is None else _core.View.of(source, is_output)
        if view is None or view.integer_bits != bits:
            kind = "a writable" if is_output else "bytes, a" if bits == 8 else "a"
            raise TypeError(
                f"{name}: expected {kind} buffer or DLPack array of uint{bits}, found {_describe(array)}"
            )
        if not view.contiguous:
            raise ValueError(f"{name}: expected a C-contiguous array, found a strided one; copy it first")
        self._views[field] = view
        return view

    @staticmethod
    def _count_records(name: str, view: _core.View, size: int) -> int:
        match view.shape:
            case [rows, width] if width == size:
                return rows
            case [length] if length % size == 0:
                return length // size
        found = tuple(view.shape)
        raise ValueError(f"{name}: expected shape (n, {size}) or (n * {size},), found {found}")


def check_count(name: str, found: int, count: int, *, or_one: bool = False) -> None:
    if found != count and not (or_one and found == 1):
        also = ", or one for all" if or_one and count != 1 else ""
        raise ValueError(f"{name}: expected {count} (one a record){also}, found {found}")
