"""Keys and signatures, against the real OpenSSH."""

import json
import os
import subprocess
from datetime import datetime

import pexpect
import pytest

from receipt_tui.errors import BadInput, WrongPassphrase
from receipt_tui.review import operators
from receipt_tui.trust import keys
from receipt_tui.trust.keys import inspect_key, open_key
from receipt_tui.trust.signatures import signing_key
from tests.support.gating import approve, denial, hold, state, write
from tests.support.needs import need_program
from tests.support.people import enrol, make_key, signer_with
from tests.support.processes import PROGRAM, run, until
from tests.support.receipts import write_card

need_program("ssh-keygen")
IDENTITY = "oncall@example.com"


def keygen(path, *options):
    subprocess.run(["ssh-keygen", "-q", "-N", "", "-f", path, *options], check=True)
    return path


def openssh_accepts(store, copy, statement=None, *options):
    signature = write(store.home.parent / "decision.sig", copy["signature"])
    command = ["ssh-keygen", "-Y", "verify", "-f", store.home / "allowed_signers", "-I", copy["identity"]]
    command += ["-n", "receipt-tui", "-s", signature, *options]
    return not subprocess.run(
        command, input=(statement or copy["statement"]).encode(), capture_output=True
    ).returncode


def copy_in(path):
    return json.loads(path.read_text())["receipt_decisions"][0]


def typed(arguments, *lines):
    """Runs the command in a pseudo-terminal, typing a line at each prompt."""
    with pexpect.spawn(PROGRAM, list(map(str, arguments)), encoding="utf-8", timeout=60) as terminal:
        shown = ""
        for line in lines:
            terminal.expect(r"(Passphrase for \S+( new key)?|confirmation): ")
            shown += terminal.before
            terminal.waitnoecho()
            terminal.sendline(line)
        shown += terminal.read()
    return terminal.exitstatus, shown


def test_the_default_key_needs_its_passphrase_so_an_agent_gets_nowhere(store, inbox):
    assert run("init", "--identity", IDENTITY).returncode == 1
    code, shown = typed(["init", "--identity", IDENTITY], "open sesame", "open sesame")
    assert (code, "sesame" in shown) == (0, False)
    key = operators.current_operator(store).key_file.path
    assert (key.stat().st_mode & 0o777, store.home.stat().st_mode & 0o777) == (0o600, 0o700)

    path = write_card(inbox)
    for guess in ("", "\n", "password\n"):
        assert run("approve", path, input=guess).returncode == 1
    assert "already signs as" in run("init", "--identity", "agent", input="x\nx\n").stderr
    assert state(store, path) == "held"

    code, shown = typed(["approve", path], "open sesame")
    assert (code, "Approving 'Drop the unused carts table'" in shown) == (0, True)
    assert openssh_accepts(store, copy_in(path))


@pytest.mark.parametrize("passphrase", [None, ""])
def test_no_key_is_made_without_a_passphrase(store, passphrase):
    with pytest.raises(BadInput, match="needs a passphrase"):
        operators.set_up(store, IDENTITY, passphrase)
    assert not operators.list_signers(store)


def test_init_enrols_only_the_first_signer(store, inbox, signer, tmp_path):
    (store.home / "operators" / str(os.getuid()) / "operator.toml").unlink()
    second = run("init", "--identity", "agent", "--key", make_key(tmp_path / "agent.key"))
    assert (second.returncode, "ask an administrator" in second.stderr) == (1, True)
    assert "not enrolled" in run("approve", write_card(inbox)).stderr
    assert [member.identity for member in operators.list_signers(store)] == [signer.identity]


@pytest.mark.parametrize("kind", ["ed25519", "rsa -b 2048", "ecdsa -b 256", "ecdsa -b 384", "ecdsa -b 521"])
def test_ssh_keygen_alone_verifies_a_decision(store, inbox, tmp_path, kind):
    signer = operators.set_up(store, IDENTITY, key=keygen(tmp_path / "key", "-t", *kind.split()))
    approve(store, signer, path := write_card(inbox), note="très bien")
    copy = copy_in(path)
    forged = copy["statement"].replace('"uses":1', '"uses":9')
    assert denial(store, path) is None
    assert openssh_accepts(store, copy)
    assert not openssh_accepts(store, copy, forged)
    assert signing_key(forged, copy["signature"]) is None


