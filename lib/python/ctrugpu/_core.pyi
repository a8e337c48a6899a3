from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The constants of ctrugpu.h, without their prefix.
KEYGEN: int
ENCAPS: int
DECAPS: int
PUBLIC_KEYS: int
CHECK_KEYS: int
LOAD_KEYS: int
EXPORT_KEYS: int
ERASE_KEYS: int
AFTER_STREAM: int
FROM_SEEDS: int
SEEDED_ENCAPS_FOR_TESTS: int
OK: int
USAGE: int
BAD_INPUT: int

VERSION: str
SCHEMES: list[str]
BACKENDS: list[str]

class BadKeyError(ValueError): ...
class UnavailableError(RuntimeError): ...

class OutputPool:
    def __init__(self, is_secret: bool) -> None: ...
    def allocate_array(self, count: int, size: int, /) -> NDArray[np.uint8]: ...

class View:
    @staticmethod
    def of(source: object, is_output: bool, /) -> View | None: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def contiguous(self) -> bool: ...
    @property
    def integer_bits(self) -> int: ...  # 0 for anything but integers

class KeySet:
    def __init__(self, handle: Handle, count: int, /) -> None: ...

class Handle:
    def __init__(
        self, scheme: str, backend: str, devices: Sequence[int], threads: int, gpu_memory: int, /
    ) -> None: ...
    @property
    def inherited(self) -> bool: ...  # true in a child of the process that opened it
    @property
    def public_key_size(self) -> int: ...
    @property
    def secret_key_size(self) -> int: ...
    @property
    def ciphertext_size(self) -> int: ...
    @property
    def shared_secret_size(self) -> int: ...
    @property
    def key_seed_size(self) -> int: ...
    @property
    def encaps_seed_size(self) -> int: ...
    def run(
        self, operation: int, flags: int, count: int, stream: int, key_set: KeySet | None, **buffers: View
    ) -> None: ...
