"""Prints the package's rates beside the C library's, on the same memory: rates.py [SCHEME [BACKEND [COUNT]]]

Each figure is the median of rounds of keygen, encaps and decaps whose secrets are compared. The C calls go
through ctypes, and their rounds alternate with Python's. Pinned and device memory need PyTorch.
"""

import ctypes
import statistics
import sys
import time
from pathlib import Path

import numpy as np

import ctrugpu

ROUNDS = 15
DEFAULTS = ["ml-kem-768", "gpu", "262144"]
scheme, backend, count = sys.argv[1:] + DEFAULTS[len(sys.argv) - 1 :]
count = int(count)
kem = ctrugpu.KEM(scheme, backend)
sizes = (kem.public_key_size, kem.secret_key_size, kem.ciphertext_size, *[kem.shared_secret_size] * 2)
library = ctypes.CDLL(Path(ctrugpu.__file__).with_name("libctrugpu.so.0"))
handle = ctypes.c_void_p()
assert library.ctrugpu_open_with(scheme.encode(), backend.encode(), None, ctypes.byref(handle)) == 0


def timed(times, call, *arguments):
    start = time.perf_counter()
    result = call(*arguments)
    times.append(time.perf_counter() - start)
    return result


def in_c(times, arrays):
    addresses = [each.ctypes.data if isinstance(each, np.ndarray) else each.data_ptr() for each in arrays]
    public, secret, ciphertexts, sent, received = (
        (ctypes.c_void_p(address), ctypes.c_size_t(count * size))
        for address, size in zip(addresses, sizes, strict=True)
    )
    assert timed(times, library.ctrugpu_keygen, handle, *public, *secret) == 0
    assert timed(times, library.ctrugpu_encaps, handle, *public, *ciphertexts, *sent) == 0
    assert timed(times, library.ctrugpu_decaps, handle, *secret, *ciphertexts, *received) == 0
    assert (arrays[3] == arrays[4]).all()


def in_python(times, held, outs=(None, None, None), like=None):
    """Each result replaces the last one in `held`, as in a loop, so the time includes wiping that one."""
    timed(times, lambda: held.update(keys=kem.keygen(count, like=like, out=outs[0])))
    timed(times, lambda: held.update(sent=kem.encaps(held["keys"][0], out=outs[1])))
    timed(times, lambda: held.update(received=kem.decaps(held["keys"][1], held["sent"][0], out=outs[2])))
    assert (held["sent"][1] == held["received"]).all()
    return held


def measure(memory, make):
    arrays = [make((count, size)) for size in sizes]
    times, held = {"C": [], "out=": [], "no out=": []}, {}
    for _ in range(ROUNDS):
        in_c(times["C"], arrays)
        in_python(times["out="], {}, (arrays[:2], arrays[2:4], arrays[4]))
        if memory != "pinned":
            in_python(times["no out="], held, like=arrays[0])
    if memory == "ordinary":
        held["all"] = [in_python(times.setdefault("all kept", []), {}) for _ in range(5)]
    rates = {
        way: [count / statistics.median(all[i::3]) / 1e6 for i in range(3)]
        for way, all in times.items()
        if all
    }
    for way, three in rates.items():
        shares = " / ".join(f"{rate / c:.0%}" for rate, c in zip(three, rates["C"], strict=True))
        print(f"{scheme} {memory:9}{way:9}", " / ".join(f"{rate:.3g}" for rate in three), "M/s ", shares)


measure("ordinary", lambda shape: np.empty(shape, np.uint8))
if backend != "cpu":
    import torch

    measure("pinned", lambda shape: torch.empty(shape, dtype=torch.uint8, pin_memory=True))
    measure("device", lambda shape: torch.empty(shape, dtype=torch.uint8, device="cuda"))
