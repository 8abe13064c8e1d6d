"""Shows a change to a credentials file by the names of its settings, and none of their values."""

import re

from receipt_tui.policy.credential_files import is_credentials_file
from receipt_tui.text.secrets import MASK, mask_secrets

# These files lie beside credentials and hold none. They decide who gets in, so the operator has to read them.
_PUBLIC = r"/(?:authorized_keys2?|known_hosts|allowed_signers|\.ssh/(?:config|rc)|\.aws/config|[^/]*\.pub)$"
_SCRIPTS = (".envrc", ".sh", ".bash", ".zsh")
# The value may not start with `=`, or a line of base64 with its padding would pass for a name.
_NAME = r"""\s{0,40}(?:# ?)?(?:export )?["']?[A-Za-z_][\w.-]{0,63}["']?(?:\s{0,40}= ?(?=[^=\s])|: |(?<="):)"""
_NO_VALUE = (
    r"[\s{}\[\],]*|(?:export )?[A-Z]+(?:_[A-Z0-9]+)+=|\[[a-z][a-z -]{0,40}\]| *[a-z][a-z_-]{0,40}:"
    r"""|(?:export )?\w+="?\$\([^"']*\)"?"""
)


def hides_values(path: str) -> bool:
    return is_credentials_file(f"/{path.lstrip('/')}") and not re.search(_PUBLIC, f"/{path}")


def masked_hunks(hunks: str, *paths: str) -> str:
    """Diff lines of the file with these names, as they may be stored and shown."""
    if not (path := next(filter(hides_values, paths), None)):
        return mask_secrets(hunks)
    return "\n".join(_masked_diff_line(line, path) for line in hunks.split("\n"))


def masked_line(line: str, path: str) -> str:
    if re.fullmatch(_NO_VALUE, line):
        return mask_secrets(line)
    if named := re.match(_NAME, line):
        return named[0] + MASK
    is_command = path.endswith(_SCRIPTS) and " " in line.strip() and not re.match(r"\s*#|.*\w=", line)
    return mask_secrets(line) if is_command else MASK


def _masked_diff_line(line: str, path: str) -> str:
    if line.startswith("@@"):
        # Git quotes a line of the file after the second mark.
        return line[: line.find("@@", 2) + 2] if "@@" in line[2:] else "@@"
    if line.startswith("\\ No newline"):
        return line
    sign = line[:1] if line[:1] in "+- " else ""
    return sign + masked_line(line[len(sign) :], path)
