import os

import numpy as np
import pytest

from ctrugpu import KEM, SCHEMES, BadKeyError, KeySet, Status


def test_a_server_keeps_its_secret_keys_in_the_set(kem):
    keys = KeySet(kem, 6)
    public = keys.keygen()
    assert len(keys) == len(public) == 6
    ciphertexts, sent = kem.encaps(public)
    assert bytes(keys.decaps(ciphertexts)) == bytes(sent)
    assert bytes(keys.decaps(ciphertexts[:2])) == bytes(sent[:2])
    for slots in ([4, 1], range(4, 0, -3), np.array([4, 1]), np.array([1, 4], np.uint32)[::-1]):
        assert bytes(keys.decaps(ciphertexts[[4, 1]], slots)) == bytes(sent[[4, 1]])
    keys.keygen(4)
    assert list((keys.decaps(ciphertexts) == sent).all(axis=1)) == [True] * 4 + [False, True]
    assert keys.keygen([]).shape == (0, 1184)


def test_seeded_loaded_and_exported_keys_are_the_plain_ones(kem):
    seeds = os.urandom(128)
    public, secret = kem.keygen(seeds=seeds)
    keys = KeySet(kem, 6)
    assert bytes(keys.keygen(seeds=seeds)) == bytes(public)
    keys.load(secret_keys=secret, slots=[2, 3])
    keys.load(public, slots=[4, 5])
    assert bytes(keys.public_keys()) == 3 * bytes(public)
    assert bytes(keys.secret_keys(range(4))) == 2 * bytes(secret)
    ciphertexts, sent = keys.encaps(5, count=7)
    assert len(sent) == 7
    assert bytes(keys.decaps(ciphertexts, 1)) == bytes(kem.decaps(secret[1], ciphertexts)) == bytes(sent)


def test_statuses_name_bad_keys_and_slots(kem):
    public, secret = kem.keygen(3)
    secret[1] = secret[0]
    keys, statuses = KeySet(kem, 3), np.empty(3, np.uint8)
    with pytest.raises(BadKeyError, match="record 2 "):
        keys.load(public, secret)
    keys.load(public, secret, statuses=statuses)
    assert list(statuses) == [Status.OK, Status.BAD_KEY, Status.OK]
    keys.erase(2)
    _, sent = keys.encaps([0, 2, 99], statuses=statuses)
    assert list(statuses) == [Status.OK, Status.BAD_SLOT, Status.BAD_SLOT]
    assert list(sent.any(axis=1)) == [True, False, False]
    keys.erase()
    with pytest.raises(ValueError, match="lacks the key"):
        keys.secret_keys(0)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("fill", [0x00, 0xFF])
def test_a_blank_public_key_is_neither_passed_nor_stored(kem, scheme, fill):
    kem = KEM(scheme, kem.backend)
    public, _ = kem.keygen(3)
    public[1] = fill
    keys = KeySet(kem, 3)
    for take in (kem.check_keys, keys.load):
        with pytest.raises(BadKeyError, match="record 2 "):
            take(public)
    statuses = np.empty(3, np.uint8)
    keys.load(public, statuses=statuses)
    keys.encaps(statuses=statuses)
    assert list(statuses) == [Status.OK, Status.BAD_SLOT, Status.OK]


@pytest.mark.parametrize(
    ("kind", "text", "mistake"),
    [
        (ValueError, "slots: expected a number from 0", lambda keys: keys.erase([-1])),
        (ValueError, "found 4294967296", lambda keys: keys.erase([2**32])),
        (TypeError, "slots: expected integers", lambda keys: keys.erase([0.5])),
        (TypeError, "slots: expected integers", lambda keys: keys.erase(np.ones(2, bool))),
        (ValueError, "one dimension", lambda keys: keys.erase([[0], [1]])),
        (ValueError, "as an earlier one does", lambda keys: keys.keygen([1, 1])),
        (ValueError, "slots: expected 3", lambda keys: keys.decaps(bytes(3 * 1088), [0, 1])),
        (ValueError, "slots: expected 1", lambda keys: keys.keygen([0, 1], seeds=bytes(64))),
        (TypeError, "found neither", lambda keys: keys.load()),
        (ValueError, "secret_keys: expected 1", lambda keys: keys.load(bytes(1184), bytes(4800))),
    ],
)
def test_mistakes_are_named(kem, kind, text, mistake):
    with pytest.raises(kind, match=text):
        mistake(KeySet(kem, 2))
