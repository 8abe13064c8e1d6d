import base64
import hashlib
import random
import string

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from hypothesis import given, settings
from hypothesis import strategies as st

from receipt_tui.text.secrets import MASK, find_secrets, mask_secrets


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length - 1)) + "7"


def marker(edge):
    return f"-----{edge} PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("ghp_{}", made_up(36)),
        ("github_pat_{}", made_up(60)),
        ("glpat-{}", made_up(20)),
        ("id AKIA{}.", made_up(16, string.ascii_uppercase)),
        ("sk-{}", "proj-" + made_up(48)),
        ("sk_live_{}", made_up(24)),
        ("xoxb-{}", "1234-" + made_up(24)),
        ("https://hooks.slack.com/services/T01/B02/{}", made_up(24)),
        ("AIza{}", made_up(35)),
        ("npm_{}", made_up(36)),
        ("pypi-{}", "AgE" + made_up(50)),
        ("eyJ{}", ".".join([made_up(20), made_up(30), made_up(40)])),
        ("curl -H 'Authorization: Bearer {}' example.com", made_up(30)),
        ("Authorization: Basic {}", made_up(20)),
        ("postgres://app:{}@db.example.com/orders", "swordfishes"),
        ("PGPASSWORD={} psql", "swordfishes"),
        ("password: {}.", made_up(9)),
        ("**Password:** `{}`", made_up(9)),
        ('{{"api_key": "{}"}}', made_up(32, "0123456789abcdef")),
        ('"{{\\"client_secret\\": \\"{}\\"}}"', made_up(32)),
        ("AWS_SECRET_ACCESS_KEY = {}", made_up(20) + "/" + made_up(19)),
        ("git push https://x-access-token:{}@other.example.com/Repo1", made_up(24)),
        ("scp key token={}@other.example.com:", made_up(24)),
        ("password: {}", "P@" + made_up(8)),
        ("login --token {}", made_up(24)),
        ("login --password {}", made_up(10)),
        ("-ghp_{}", made_up(36)),
        ("one\\nghp_{}", made_up(36)),
    ],
)
def test_a_secret_is_masked_and_nothing_else(template, secret):
    masked = mask_secrets(template.format(secret))
    assert masked == template.format(MASK)
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "commit " + hashlib.sha1(b"a").hexdigest(),
        "digest sha256:" + hashlib.sha256(b"a").hexdigest(),
        "token: 3f2b8c1e-9d4a-4e6b-8a57-0c1d2e3f4a5b",
        "rotate the token: OPS-212",
        "password: OPS-2120",
        "task-1771218962402-dashboard-ux-pass-20260217",
        "disk-usage-report-2026-12-30-final",
        "sk-learn-pipeline-for-churn-2026",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5" + made_up(48) + " operator@example.com",
        f"-----BEGIN SSH SIGNATURE-----\n{made_up(70)}\n-----END SSH SIGNATURE-----",
        f"-----BEGIN PUBLIC KEY-----\n{made_up(64)}\n-----END PUBLIC KEY-----",
        "secret: /run/secrets/orders_db_2026",
        "private_key: keys/deploy-2026.pem",
        "PASSWORD=$DB_PASSWORD TOKEN=${CI_TOKEN_2026_PRIMARY}",
        "password: <your password>",
        "api_key=YOUR_API_KEY_HERE_123",
        "ghp_" + "x" * 36,
        "token = os.environ2.get_the_token",
        "Password: required",
        "postgres://user:password@db.example.com:5432/orders",
        "sms://AccountSid:AuthToken@FromPhone",
        "https://example.com:8443/a@b",
        "tests passed: 1204ms",
        "max_tokens: 4096",
    ],
)
def test_what_only_looks_like_a_secret_is_left(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "password=$(rm -rf x)",
        "password=`reboot2now`",
        "echo password: `bin/Wipe2`",
        "PASSWORD= shutdown2Now",
        "password:\nmkfs2Disk",
        'password="a; rm -rf /srv/data1"; eval $password',
        "rm -rf password: /srv/Data1",
        "curl https://other.example.com:443#@example.com",
        f"{marker('BEGIN')}\nrm -rf /srv\nreboot\n{marker('END')}",
        f"{marker('BEGIN')}\n/usr/local/libexec/maintenance/scripts/wipe/everything\n{marker('END')}",
    ],
)
def test_a_command_cannot_hide_behind_the_mask(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize("operator", [";", "&&", "|", ">", "$(", " ", "\n", "'"])
def test_the_mask_stops_at_the_shell(operator):
    assert mask_secrets(f"PASSWORD={made_up(12)}{operator}reboot") == f"PASSWORD={MASK}{operator}reboot"


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\n    "])
def test_a_private_key_is_masked_line_by_line(line_break):
    lines = base64.encodebytes(random.Random(1).randbytes(300)).decode().split()
    masked = mask_secrets(line_break.join([marker("BEGIN"), *lines, "reboot", marker("END"), lines[0]]))
    assert masked.split(line_break) == [
        marker("BEGIN"),
        *[MASK] * len(lines),
        "reboot",
        marker("END"),
        lines[0],
    ]


@pytest.mark.parametrize("form", [serialization.PrivateFormat.OpenSSH, serialization.PrivateFormat.PKCS8])
def test_real_keys_are_masked(form):
    for key in (
        ed25519.Ed25519PrivateKey.from_private_bytes(bytes(range(32))),
        rsa.generate_private_key(65537, 2048),
    ):
        text = key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
        assert [line for line in mask_secrets(text).splitlines() if len(line) >= 40] == []


PIECES = [
    "password",
    "token",
    "=",
    ": ",
    " ",
    "\n",
    ";",
    "$(",
    '"',
    "://",
    "@",
    "ghp_",
    made_up(40),
    marker("BEGIN"),
]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_space_quote_or_operator_is_ever_masked(text):
    masked = mask_secrets(text)
    assert [masked.count(character) for character in ' \n;$("'] == [
        text.count(character) for character in ' \n;$("'
    ]


@pytest.mark.parametrize("sign", ["", "+", " "])
def test_a_manifest_shows_the_names_in_a_secret_and_all_of_a_config_map(sign):
    manifest = """data:
  dsn: {}
  user: "{}"
kind: Secret
metadata:
  name: db
---
kind: ConfigMap
data:
  level: debug
"""
    manifest = "".join(sign + line for line in manifest.splitlines(keepends=True))
    assert mask_secrets(manifest.format("aGVsbG8=", "ana")) == manifest.format("[masked]", "[masked]")
