"""Batched post-quantum key encapsulation on GPUs and CPUs.

    kem = ctrugpu.KEM("ml-kem-768")
    public, secret = kem.keygen(100_000)
    ciphertexts, sent = kem.encaps(public)
    received = kem.decaps(secret, ciphertexts)

SCHEMES and BACKENDS list the names that KEM takes.
"""

import enum

from . import _core
from ._core import BadKeyError, UnavailableError
from ._kem import KEM, KeySet

__all__ = ["BACKENDS", "KEM", "SCHEMES", "BadKeyError", "KeySet", "Status", "UnavailableError"]
__version__ = _core.VERSION

SCHEMES = tuple(_core.SCHEMES)
BACKENDS = ("auto", "cpu", "gpu", *_core.BACKENDS)

# A pickle names its class's module. Use the public name, so that old pickles load if a private module moves.
KEM.__module__ = KeySet.__module__ = __name__


class Status(enum.IntEnum):
    """What `statuses=` receives for a record. Unless it is OK, the record's outputs are zeros."""

    OK = _core.OK
    BAD_SLOT = _core.USAGE
    BAD_KEY = _core.BAD_INPUT
