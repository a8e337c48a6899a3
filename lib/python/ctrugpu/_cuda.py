"""Other libraries' CUDA arrays: how a call waits for their streams, and how it allocates new ones."""

import sys
from collections.abc import Callable
from typing import Any

# DLPack's numbers for device types, and for streams.
_HOST_TYPES = (1, 3)  # ordinary and pinned
_CUDA_TYPES = (2, 13)  # device and managed
_LEGACY_STREAM = 1


def device_of(name: str, array: Any) -> int | None:
    """CUDA's index of the GPU that holds the array, or None for the host."""
    if not hasattr(array, "__dlpack_device__"):
        return None
    if belongs_to("torch", array) and array.is_cuda:
        return int(array.get_device())
    kind, index = array.__dlpack_device__()
    if kind not in _HOST_TYPES + _CUDA_TYPES:
        raise ValueError(f"{name}: expected host or CUDA memory, found DLPack device type {int(kind)}")
    return int(index) if kind in _CUDA_TYPES else None


def _export(array: Any, stream: int) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0 takes no max_version
        return array.__dlpack__(stream=stream)


class Exports:
    """The CUDA arrays of one call, and a stream that waits for all pending work on them.

    PyTorch's __dlpack__ is slow enough to add a tenth to a call of 262,144 records. So if the first array is
    a tensor, `stream` is PyTorch's current stream, and tensors are exported with no synchronisation.
    """

    def __init__(self) -> None:
        self.arrays: list[object] = []
        self.stream = _LEGACY_STREAM  # CUDA and DLPack give this stream the same number

    def add(self, array: Any) -> object:
        """Makes `stream` wait for the array, and returns the array's DLPack capsule."""
        self.arrays.append(array)
        if not (belongs_to("torch", array) and belongs_to("torch", self.arrays[0])):
            return _export(array, self.stream)
        torch = sys.modules["torch"]
        if len(self.arrays) == 1:
            self.stream = torch.cuda.current_stream(array.get_device()).cuda_stream or _LEGACY_STREAM
        return torch.utils.dlpack.to_dlpack(array)


def _torch_empty(torch: Any, shape: tuple[int, int], device: int) -> Any:
    return torch.empty(shape, dtype=torch.uint8, device=torch.device("cuda", device))


def _cupy_empty(cupy: Any, shape: tuple[int, int], device: int) -> Any:
    with cupy.cuda.Device(device):
        return cupy.empty(shape, cupy.uint8)


def _jax_empty(jax: Any, shape: tuple[int, int], device: int) -> Any:
    (holder,) = (each for each in jax.local_devices(backend="gpu") if each.local_hardware_id == device)
    return jax.numpy.empty(shape, "uint8", device=holder)


# The name of each library's array class, and the function that allocates such an array.
_LIBRARIES: dict[str, tuple[str, Callable[[Any, tuple[int, int], int], Any]]] = {
    "torch": ("Tensor", _torch_empty),
    "cupy": ("ndarray", _cupy_empty),
    "jax": ("Array", _jax_empty),
}


def belongs_to(library: str, array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get(library), _LIBRARIES[library][0], ()))


def empty_like(array: object, shape: tuple[int, int], device: int) -> Any:
    """Allocates through the array's library, since only it knows when its streams are done with memory."""
    imported = [name for name in _LIBRARIES if sys.modules.get(name)]
    if not imported:
        raise TypeError(f"CUDA outputs are made by one of {', '.join(_LIBRARIES)}; import one, or give out=")
    library = next((name for name in imported if belongs_to(name, array)), imported[0])
    return _LIBRARIES[library][1](sys.modules[library], shape, device)
