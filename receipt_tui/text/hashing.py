"""SHA-256 for the code that every hook runs."""

import sys
from importlib import import_module

_BUILT_IN = "_sha2" if sys.version_info >= (3, 12) else "_sha256"


def sha256_of(data: bytes) -> str:
    """hashlib loads OpenSSL, which takes longer than all of a hook's digests. It is used once it is there."""
    try:
        source = sys.modules.get("hashlib") or sys.modules.get(_BUILT_IN) or import_module(_BUILT_IN)
    except ImportError:  # Some builds of Python have only OpenSSL's.
        source = import_module("hashlib")
    digest: str = source.sha256(data).hexdigest()
    return digest
