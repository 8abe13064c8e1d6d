"""OpenSSH's private key file (PROTOCOL.key), for the ciphers of `ssh-keygen -Z` beyond the usual two."""

import base64
import re
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, InvalidTag, UnsupportedAlgorithm
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.poly1305 import Poly1305

from receipt_tui.trust.signatures import pack

_MAGIC = b"openssh-key-v1\0"
_ONE_KEY = (1).to_bytes(4)
_KNOWN_TO_CRYPTOGRAPHY = ("none", "aes256-ctr", "aes256-cbc")


class Container(NamedTuple):
    cipher: str
    derivation: bytes
    """The salt and the number of rounds."""
    public: bytes
    private: bytes
    tag: bytes
    """What an authenticating cipher adds after the last field."""


def read_container(text: str) -> Container:
    """Raises `ValueError` for any other file."""
    data = base64.b64decode("".join(text.strip().splitlines()[1:-1]))
    if not data.startswith(_MAGIC):
        raise ValueError("not an OpenSSH private key")
    cipher, rest = _field(data.removeprefix(_MAGIC))
    derivation, rest = _field(_field(rest)[1])
    public, rest = _field(rest.removeprefix(_ONE_KEY))
    return Container(cipher.decode(), derivation, public, *_field(rest))


def loadable(text: str, passphrase: bytes | None) -> tuple[bytes, bytes | None]:
    """The key and passphrase to give to cryptography. Raises `ValueError` when the passphrase is wrong."""
    container = read_container(text)
    if container.cipher in _KNOWN_TO_CRYPTOGRAPHY or not passphrase:
        return text.encode(), passphrase
    try:
        private = _decrypt(container, passphrase)
    except (InvalidSignature, InvalidTag):
        raise ValueError("wrong passphrase") from None
    plain = _MAGIC + pack(b"none", b"none", b"") + _ONE_KEY + pack(container.public, private)
    lines = text.strip().splitlines()
    return b"\n".join([lines[0].encode(), base64.b64encode(plain), lines[-1].encode()]), None


def _decrypt(container: Container, passphrase: bytes) -> bytes:
    if container.cipher == "chacha20-poly1305@openssh.com":
        # Of the two keys, the second only hides a packet's length. The stream's first block keys the tag.
        key = _derive(container, passphrase, 64)[:32]
        stream = Cipher(algorithms.ChaCha20(key, bytes(16)), None).decryptor()
        Poly1305.verify_tag(stream.update(bytes(64))[:32], container.private, container.tag)
        return stream.update(container.private)
    if not (aes := re.fullmatch(r"aes(128|192|256)-(ctr|cbc|gcm)(?:@openssh\.com)?", container.cipher)):
        raise UnsupportedAlgorithm(f"its cipher, {container.cipher}, is not supported")
    length = int(aes[1]) // 8
    seed = _derive(container, passphrase, length + (12 if aes[2] == "gcm" else 16))
    key, start = seed[:length], seed[length:]
    if aes[2] == "gcm":
        return AESGCM(key).decrypt(start, container.private + container.tag, None)
    decryptor = Cipher(
        algorithms.AES(key), modes.CTR(start) if aes[2] == "ctr" else modes.CBC(start)
    ).decryptor()
    return decryptor.update(container.private) + decryptor.finalize()


def _derive(container: Container, passphrase: bytes, length: int) -> bytes:
    import bcrypt

    salt, rounds = _field(container.derivation)
    return bcrypt.kdf(passphrase, salt, length, int.from_bytes(rounds), ignore_few_rounds=True)


def _field(data: bytes) -> tuple[bytes, bytes]:
    end = 4 + int.from_bytes(data[:4])
    if end > len(data):
        raise ValueError("truncated field")
    return data[4:end], data[end:]
