"""The package's bytes beside the executable's files, and beside an independent ML-KEM and X25519."""

import hashlib
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from kyber_py import ml_kem

import ctrugpu

BUILD = Path(os.environ.get("CTRUGPU_BUILD", Path(__file__).parents[2] / "build")).resolve()


@pytest.mark.parametrize("scheme", ctrugpu.SCHEMES)
def test_raw_files_pass_both_ways(scheme, kem, tmp_path):
    def run(arguments):
        command = [BUILD / "ctrugpu", *arguments.split(), "--scheme", scheme, "--format", "raw"]
        subprocess.run(command, cwd=tmp_path, check=True)

    def read(name):
        return (tmp_path / name).read_bytes()

    kem = ctrugpu.KEM(scheme, kem.backend)
    run("keygen --count 5 --public-key pub --secret-key key")
    ciphertexts, sent = kem.encaps(read("pub"))
    ciphertexts.tofile(tmp_path / "ct")
    run("decaps --secret-key key --ciphertext ct --shared-secret received")
    assert sent.shape == (5, kem.shared_secret_size)
    assert sent.tobytes() == read("received")

    public, secret = kem.keygen(5)
    public.tofile(tmp_path / "our-pub")
    run("encaps --public-key our-pub --ciphertext their-ct --shared-secret sent")
    assert kem.decaps(secret, read("their-ct")).tobytes() == read("sent")


@pytest.mark.parametrize("scheme", ctrugpu.SCHEMES)
def test_seeds_have_the_scheme_s_sizes(scheme, kem):
    kem = ctrugpu.KEM(scheme, kem.backend)
    seeds, coins = os.urandom(3 * kem.key_seed_size), os.urandom(3 * kem.encaps_seed_size)
    public, secret = kem.keygen(seeds=seeds)
    ciphertexts, sent = kem.encaps(public, seeds_for_tests=coins)
    assert sent.shape == (3, kem.shared_secret_size)
    assert bytes(kem.encaps(public, seeds_for_tests=coins)[1]) == bytes(sent)
    assert bytes(kem.decaps(seeds, ciphertexts, from_seeds=True)) == bytes(sent)
    assert bytes(kem.public_keys(secret)) == bytes(public)


@pytest.mark.parametrize("level", [512, 768, 1024])
def test_ml_kem_equals_kyber_py(level, kem):
    kem, other = ctrugpu.KEM(f"ml-kem-{level}", kem.backend), getattr(ml_kem, f"ML_KEM_{level}")
    assert (kem.key_seed_size, kem.encaps_seed_size, kem.shared_secret_size) == (64, 32, 32)
    seeds, coins = np.hsplit(np.random.default_rng(level).integers(0, 256, (3, 96), np.uint8), [64])
    seeds, coins = seeds.copy(), coins.copy()
    public, secret = kem.keygen(seeds=seeds)
    ciphertexts, sent = kem.encaps(public, seeds_for_tests=coins)
    tampered = ciphertexts ^ 1
    rejected = kem.decaps(secret, tampered)
    for i in range(3):
        ek, dk = other.key_derive(bytes(seeds[i]))
        assert (ek, dk) == (bytes(public[i]), bytes(secret[i]))
        assert other._encaps_internal(ek, bytes(coins[i])) == (bytes(sent[i]), bytes(ciphertexts[i]))
        assert other.decaps(dk, bytes(tampered[i])) == bytes(rejected[i]) != bytes(sent[i])
        theirs, ciphertext = other.encaps(ek)
        assert bytes(kem.decaps(dk, ciphertext)) == theirs
        assert bytes(kem.decaps(seeds[i], ciphertext, from_seeds=True)) == theirs


def x25519(scalar, point=bytes([9] + [0] * 31)):
    return X25519PrivateKey.from_private_bytes(scalar).exchange(X25519PublicKey.from_public_bytes(point))


@pytest.mark.parametrize(("scheme", "seed_size"), [("x-wing", 32), ("x25519-ml-kem-768", 96)])
def test_a_hybrid_equals_its_halves(scheme, seed_size, kem):
    kem, random = ctrugpu.KEM(scheme, kem.backend), np.random.default_rng(seed_size)
    seeds, coins = (random.integers(0, 256, (3, size), np.uint8) for size in (seed_size, 64))
    public, secret = kem.keygen(seeds=seeds)
    ciphertexts, sent = kem.encaps(public, seeds_for_tests=coins)
    keys = ctrugpu.KeySet(kem, 3)
    keys.load(secret_keys=secret)
    assert bytes(keys.secret_keys()) == bytes(secret)
    assert bytes(keys.decaps(ciphertexts)) == bytes(kem.decaps(secret, ciphertexts)) == bytes(sent)
    for i, (seed, coin) in enumerate(zip(map(bytes, seeds), map(bytes, coins), strict=True)):
        material = hashlib.shake_256(seed).digest(96) if scheme == "x-wing" else seed
        ek, dk = ml_kem.ML_KEM_768.key_derive(material[:64])
        shared, ciphertext = ml_kem.ML_KEM_768._encaps_internal(ek, coin[:32])
        point, share = x25519(material[64:]), x25519(coin[32:])
        key, shared = dk + material[64:], shared + x25519(coin[32:], point)
        if scheme == "x-wing":
            key, shared = seed, hashlib.sha3_256(shared + share + point + b"\\.//^\\").digest()
        found = [bytes(column[i]) for column in (public, secret, ciphertexts, sent)]
        assert found == [ek + point, key, ciphertext + share, shared]


@pytest.mark.parametrize("scheme", ["x-wing", "x25519-ml-kem-768"])
def test_a_point_of_low_order_fails_its_record(scheme, kem):
    kem, statuses = ctrugpu.KEM(scheme, kem.backend), np.empty(3, np.uint8)
    public, secret = kem.keygen(3)
    ciphertexts, sent = kem.encaps(public)
    public[1, -32:] = ciphertexts[1, -32:] = sent[1] = 0
    with pytest.raises(ctrugpu.BadKeyError, match="record 2 is not a valid key"):
        kem.encaps(public)
    with pytest.raises(ctrugpu.BadKeyError, match="record 2 is not a valid ciphertext"):
        kem.decaps(secret, ciphertexts)
    assert bytes(kem.decaps(secret, ciphertexts, statuses=statuses)) == bytes(sent)
    assert list(statuses) == [ctrugpu.Status.OK, ctrugpu.Status.BAD_KEY, ctrugpu.Status.OK]
