"""Knows a file of credentials by its name. Names are compared without case, as on macOS."""

import posixpath

from receipt_tui.policy.places import Surroundings, is_within, may_be_within
from receipt_tui.policy.words import fits_any, word_set

SECRET_WORDS = ("key", "token", "secret", "pass", "credential")

_CREDENTIAL_FOLDERS = word_set(
    ".ssh .aws .azure .gnupg .kube .oci .password-store keychains .secrets .credentials"
)
_CREDENTIAL_PLACES = tuple(
    word_set(
        """/.config/gh/ /.config/gcloud/ /.config/op/ /.config/rclone/ /.config/doctl/ /.config/hcloud/
        /.config/glab-cli/ /.config/sops/ /.config/hub/ /.config/stripe/ /.config/argocd/ /.config/github-copilot/
        /.docker/config.json/ /containers/auth.json/ /.codex/auth.json/ /composer/auth.json/ /opencode/auth.json/
        /.m2/settings.xml/ /.gradle/gradle.properties/ /.fly/config.yml/ /.wrangler/config/ /.doppler/
        /.railway/config.json/ /com.vercel.cli/ /.supabase/access-token/ /huggingface/token/ /.cloudflared/
        /etc/shadow/ /etc/gshadow/ /etc/ssl/private/ /run/secrets/ /etc/kubernetes/admin.conf/
        /rancher/k3s/k3s.yaml/ /etc/wireguard/ /serviceaccount/token/"""
    )
)
_CREDENTIAL_NAMES = word_set(
    """.env .envrc .flaskenv .dev.vars .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .vault-token
    .git-credentials .htpasswd .s3cfg .boto .terraformrc .databrickscfg .sentryclirc .claude.json .token
    .vault_pass .vault-pass oauth_creds.json token.json token.txt master.key talosconfig wp-config.php
    local.settings.json id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk"""
)
_CREDENTIAL_PATTERNS = """.env.* .env-* .env_* .envrc.* .dev.vars.* .*_history ssh_host_*_key *.kubeconfig
    kubeconfig.y*ml client_secret*.json *serviceaccountkey*.json service-account*.json service_account*.json
    *-sa-key.json *firebase-adminsdk*.json *.tfstate.backup"""
_BARE_SECRETS = word_set(
    "token api_token api-token key api_key api-key apikey secret secrets password auth.json env"
)
_SECRET_STEMS = word_set("secret secrets credentials creds passwords password apikey apikeys")
_DATA_ENDINGS = word_set("json yaml yml toml ini conf cfg txt env properties xml csv tfvars tfrc local")
_SHELL_ENDINGS = word_set("sh bash zsh fish ps1")
_CODE_ENDINGS = word_set(
    """py pyc js mjs cjs jsx ts tsx map go rs java kt class c h cc cpp o cs rb php swift md mdx html css png
    jpg svg"""
)
_PUBLIC = word_set("ca cacert cert crt chain fullchain public")
_NO_VALUES = word_set(
    "example examples sample template tmpl tpl dist schema defaults external sealed enc sops pub"
)
# These also end words that aren't files (`process.env`, `item.key`), so a mere word counts only if the file is there.
_CREDENTIAL_ENDINGS = (
    *(".env", ".key", ".pem", ".p12", ".pfx", ".p8", ".jks", ".keystore", ".ppk", ".token", ".secret"),
    *(".tfstate", ".tfvars", "/credentials", "/kubeconfig"),
)


def is_credentials_file(path: str) -> bool:
    """By its name alone. A glob counts as the shortest name that it matches."""
    folded = path.casefold().replace("*", "")
    return _is_named_for_credentials(folded) or _may_be_credentials(folded)


def names_credentials(path: str, surroundings: Surroundings) -> bool:
    """For a word that may not be a file's name at all, such as `process.env`."""
    folded = path.casefold()
    return _is_named_for_credentials(folded) or (
        _may_be_credentials(folded) and surroundings.disk.exists(path)
    )


def _may_be_credentials(path: str) -> bool:
    pieces = _pieces(posixpath.basename(path))
    is_certificate = pieces[-1] == "pem" and "key" not in pieces and not _PUBLIC.isdisjoint(pieces)
    return path.endswith(_CREDENTIAL_ENDINGS) and _NO_VALUES.isdisjoint(pieces) and not is_certificate


def _is_named_for_credentials(path: str) -> bool:
    *folders, name = path.split("/")
    if not _CREDENTIAL_FOLDERS.isdisjoint((*folders, name)) or name in _CREDENTIAL_NAMES:
        return not name.endswith(".pub") and name != "known_hosts"
    if any(map(f"{path}/".__contains__, _CREDENTIAL_PLACES)):
        return True
    if name in _BARE_SECRETS and any(folder.startswith(".") for folder in folders[-2:]):
        return True
    if path.startswith("/proc/"):
        return name in ("environ", "mem")
    pieces = _pieces(name)
    if not _NO_VALUES.isdisjoint(pieces):
        return False
    *stems, ending = name.split(".")
    if ending in _DATA_ENDINGS and stems:
        last_words = [_pieces(stem)[-1] for stem in stems if stem]
        if not _SECRET_STEMS.isdisjoint(last_words) or folders[-1:] in (["secrets"], ["credentials"]):
            return True
    return (ending in _SHELL_ENDINGS and not _SECRET_STEMS.isdisjoint(stems)) or (
        ending not in _CODE_ENDINGS and fits_any(name, _CREDENTIAL_PATTERNS)
    )


def _pieces(name: str) -> list[str]:
    return name.replace("-", ".").replace("_", ".").split(".")


def is_users_setting(path: str, surroundings: Surroundings) -> bool:
    """A hidden file near the top of the user's home, or one of the system's. People keep keys in these."""
    home = surroundings.user_home.rstrip("/")
    is_near_top = path.startswith(f"{home}/.") and path.count("/") <= home.count("/") + 3
    return (
        (is_near_top or path.startswith("/etc/"))
        and path.rpartition(".")[2] not in _CODE_ENDINGS
        and not is_within(path, surroundings.project)
    )


def lies_above_credentials(folder: str, surroundings: Surroundings) -> bool:
    """Whether a search through the folder would reach the usual places for keys."""
    home = surroundings.user_home
    usual = (f"{home}/.config/gh", f"{home}/.docker", "/etc/shadow", "/proc/self")
    return any(may_be_within(place, folder) for place in usual)
