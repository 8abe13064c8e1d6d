"""Real keys, and operators who sign with them."""

from receipt_tui.review import operators
from receipt_tui.trust import keys


def make_key(path):
    """Without a passphrase, since unlocking one is slow on purpose."""
    path.write_bytes(keys.new_key(None))
    path.chmod(0o600)
    return path


def signer_with(key_file, identity):
    return operators.Signer(identity, keys.open_key(keys.inspect_key(key_file), None))


def enrol(store, admin, identity, roles=()):
    """Their key file is `<identity>.key` beside the home, for `RECEIPT_TUI_KEY`."""
    signer = signer_with(make_key(store.home.parent / f"{identity}.key"), identity)
    operators.add_signer(store, admin, identity, signer.key.public_key, roles)
    return signer
