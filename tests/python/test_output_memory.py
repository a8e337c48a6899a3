"""The memory of the arrays that calls make: when it is wiped, reused and given back."""

import ctypes
import mmap
from pathlib import Path

import pytest

import ctrugpu


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def many_shared_secrets(kem):
    return kem.encaps(kem.keygen()[0], count=33_000)[1]


def exported_secret_keys(kem):
    keys = ctrugpu.KeySet(kem, 1000)
    keys.keygen()
    return keys.secret_keys()


SECRETS = {
    "secret keys": lambda kem: kem.keygen(1000)[1],
    "enough for several threads": lambda kem: kem.keygen(21_001)[1],
    "shared secrets": many_shared_secrets,
    "from a key set": exported_secret_keys,
}


@pytest.mark.parametrize("make", SECRETS.values(), ids=SECRETS)
def test_a_large_secret_is_wiped_as_it_is_dropped(kem, make):
    secret = make(kem)
    pages = (ctypes.c_char * secret.size).from_address(secret.ctypes.data)  # the KEM keeps them mapped
    assert bytes(pages) == bytes(secret) != bytes(secret.size)
    del secret
    assert bytes(pages) == bytes(len(pages))


def test_a_small_secret_is_wiped_as_it_is_dropped(kem):
    # The arrays on both sides keep the heap from giving this one's pages back.
    arrays = [kem.keygen()[1] for _ in range(9)]
    address, end = arrays[4].ctypes.data + 2368, bytes(arrays[4][0, 2368:])
    assert ctypes.string_at(address, 32) == end
    del arrays[4]
    assert ctypes.string_at(address, 16) != end[:16]


def test_large_outputs_are_reused_once_nothing_refers_to_them(kem):
    secret = kem.keygen(1000)[1]
    address, row, copy = secret.ctypes.data, secret[-1], bytes(secret[-1])
    del secret
    second = kem.keygen(1000)[1]
    assert second.ctypes.data != address
    assert bytes(row) == copy
    del row
    assert kem.keygen(990)[1].ctypes.data == address


@pytest.mark.parametrize("first", ["kem", "keys"])
def test_memory_is_given_back_with_the_kem(first):
    held = {"kem": ctrugpu.KEM("ml-kem-768", "cpu")}
    held["keys"] = held["kem"].keygen(12_000)
    goal = resident_bytes() - 0.9 * sum(each.size for each in held["keys"])
    del held[first]
    held.clear()
    assert resident_bytes() < goal
