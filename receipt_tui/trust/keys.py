"""Operators' keys: making one, opening one, and signing with it or through `ssh-agent`."""

import base64
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from nacl.signing import SigningKey

from receipt_tui.errors import BadInput, Refused, WrongPassphrase
from receipt_tui.trust.key_containers import loadable, read_container
from receipt_tui.trust.signatures import armor, bytes_to_sign, pack, ssh_keygen, unpack

_KEY_TYPES = ("ssh-ed25519", "ssh-rsa", "ecdsa-sha2-", "sk-ssh-ed25519", "sk-ecdsa-sha2-")
_CURVE_HASHES = {256: hashes.SHA256(), 384: hashes.SHA384(), 521: hashes.SHA512()}


@dataclass(frozen=True)
class KeyFile:
    """What can be told about a key file without its passphrase."""

    path: Path
    public_key: str
    encrypted: bool
    in_agent: bool
    """The file is a public key or a hardware key's handle, so `ssh-agent` must sign."""


@dataclass(frozen=True)
class Key:
    public_key: str
    sign: Callable[[str], str] = field(repr=False)


def new_key(passphrase: str | None) -> bytes:
    return ed25519.Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.BestAvailableEncryption(passphrase.encode())
        if passphrase
        else serialization.NoEncryption(),
    )


def parse_public_key(text: str) -> str:
    """`type base64`, from a line as it stands in a `.pub` file."""
    try:
        return _public_key(base64.b64decode(text.split()[1], validate=True))
    except (ValueError, IndexError):
        raise BadInput("not an OpenSSH public key: expected a line such as `ssh-ed25519 AAAA...`") from None


def fingerprint(public_key: str) -> str:
    digest = hashlib.sha256(base64.b64decode(public_key.split()[1])).digest()
    return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"


def inspect_key(path: Path) -> KeyFile:
    try:
        text = path.read_text("utf-8-sig").strip()
        if not text.startswith("-----BEGIN"):
            return KeyFile(path, parse_public_key(text), encrypted=False, in_agent=True)
        container = read_container(text)
        public_key = _public_key(container.public)
    except OSError as error:
        raise BadInput(f"can't read the key {path}: {error.strerror}") from None
    except (ValueError, IndexError):
        raise BadInput(f"{path} is not an OpenSSH key; `ssh-keygen -p -f` converts an older one") from None
    hardware = public_key.startswith("sk-")
    return KeyFile(path, public_key, encrypted=container.cipher != "none" and not hardware, in_agent=hardware)


def open_key(file: KeyFile, passphrase: str | None) -> Key:
    if file.in_agent:
        return Key(file.public_key, partial(_sign_in_agent, file))
    if file.encrypted and not passphrase:
        raise WrongPassphrase(f"the key {file.path} needs its passphrase")
    try:
        secret = passphrase.encode() if file.encrypted and passphrase else None
        private = serialization.load_ssh_private_key(*loadable(file.path.read_text("utf-8-sig"), secret))
    except UnsupportedAlgorithm as error:
        raise BadInput(f"{file.path}: {error}; load it into ssh-agent and name its .pub file") from None
    except ValueError:
        raise WrongPassphrase(f"that passphrase doesn't open the key {file.path}") from None
    if isinstance(private, ed25519.Ed25519PrivateKey):  # libsodium is quicker, and verifies these too.
        return Key(file.public_key, partial(_sign, SigningKey(private.private_bytes_raw()), file.public_key))
    return Key(file.public_key, partial(_sign, private, file.public_key))


def _public_key(blob: bytes) -> str:
    algorithm = unpack(blob)[0].decode()
    if not algorithm.startswith(_KEY_TYPES) or "-cert-" in algorithm or len(algorithm.split()) != 1:
        raise ValueError(algorithm)
    return f"{algorithm} {base64.b64encode(blob).decode()}"


def _sign(private: object, public_key: str, message: str) -> str:
    data, algorithm = bytes_to_sign(message), public_key.split()[0]
    if isinstance(private, rsa.RSAPrivateKey):
        algorithm, signature = "rsa-sha2-512", private.sign(data, padding.PKCS1v15(), hashes.SHA512())
    elif isinstance(private, ec.EllipticCurvePrivateKey):
        numbers = decode_dss_signature(private.sign(data, ec.ECDSA(_CURVE_HASHES[private.curve.key_size])))
        signature = pack(*(number.to_bytes(number.bit_length() // 8 + 1) for number in numbers))
    else:
        assert isinstance(private, SigningKey)
        signature = private.sign(data).signature
    return armor(public_key, pack(algorithm.encode(), signature))


def _sign_in_agent(file: KeyFile, message: str) -> str:
    try:
        return ssh_keygen("sign", "-f", f"{file.public_key}\n", message)
    except Refused:
        raise Refused(f"ssh-agent did not sign with {file.path}: load that key with `ssh-add`") from None
