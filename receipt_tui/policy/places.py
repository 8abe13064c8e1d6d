"""Which paths matter, and why. Names are compared without case, as macOS compares them."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

_HOOK_SETTINGS = re.compile(
    r"""(?<![\w.-])\.(?:claude|codex|gemini)
            (?:/?$ | \.json | /(?:settings[\w.]*|hooks|[\w.-]{0,80}config\.toml|trustedfolders|\.env))
        | /(?:etc|application\ support)/(?:claude-?code|codex|gemini-?cli)""",
    re.VERBOSE,
)
_CREDENTIALS = re.compile(
    r"""/(?:\.ssh|\.aws|\.azure|\.gnupg|\.kube|\.password-store|\.config/(?:gh|gcloud|op|rclone)|keychains)(?:/|$)
        | /(?:\.env(?:\.(?!example$|sample$|template$|dist$)[^/]*)? | \.envrc | \.netrc | \.npmrc | \.pypirc
            | \.pgpass | \.my\.cnf | \.vault-token | \.git-credentials
            | \.docker/config\.json | \.codex/auth\.json
            | \.cargo/credentials | oauth_creds\.json | \.?(?:credentials|secrets?)\.(?:json|ya?ml|toml)
            | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | \.\w+_history)$
        | ^(?:/private)?/etc/(?:g?shadow|ssh/ssh_host|ssl/private) | ^(?:/var)?/run/secrets
        | ^/proc/.*/(?:environ|mem)$""",
    re.VERBOSE,
)
# These also end words that aren't files (`process.env`, `item.key`), so they count only if the file is there.
_CREDENTIAL_ENDINGS = (".env", ".key", ".pem", ".p12", ".pfx", ".jks", ".tfstate", ".tfvars", "/credentials")
# A file named HEAD can turn its folder into a bare repository, with a configuration of its own.
_RUNS_LATER = re.compile(
    r"""/\.(?:git|hg|claude(?!/worktrees/)|codex|gemini|husky|githooks|config/git|config/fish)(?:/|$)
        | /(?:\.mcp\.json|\.gitconfig|\.ripgreprc|\.profile|\.bash\w+|\.z(?:shrc|shenv|profile|login))$""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Surroundings:
    """Where a call happens. Paths are absolute and resolved; the gate supplies the three looks at the disk."""

    project: str
    cwd: str
    user_home: str
    home: str
    own_files: tuple[str, ...]
    """What the gate is made of, and the run receipts: anyone may read them, but a change needs a human."""
    resolve: Callable[[str], str]
    exists: Callable[[str], bool]
    expand: Callable[[str, str], list[str] | None]
    """A glob's matches in a folder, or None when there are too many to look at."""

    def locate(self, name: str, folder: str) -> tuple[str, str]:
        """The path as it is spelled, and where it leads once links are followed."""
        if name == "~" or name.startswith("~/"):
            name = self.user_home + name[1:]
        joined = posixpath.join(folder, name)
        return posixpath.normpath(joined), self.resolve(joined)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def may_be_within(path: str, folder: str) -> bool:
    return is_within(path.casefold(), folder.casefold())


def names_hook_settings(text: str) -> bool:
    return bool(_HOOK_SETTINGS.search(text.casefold()))


def holds_credentials(path: str, surroundings: Surroundings) -> bool:
    folded = path.casefold()
    return bool(_CREDENTIALS.search(folded)) or (
        folded.endswith(_CREDENTIAL_ENDINGS) and surroundings.exists(path)
    )


def is_credentials_file(path: str) -> bool:
    """For an absolute path that is known to be a file's."""
    folded = path.casefold()
    return bool(_CREDENTIALS.search(folded)) or folded.endswith(_CREDENTIAL_ENDINGS)


def contains_credentials(folder: str, surroundings: Surroundings) -> bool:
    """Whether a search through the folder would reach the usual places for keys."""
    usual = (
        f"{surroundings.user_home}/.config/gh",
        f"{surroundings.user_home}/.docker",
        "/etc/shadow",
        "/proc/self",
    )
    return any(may_be_within(place, folder) for place in usual)


def runs_later(path: str, surroundings: Surroundings) -> bool:
    """Whether a change to this file can make a later, harmless-looking call run something."""
    inside = (
        path.removeprefix(surroundings.project.rstrip("/")) if is_within(path, surroundings.project) else path
    )
    return posixpath.basename(path).upper() == "HEAD" or bool(_RUNS_LATER.search(inside.casefold()))


def in_bare_repository(folder: str, surroundings: Surroundings) -> bool:
    """One can arrive inside a clone, and git would obey its configuration."""
    while folder.strip("/"):
        if surroundings.exists(f"{folder}/HEAD") and surroundings.exists(f"{folder}/objects"):
            return True
        folder = posixpath.dirname(folder)
    return False