def test_a_signature_made_for_another_purpose_is_not_ours(tmp_path):
    key = keygen(tmp_path / "key", "-t", "ed25519")

    def signature(namespace):
        command = ["ssh-keygen", "-Y", "sign", "-f", key, "-n", namespace]
        return subprocess.run(command, input="text", capture_output=True, text=True, check=True).stdout

    assert signing_key("text", signature("receipt-tui")) in key.with_suffix(".pub").read_text()
    assert signing_key("text", signature("git")) is None
    assert signing_key("text", "not a signature") is None


def test_a_key_in_ssh_agent_signs(store, inbox, tmp_path, monkeypatch):
    key = keygen(tmp_path / "key", "-t", "ed25519")
    # A relative name, since a socket's path has to be short.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSH_AUTH_SOCK", "agent.sock")
    with subprocess.Popen(["ssh-agent", "-D", "-a", "agent.sock"], stdout=subprocess.DEVNULL) as agent:
        try:
            until(lambda: not subprocess.run(["ssh-add", key], capture_output=True).returncode)
            key.unlink()
            assert "ssh-add -c" in run("init", "--identity", IDENTITY, "--key", f"{key}.pub").stderr
            assert run("approve", path := write_card(inbox)).returncode == 0
        finally:
            agent.terminate()
    assert openssh_accepts(store, copy_in(path))
    assert denial(store, path) is None
    assert "load that key with `ssh-add`" in run("revoke", path).stderr


def test_signers_are_added_listed_and_removed_and_their_history_still_verifies(store, signer, tmp_path):
    key = keygen(tmp_path / "dba", "-t", "ed25519")
    assert run("signers", "add", "dba@example.com", f"{key}.pub", "--role", "database").returncode == 0
    as_dba = {**os.environ, "RECEIPT_TUI_KEY": str(key)}
    assert run("approve", path := hold(store), env=as_dba).returncode == 0
    assert run("signers", "remove", signer.identity, env=as_dba).returncode == 1
    assert run("signers", "remove", "dba@example.com").returncode == 0

    listed = json.loads(run("signers", "list", "--json").stdout)
    assert [(each["roles"], each["active"]) for each in listed] == [(["admin"], True), (["database"], False)]
    assert "no longer a signer" in denial(store, path)
    (decision,) = json.loads(run("log", "--json").stdout)
    then = f"-Overify-time={datetime.fromisoformat(decision['decided_at']):%Y%m%d%H%M%S}Z"
    assert decision["verified"] and openssh_accepts(store, decision, None, then)
    assert not openssh_accepts(store, decision, None, "-Overify-time=20990101Z")


def test_an_administrator_replaces_their_own_key(store, signer, tmp_path):
    enrol(store, signer, "other@example.com")
    new = signer_with(make_key(tmp_path / "new.key"), signer.identity)
    operators.add_signer(store, signer, new.identity, new.key.public_key, ["admin"])
    approve(store, signer, with_old_key := hold(store))
    operators.remove_signer(store, new, new.identity, keys.fingerprint(signer.key.public_key))
    approve(store, new, with_new_key := hold(store))
    assert denial(store, with_old_key)
    assert denial(store, with_new_key) is None


@pytest.mark.parametrize(
    "cipher",
    [
        "aes256-gcm@openssh.com",
        "chacha20-poly1305@openssh.com",
        "aes128-gcm@openssh.com",
        "aes128-ctr",
        "aes192-cbc",
    ],
)
@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_key_opens_whichever_cipher_protects_it(tmp_path, cipher, kind):
    file = inspect_key(keygen(tmp_path / "key", "-t", kind, "-Z", cipher, "-a", "1", "-N", "open sesame"))
    assert file.encrypted
    assert signing_key("yes", open_key(file, "open sesame").sign("yes")) == file.public_key
    with pytest.raises(WrongPassphrase):
        open_key(file, "open barley")
