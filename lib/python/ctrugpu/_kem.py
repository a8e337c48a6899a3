"""The package's two classes, KEM and KeySet."""

from collections.abc import Iterable
from typing import Any, NoReturn

from . import _core
from ._call import SLOT_BITS, Array, Call, Result, SlotNumbers, as_unsigned, check_count, releases_buffers


def _as_name(what: str, value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{what}: expected a name, found {type(value).__name__}")
    if not value.isprintable():
        raise ValueError(f"{what}: expected a name, found {value!r}")
    return value


class KEM:
    """One scheme on one back end.

    Records are the rows of C-contiguous uint8 arrays. An input may be bytes, a buffer or a DLPack array, flat
    or in rows, and is not copied. Outputs are NumPy arrays, or if an input is on a GPU, arrays of its library
    there. `out` gives arrays to write and return in their place.

    A call follows the work on the caller's current CUDA stream, and returns when its results are there. It
    releases the GIL. Threads may share a KEM, and take turns. It holds no keys, and pickles as its settings.

    Args:
        scheme: one of SCHEMES.
        backend: one of BACKENDS. Only "auto" falls back; any other raises UnavailableError if it cannot run.
        devices: CUDA's indices of the GPUs to use. CUDA arrays and key sets belong on the first.
        threads: the maximum number that compute on the CPU, or feed each GPU. By default, as many as help.
        gpu_memory: the maximum bytes to hold on each GPU, not counting key sets. By default, a sixteenth of
            its memory, or 1 GiB if that is more.
    """

    def __init__(
        self,
        scheme: str,
        backend: str = "auto",
        *,
        devices: Iterable[int] = (0,),
        threads: int | None = None,
        gpu_memory: int | None = None,
    ) -> None:
        if not isinstance(devices, Iterable):
            raise TypeError(f"devices: expected a list of indices, found {type(devices).__name__}")
        self._settings: dict[str, Any] = {
            "scheme": _as_name("scheme", scheme),
            "backend": _as_name("backend", backend),
            "devices": tuple(as_unsigned("devices", index, 31) for index in devices),
            "threads": None if threads is None else as_unsigned("threads", threads, 32),
            "gpu_memory": None if gpu_memory is None else as_unsigned("gpu_memory", gpu_memory),
        }
        if not self._settings["devices"]:
            raise ValueError("devices: expected at least one index, found none")
        self._pools = {
            "public_keys": _core.OutputPool(is_secret=False),
            "secret_keys": _core.OutputPool(is_secret=True),
            "ciphertexts": _core.OutputPool(is_secret=False),
            "shared_secrets": _core.OutputPool(is_secret=True),
        }
        try:
            self._handle = self._open()
        except ValueError as error:  # the message names the executable, which the package lacks
            raise ValueError(str(error).replace("'ctrugpu info'", "ctrugpu.SCHEMES")) from None

    @property
    def scheme(self) -> str:
        """The scheme's name."""
        return str(self._settings["scheme"])

    @property
    def backend(self) -> str:
        """The back end that was asked for."""
        return str(self._settings["backend"])

    @property
    def public_key_size(self) -> int:
        """The bytes in one public key."""
        return self._handle.public_key_size

    @property
    def secret_key_size(self) -> int:
        """The bytes in one secret key."""
        return self._handle.secret_key_size

    @property
    def ciphertext_size(self) -> int:
        """The bytes in one ciphertext."""
        return self._handle.ciphertext_size

    @property
    def shared_secret_size(self) -> int:
        """The bytes in one shared secret."""
        return self._handle.shared_secret_size

    @property
    def key_seed_size(self) -> int:
        """The bytes in the seed of one key pair."""
        return self._handle.key_seed_size

    @property
    def encaps_seed_size(self) -> int:
        """The bytes in the seed of one encapsulation."""
        return self._handle.encaps_seed_size

    @releases_buffers
    def keygen(
        self,
        count: int | None = None,
        *,
        seeds: Array | None = None,
        like: Array | None = None,
        out: tuple[Array, Array] | None = None,
    ) -> tuple[Result, Result]:
        """Makes key pairs, and returns (public_keys, secret_keys).

        Args:
            count: how many. By default one, or one for each seed.
            seeds: key_seed_size random bytes for each pair, which are as secret as the key. By default the
                system supplies the randomness.
            like: a DLPack array. If it is on a GPU, the outputs are made there, as arrays of its library.
        """
        call = self._call()
        seed_count = 1 if seeds is None else call.add_key_seeds(seeds)
        count = seed_count if count is None else as_unsigned("count", count)
        if seeds is not None:
            check_count("seeds", seed_count, count)
        call.place_like(like)
        keys: tuple[Result, Result] = call.run(
            _core.KEYGEN, count, out, public_keys=self.public_key_size, secret_keys=self.secret_key_size
        )
        return keys

    @releases_buffers
    def encaps(
        self,
        public_keys: Array,
        count: int | None = None,
        *,
        statuses: Array | None = None,
        out: tuple[Array, Array] | None = None,
        seeds_for_tests: Array | None = None,
    ) -> tuple[Result, Result]:
        """Makes a shared secret for each key, or `count` for one key. Returns (ciphertexts, shared_secrets).

        Args:
            statuses: a uint8 array that gets each record's Status. With it a bad key fails only its own
                record, whose outputs are zeros. Without it, BadKeyError is raised.
            seeds_for_tests: encaps_seed_size bytes for each record, used in place of randomness in
                known-answer tests.
        """
        call = self._call()
        keys = call.add_input("public_keys", public_keys, self.public_key_size)
        count = keys if count is None else as_unsigned("count", count)
        check_count("public_keys", keys, count, or_one=True)
        if seeds_for_tests is not None:
            check_count("seeds_for_tests", call.add_encaps_seeds(seeds_for_tests), count)
        return self._encaps(call, count, out, statuses)

    @releases_buffers
    def decaps(
        self,
        secret_keys: Array,
        ciphertexts: Array,
        *,
        from_seeds: bool = False,
        statuses: Array | None = None,
        out: Array | None = None,
    ) -> Result:
        """Returns the shared secret of each ciphertext, under its own key or one key for all.

        A ciphertext that was changed, or made for another key, gives an unrelated secret and no error. The
        exception is a hybrid's ciphertext with a point of low order, which fails as a bad key does.

        Args:
            from_seeds: `secret_keys` holds the seeds that were given to keygen.
            statuses: as for encaps.
        """
        call = self._call()
        if from_seeds:
            keys = call.add_key_seeds(secret_keys)
        else:
            keys = call.add_input("secret_keys", secret_keys, self.secret_key_size)
        count = call.add_input("ciphertexts", ciphertexts, self.ciphertext_size)
        check_count("secret_keys", keys, count, or_one=True)
        return call.run(_core.DECAPS, count, out, statuses, shared_secrets=self.shared_secret_size)

    @releases_buffers
    def public_keys(
        self, secret_keys: Array, *, statuses: Array | None = None, out: Array | None = None
    ) -> Result:
        """Returns the public key of each secret key, after checking the secret key as check_keys does.

        Args:
            statuses: as for encaps.
        """
        call = self._call()
        count = call.add_input("secret_keys", secret_keys, self.secret_key_size)
        return call.run(_core.PUBLIC_KEYS, count, out, statuses, public_keys=self.public_key_size)

    @releases_buffers
    def check_keys(
        self,
        public_keys: Array | None = None,
        secret_keys: Array | None = None,
        *,
        statuses: Array | None = None,
    ) -> None:
        """Raises BadKeyError unless every key passes its scheme's checks.

        A secret key must also open a ciphertext made for its own public key, which finds damage that decaps
        does not look for. If both kinds of key are given, each pair must belong together.

        Args:
            statuses: a uint8 array that gets each record's Status. With it, a bad key raises nothing.
        """
        call = self._call()
        call.run(_core.CHECK_KEYS, call.add_keys(public_keys, secret_keys), statuses=statuses)

    def __getstate__(self) -> dict[str, Any]:
        return dict(self._settings)

    def __setstate__(self, settings: dict[str, Any]) -> None:
        KEM.__init__(self, **settings)

    def __repr__(self) -> str:
        return f"KEM({', '.join(f'{name}={value!r}' for name, value in self._settings.items())})"

    def _open(self) -> _core.Handle:
        given = self._settings
        return _core.Handle(
            self.scheme, self.backend, given["devices"], given["threads"] or 0, given["gpu_memory"] or 0
        )

    def _own_handle(self) -> _core.Handle:
        """Returns a handle that this process may use, which after fork() is a new one."""
        if self._handle.inherited:
            self._handle = self._open()
        return self._handle

    def _call(self) -> Call:
        return Call(self._own_handle(), self._settings["devices"][0], self._pools)

    def _encaps(
        self, call: Call, count: int, out: tuple[Array, Array] | None, statuses: Array | None
    ) -> tuple[Result, Result]:
        sizes = {"ciphertexts": self.ciphertext_size, "shared_secrets": self.shared_secret_size}
        pair: tuple[Result, Result] = call.run(_core.ENCAPS, count, out, statuses, **sizes)
        return pair


class KeySet:
    """`size` numbered slots for keys, kept where `kem` computes: on its first GPU, or in host memory.

    A slot is empty, or holds a public key or a key pair. `slots` is a number, a sequence or an array, and
    names each record's slot. By default record i has slot i. Other arguments are those of KEM's methods.
    The keys are wiped when the set is dropped. It cannot be pickled or copied.
    """

    def __init__(self, kem: KEM, size: int) -> None:
        if not isinstance(kem, KEM):
            raise TypeError(f"kem: expected a KEM, found {type(kem).__name__}")
        self._kem = kem
        self._size = as_unsigned("size", size, SLOT_BITS)
        self._handle = kem._own_handle()
        self._key_set = _core.KeySet(self._handle, self._size)

    def __len__(self) -> int:
        return self._size

    @releases_buffers
    def keygen(
        self,
        slots: SlotNumbers | None = None,
        *,
        seeds: Array | None = None,
        like: Array | None = None,
        out: Array | None = None,
    ) -> Result:
        """Makes a key pair in each slot, and returns only the public keys."""
        call, count = self._call(slots)
        if seeds is not None:
            count = self._match_slots(slots, count, call.add_key_seeds(seeds))
        call.place_like(like)
        return call.run(_core.KEYGEN, count, out, public_keys=self._kem.public_key_size)

    @releases_buffers
    def load(
        self,
        public_keys: Array | None = None,
        secret_keys: Array | None = None,
        *,
        slots: SlotNumbers | None = None,
        statuses: Array | None = None,
    ) -> None:
        """Checks keys and stores them. Storing a secret key also stores its public key."""
        call, count = self._call(slots)
        count = self._match_slots(slots, count, call.add_keys(public_keys, secret_keys))
        call.run(_core.LOAD_KEYS, count, statuses=statuses)

    @releases_buffers
    def encaps(
        self,
        slots: SlotNumbers | None = None,
        count: int | None = None,
        *,
        statuses: Array | None = None,
        like: Array | None = None,
        out: tuple[Array, Array] | None = None,
    ) -> tuple[Result, Result]:
        """Makes a shared secret for each slot, or `count` for one. Returns (ciphertexts, shared_secrets)."""
        call, named = self._call(slots)
        count = (
            named
            if count is None
            else self._match_slots(slots, named, as_unsigned("count", count), or_one=True)
        )
        call.place_like(like)
        return self._kem._encaps(call, count, out, statuses)

    @releases_buffers
    def decaps(
        self,
        ciphertexts: Array,
        slots: SlotNumbers | None = None,
        *,
        statuses: Array | None = None,
        out: Array | None = None,
    ) -> Result:
        """Returns the shared secret of each ciphertext, under its own slot's key or one slot's for all."""
        call, named = self._call(slots)
        count = call.add_input("ciphertexts", ciphertexts, self._kem.ciphertext_size)
        self._match_slots(slots, named, count, or_one=True)
        return call.run(_core.DECAPS, count, out, statuses, shared_secrets=self._kem.shared_secret_size)

    @releases_buffers
    def public_keys(
        self, slots: SlotNumbers | None = None, *, statuses: Array | None = None, out: Array | None = None
    ) -> Result:
        """Returns a copy of the slots' public keys."""
        call, count = self._call(slots)
        return call.run(_core.EXPORT_KEYS, count, out, statuses, public_keys=self._kem.public_key_size)

    @releases_buffers
    def secret_keys(
        self, slots: SlotNumbers | None = None, *, statuses: Array | None = None, out: Array | None = None
    ) -> Result:
        """Returns a copy of the slots' secret keys."""
        call, count = self._call(slots)
        return call.run(_core.EXPORT_KEYS, count, out, statuses, secret_keys=self._kem.secret_key_size)

    @releases_buffers
    def erase(self, slots: SlotNumbers | None = None) -> None:
        """Wipes the slots, which are then empty."""
        call, count = self._call(slots)
        call.run(_core.ERASE_KEYS, count)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a KeySet holds secret keys, so it cannot be pickled or copied")

    def _call(self, slots: SlotNumbers | None) -> tuple[Call, int]:
        """Starts a call on these slots, and returns it with their number."""
        if self._handle.inherited:
            raise RuntimeError("this KeySet belongs to the parent process; make one after the fork")
        call = Call(self._handle, self._kem._settings["devices"][0], self._kem._pools, self._key_set)
        return call, self._size if slots is None else call.add_slots(slots)

    @staticmethod
    def _match_slots(slots: SlotNumbers | None, named: int, count: int, or_one: bool = False) -> int:
        """Returns `count` if as many slots were named. Without `slots`, a call may use the first few."""
        if slots is not None:
            check_count("slots", named, count, or_one=or_one)
        return count
