"""OpenSSH signatures (PROTOCOL.sshsig), as `ssh-keygen -Y` makes and verifies them.

Ed25519, the default, is verified in process, because every gate check does it. libsodium does that in half of
OpenSSL's time, and signatures are most of an audit. `ssh-keygen` verifies the rest.
"""

import base64
import hashlib
from functools import lru_cache

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from receipt_tui.errors import Refused, StorageError

NAMESPACE = "receipt-tui"
_MAGIC = b"SSHSIG"
_PREAMBLE = _MAGIC + (1).to_bytes(4)
_BEGIN, _END = "-----BEGIN SSH SIGNATURE-----", "-----END SSH SIGNATURE-----"
_WIDTH = 70
_CONTEXT = (NAMESPACE.encode(), b"", b"sha512")


def pack(*fields: bytes) -> bytes:
    return b"".join(len(field).to_bytes(4) + field for field in fields)


def unpack(data: bytes) -> list[bytes]:
    fields, start = [], 0
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise ValueError("truncated field")
        fields.append(data[start + 4 : end])
        start = end
    return fields


def bytes_to_sign(message: str) -> bytes:
    return _MAGIC + pack(*_CONTEXT, hashlib.sha512(message.encode()).digest())


def armor(public_key: str, signature: bytes) -> str:
    key = base64.b64decode(public_key.split()[1])
    encoded = base64.b64encode(_PREAMBLE + pack(key, *_CONTEXT, signature)).decode()
    lines = [encoded[start : start + _WIDTH] for start in range(0, len(encoded), _WIDTH)]
    return "\n".join([_BEGIN, *lines, _END, ""])


@lru_cache(maxsize=256)
def signing_key(message: str, armored: str) -> str | None:
    """The public key, as `type base64`, that made this signature of this message; None if it is not valid."""
    try:
        blob = base64.b64decode(armored.strip().removeprefix(_BEGIN).removesuffix(_END))
        key, *context, signature = unpack(blob.removeprefix(_PREAMBLE))
        algorithm, *key_fields = unpack(key)
        if not blob.startswith(_PREAMBLE) or tuple(context) != _CONTEXT:
            return None
        if algorithm == b"ssh-ed25519":
            proof = signature.removeprefix(pack(algorithm))
            VerifyKey(key_fields[0]).verify(bytes_to_sign(message), unpack(proof)[0])
        else:
            ssh_keygen("check-novalidate", "-s", armored, message)
        return f"{algorithm.decode()} {base64.b64encode(key).decode()}"
    except (ValueError, IndexError, BadSignatureError, Refused):
        return None


def ssh_keygen(operation: str, file_option: str, file_text: str, message: str) -> str:
    """Runs `ssh-keygen -Y`, giving it `file_text` as a file."""
    import subprocess
    import tempfile

    with tempfile.NamedTemporaryFile("w", suffix=".pub") as file:
        file.write(file_text)
        file.flush()
        command = ["ssh-keygen", "-Y", operation, "-n", NAMESPACE, file_option, file.name]
        try:
            # In a session of its own, so that it can't draw a prompt over the console.
            result = subprocess.run(
                command, input=message, capture_output=True, text=True, start_new_session=True
            )
        except FileNotFoundError:
            raise StorageError("this kind of key needs ssh-keygen: install OpenSSH") from None
    if result.returncode:
        raise Refused(" ".join(result.stderr.split()))
    return result.stdout
