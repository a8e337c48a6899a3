"""Keys and certificates as other tools lay them out, sharing no code with the product."""

ML_KEM = {"ml-kem-512": 1, "ml-kem-768": 2, "ml-kem-1024": 3}
X_WING = bytes.fromhex("060b2b0601040183e62d81c87a")
ELLIPTIC_CURVE = bytes.fromhex("06072a8648ce3d020106082a8648ce3d030107")
ML_DSA_65 = bytes.fromhex("0609608648016503040312")
PBES2 = bytes.fromhex("06092a864886f70d01050d")
PBKDF2 = bytes.fromhex("06092a864886f70d01050c")
SCRYPT = bytes.fromhex("06092b06010401da47040b")
AES_256_CBC = bytes.fromhex("060960864801650304012a")


def tagged(tag, *parts):
    body = b"".join(parts)
    if len(body) < 128:
        return bytes([tag, len(body)]) + body
    length = len(body).to_bytes((len(body).bit_length() + 7) // 8, "big")
    return bytes([tag, 0x80 | len(length)]) + length + body


def sequence(*parts):
    return tagged(0x30, *parts)


def octets(*parts):
    return tagged(4, *parts)


def identifier(scheme):
    return bytes.fromhex("06096086480165030404") + bytes([ML_KEM[scheme]])


def public_key(algorithm, key, unused_bits=0):
    return sequence(sequence(algorithm), tagged(3, bytes([unused_bits]), key))


def private_key(algorithm, key, attributes=False, public=None):
    usage = tagged(0xA0, sequence(bytes.fromhex("0603551d0f"), tagged(0x31, bytes.fromhex("03020520"))))
    return sequence(
        tagged(2, b"\1" if public else b"\0"),
        sequence(algorithm),
        octets(key),
        usage if attributes else b"",
        tagged(0x81, b"\0", public) if public else b"",
    )


def encrypted_key(derivation, numbers, cipher=AES_256_CBC):
    """PBES2 with those numbers after the salt, around nonsense."""
    integers = (
        tagged(2, number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)) for number in numbers
    )
    parameters = sequence(
        sequence(derivation, sequence(octets(bytes(8)), *integers)), sequence(cipher, octets(bytes(16)))
    )
    return sequence(sequence(PBES2, parameters), octets(bytes(96)))


def certificate(key_info, subject, issuer, signature_bytes=70):
    """Its signature is nonsense, and it has expired."""

    def name(text):
        return sequence(tagged(0x31, sequence(bytes.fromhex("0603550403"), tagged(12, text.encode()))))

    dates = sequence(tagged(23, b"200101000000Z"), tagged(23, b"210101000000Z"))
    version, serial, signer = tagged(0xA0, tagged(2, b"\2")), tagged(2, b"\7"), sequence(ML_DSA_65)
    signed = sequence(version, serial, signer, name(issuer), dates, name(subject), key_info)
    return sequence(signed, signer, tagged(3, b"\0", b"s" * signature_bytes))
