"""SHA-256 for the code that every hook runs."""

import json
import sys
from importlib import import_module

# hashlib loads OpenSSL, which takes longer than all of a hook's digests. So it is used only once it is there.
try:
    _built_in = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256")
except ImportError:  # Some builds of Python have only OpenSSL's.
    _built_in = import_module("hashlib")


def sha256_of(data: bytes) -> str:
    digest: str = getattr(sys.modules.get("hashlib"), "sha256", _built_in.sha256)(data).hexdigest()
    return digest


def digest_of(*parts: object) -> str:
    """The same for equal values, in whatever order their keys are."""
    return sha256_of(json.dumps(parts, sort_keys=True, default=repr).encode())
