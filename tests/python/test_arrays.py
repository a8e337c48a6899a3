"""What a call takes and returns, in host memory."""

import array
import ctypes
import mmap
import re
import sys
import tracemalloc

import numpy as np
import pytest

import ctrugpu
from ctrugpu import Status


class OnlyDLPack:
    """A producer from before DLPack 1.0. It may claim to be on another device."""

    def __init__(self, data, device=(1, 0)):
        self.data, self.device, self.streams = data, device, []

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.data.__dlpack__()


def mapped(rows):
    memory = mmap.mmap(-1, rows.size)
    memory.write(rows)
    return memory


FORMS = {
    "bytes": bytes,
    "bytearray": bytearray,
    "memoryview": memoryview,
    "array": lambda rows: array.array("B", bytes(rows)),
    "ctypes": lambda rows: ctypes.create_string_buffer(bytes(rows), rows.size),
    "mmap": mapped,
    "read-only": lambda rows: np.frombuffer(bytes(rows), np.uint8).reshape(rows.shape),
    "odd address": lambda rows: memoryview(b"." + bytes(rows))[1:],
    "dlpack": OnlyDLPack,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_input_forms(kem, form):
    public, secret = kem.keygen(3)
    ciphertexts, sent = kem.encaps(form(public))
    received = kem.decaps(form(secret), form(ciphertexts))
    assert (type(received), received.dtype, received.shape) == (np.ndarray, np.uint8, (3, 32))
    assert bytes(received) == bytes(sent)


def test_one_key_for_all(kem):
    public, secret = kem.keygen()
    ciphertexts, sent = kem.encaps(public[0], count=40)
    assert len({bytes(row) for row in sent}) == 40
    assert bytes(kem.decaps(secret, ciphertexts)) == bytes(sent)


def test_no_records(kem):
    public, secret = kem.keygen(0)
    assert public.shape == (0, 1184)
    assert kem.decaps(secret, kem.encaps(public, statuses=bytearray())[0]).shape == (0, 32)
    assert kem.decaps(kem.keygen()[1], b"").shape == (0, 32)


def test_out_is_written_and_returned_with_no_copy(kem):
    public, secret = kem.keygen(500)
    out = (bytearray(500 * 1088), OnlyDLPack(np.zeros((500, 32), np.uint8)))
    tracemalloc.start()
    returned = kem.encaps(public, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000
    assert returned[0] is out[0] and returned[1] is out[1]
    received = np.zeros((500, 32), np.uint8)
    assert kem.decaps(secret, out[0], out=received) is received
    assert bytes(received) == bytes(out[1].data)
    out[0].clear()  # which would fail if its buffer were still held


def test_a_bad_key_fails_the_call_or_only_its_record(kem):
    public, secret = kem.keygen(4)
    public[2] = 0xFF
    with pytest.raises(ctrugpu.BadKeyError, match="record 3 "):
        kem.encaps(public)
    statuses = np.full(4, 9, np.uint8)
    ciphertexts, sent = kem.encaps(public, statuses=statuses)
    assert list(statuses) == [Status.OK, Status.OK, Status.BAD_KEY, Status.OK]
    assert not ciphertexts[2].any() and not sent[2].any()
    good = statuses == Status.OK
    assert bytes(kem.decaps(secret[good], ciphertexts[good])) == bytes(sent[good])


def test_public_keys_come_from_sound_secret_keys(kem):
    public, secret = kem.keygen(3)
    assert bytes(kem.public_keys(secret)) == bytes(public)
    secret[1, :1152] = secret[0, :1152]  # another key's s, which the standard's checks do not notice
    with pytest.raises(ctrugpu.BadKeyError, match="record 2 "):
        kem.public_keys(secret)
    statuses, out = np.full(3, 9, np.uint8), np.ones_like(public)
    assert kem.public_keys(secret, statuses=statuses, out=out) is out
    assert list(statuses) == [Status.OK, Status.BAD_KEY, Status.OK]
    public[1] = 0
    assert bytes(out) == bytes(public)


def test_check_keys_takes_either_kind_or_pairs(kem):
    public, secret = kem.keygen(3)
    kem.check_keys(public, secret)
    public[0], public[2], secret[1] = public[1], 0xFF, 0
    for keys, bad in [
        ({"public_keys": public}, [2]),
        ({"secret_keys": secret}, [1]),
        ({"public_keys": public, "secret_keys": secret}, [0, 1, 2]),
    ]:
        with pytest.raises(ctrugpu.BadKeyError, match=f"record {bad[0] + 1} "):
            kem.check_keys(**keys)
        statuses = np.full(3, 9, np.uint8)
        kem.check_keys(**keys, statuses=statuses)
        assert list(statuses) == [Status.BAD_KEY if i in bad else Status.OK for i in range(3)]


FAILURES = {
    "a bad key": lambda kem, data: kem.encaps(data),
    "a temporary view": lambda kem, data: kem.encaps(memoryview(data)[:1184]),
    "a temporary array": lambda kem, data: kem.check_keys(public_keys=np.frombuffer(data, np.uint8)),
    "a wrong size": lambda kem, data: kem.public_keys(data),
    "a later argument": lambda kem, data: kem.decaps(data, None, from_seeds=True),
    "an output": lambda kem, data: kem.keygen(2, out=(data, None)),
    "statuses": lambda kem, data: kem.encaps(bytes(1184), statuses=data),
    "loading": lambda kem, data: ctrugpu.KeySet(kem, 2).load(data),
    "slots": lambda kem, data: ctrugpu.KeySet(kem, 2).erase(memoryview(data).cast("I")),
}


@pytest.mark.parametrize("fail", FAILURES.values(), ids=FAILURES)
def test_an_exception_does_not_keep_a_buffer_exported(kem, fail):
    data = bytearray(b"\xff" * 2 * 1184)
    with pytest.raises((TypeError, ValueError)) as raised:
        fail(kem, data)
    data.clear()  # raises BufferError if a view of it is left
    assert raised.value.__traceback__ is not None


def rows(*shape, dtype=np.uint8):
    return np.zeros(shape, dtype)


KEYS, CIPHERTEXTS = rows(4, 1184), rows(4, 1088)
MISTAKES = [
    (
        TypeError,
        "public_keys: expected bytes, a buffer or DLPack array of uint8, found str",
        lambda k: k.encaps("k"),
    ),
    (TypeError, "found NoneType", lambda k: k.encaps(None)),
    (TypeError, "found list", lambda k: k.encaps([bytes(1184)])),
    (TypeError, "found ndarray of int64", lambda k: k.encaps(rows(4, 1184, dtype=np.int64))),
    (TypeError, "found ndarray of bool", lambda k: k.encaps(rows(4, 1184, dtype=bool))),
    (TypeError, "found ndarray of object", lambda k: k.encaps(rows(4, 1184, dtype=object))),
    (ValueError, "(n, 1184) or (n * 1184,), found (9,)", lambda k: k.encaps(bytes(9))),
    (ValueError, "found (1184, 4)", lambda k: k.encaps(rows(1184, 4))),
    (ValueError, "found (2, 2, 1184)", lambda k: k.encaps(rows(2, 2, 1184))),
    (ValueError, "found ()", lambda k: k.encaps(rows())),
    (ValueError, "C-contiguous", lambda k: k.encaps(KEYS[::2])),
    (ValueError, "C-contiguous", lambda k: k.encaps(KEYS[::-1])),
    (ValueError, "C-contiguous", lambda k: k.encaps(np.asfortranarray(KEYS))),
    (ValueError, "C-contiguous", lambda k: k.encaps(np.broadcast_to(KEYS[0], (4, 1184)))),
    (ValueError, "C-contiguous", lambda k: k.encaps(memoryview(bytes(2368))[::2])),
    (
        ValueError,
        "public_keys: expected 5 (one a record), or one for all, found 4",
        lambda k: k.encaps(KEYS, 5),
    ),
    (
        ValueError,
        "secret_keys: expected 4 (one a record), or",
        lambda k: k.decaps(rows(2, 2400), CIPHERTEXTS),
    ),
    (ValueError, "secret_keys: expected shape (n, 2400)", lambda k: k.decaps(KEYS, CIPHERTEXTS)),
    (ValueError, "seeds: expected 2 (one a record), found 1", lambda k: k.keygen(2, seeds=bytes(64))),
    (ValueError, "seeds_for_tests: expected 4", lambda k: k.encaps(KEYS, seeds_for_tests=bytes(32))),
    (TypeError, "found neither", lambda k: k.check_keys()),
    (
        ValueError,
        "secret_keys: expected 4 (one a record), found 1",
        lambda k: k.check_keys(KEYS, bytes(2400)),
    ),
    (ValueError, "count: expected a number from 0", lambda k: k.keygen(-1)),
    (TypeError, "count: expected an integer, found float", lambda k: k.keygen(1e3)),
    (MemoryError, "cannot allocate", lambda k: k.keygen(2**50)),
    (MemoryError, "cannot allocate", lambda k: k.keygen(2**62)),
    (TypeError, "like: expected a DLPack array", lambda k: k.keygen(like="cuda")),
    (
        TypeError,
        "out: expected a pair (ciphertexts, shared_secrets)",
        lambda k: k.encaps(KEYS, out=CIPHERTEXTS),
    ),
    (
        TypeError,
        "(shared_secrets): expected a writable",
        lambda k: k.encaps(KEYS, out=(CIPHERTEXTS, bytes(128))),
    ),
    (
        TypeError,
        "statuses: expected a writable",
        lambda k: k.encaps(KEYS, statuses=FORMS["read-only"](rows(4))),
    ),
    (
        ValueError,
        "expected shape (4, 32), found (5, 32)",
        lambda k: k.encaps(KEYS, out=(CIPHERTEXTS, rows(5, 32))),
    ),
    (ValueError, "statuses: expected shape (4,), found (3,)", lambda k: k.encaps(KEYS, statuses=rows(3))),
    (ValueError, "overlaps", lambda k: k.encaps(KEYS, out=(CIPHERTEXTS, KEYS[0, :128]))),
    (ValueError, "found DLPack device type 10", lambda k: k.encaps(OnlyDLPack(KEYS, (10, 0)))),
    (ValueError, "open the KEM with devices=[1]", lambda k: k.encaps(OnlyDLPack(KEYS, (2, 1)))),
    (ValueError, "ctrugpu.SCHEMES lists the schemes", lambda k: ctrugpu.KEM("kyber")),
    (ValueError, "scheme: expected a name", lambda k: ctrugpu.KEM("ml-kem-768\0")),
    (TypeError, "backend: expected a name", lambda k: ctrugpu.KEM("ml-kem-768", None)),
    (ValueError, "devices: expected at least one", lambda k: ctrugpu.KEM("ml-kem-768", devices=[])),
    (TypeError, "devices: expected a list", lambda k: ctrugpu.KEM("ml-kem-768", devices=1)),
    (ctrugpu.UnavailableError, "", lambda k: ctrugpu.KEM("ml-kem-768", "gpu", devices=[999])),
]


@pytest.mark.parametrize(("kind", "text", "mistake"), MISTAKES)
def test_mistakes_are_named(kem, kind, text, mistake):
    with pytest.raises(kind, match=re.escape(text) or None):
        mistake(kem)


def test_a_cuda_array_is_asked_to_order_the_legacy_stream_which_is_then_followed(monkeypatch):
    kem, keys = ctrugpu.KEM("ml-kem-768", "cpu"), OnlyDLPack(KEYS, (2, 0))
    with pytest.raises(ValueError, match="uses no GPU"):
        kem.encaps(keys, out=(CIPHERTEXTS, rows(4, 32)))
    assert keys.streams == [1]
    for library in ("torch", "cupy", "jax"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(TypeError, match="import one, or give out="):
        kem.encaps(keys)
