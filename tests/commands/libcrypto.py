"""Raw keys in the libcrypto of an openssl executable, whose commands cannot handle those of a hybrid."""

import ctypes
import os
import re
import subprocess

MAX_BYTES = 4096
NULL = ctypes.c_void_p()


class Libcrypto:
    """It frees nothing, since a test makes only a few keys."""

    def __init__(self, openssl, algorithm):
        path = re.search(r"libcrypto\S* => (\S+)", subprocess.check_output(["ldd", openssl], text=True))[1]
        self.library = ctypes.CDLL(path, os.RTLD_DEEPBIND)  # Python may have loaded another libcrypto.
        self.algorithm = algorithm.encode()

    def make(self, name, *arguments):
        function = getattr(self.library, name)
        function.restype = ctypes.c_void_p
        made = function(*arguments)
        assert made, name
        return ctypes.c_void_p(made)

    def call(self, name, first, outputs=0, inputs=()):
        """For a function that takes a buffer and a size for each output, and then the inputs."""
        pairs = [(ctypes.create_string_buffer(MAX_BYTES), ctypes.c_size_t(MAX_BYTES)) for _ in range(outputs)]
        arguments = [each for buffer, size in pairs for each in (buffer, ctypes.byref(size))]
        assert getattr(self.library, name)(first, *arguments, *inputs) == 1, name
        return [buffer.raw[: size.value] for buffer, size in pairs]

    def context(self, operation, kind, key):
        name = f"EVP_PKEY_new_raw_{kind}_key_ex"
        loaded = self.make(name, NULL, self.algorithm, NULL, key, ctypes.c_size_t(len(key)))
        context = self.make("EVP_PKEY_CTX_new_from_pkey", NULL, loaded, NULL)
        self.call(f"EVP_PKEY_{operation}_init", context, inputs=[NULL])
        return context

    def keygen(self):
        """Gives the public key and the secret key."""
        key = self.make("EVP_PKEY_Q_keygen", NULL, NULL, self.algorithm)
        public = ctypes.c_void_p()
        size = self.library.EVP_PKEY_get1_encoded_public_key(key, ctypes.byref(public))
        return ctypes.string_at(public, size), *self.call("EVP_PKEY_get_raw_private_key", key, 1)

    def encaps(self, public_key):
        """Gives the ciphertext and the secret."""
        return self.call("EVP_PKEY_encapsulate", self.context("encapsulate", "public", public_key), 2)

    def decaps(self, secret_key, ciphertext):
        context = self.context("decapsulate", "private", secret_key)
        return self.call("EVP_PKEY_decapsulate", context, 1, [ciphertext, ctypes.c_size_t(len(ciphertext))])[
            0
        ]
