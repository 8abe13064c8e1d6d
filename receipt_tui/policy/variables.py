"""What setting or reading an environment variable can do."""

from itertools import takewhile

from receipt_tui.policy.places import Surroundings
from receipt_tui.policy.shell.marks import UNKNOWN, UNKNOWN_WORDS
from receipt_tui.policy.words import fits_any, names_production, word_set, words_in

# They change only how a program talks, or which of the user's own accounts it reads from.
_HARMLESS = """LANG LANGUAGE LC_* TZ TERM COLUMNS LINES CI NO_COLOR FORCE_COLOR CLICOLOR* DEBUG VERBOSE
    GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT
    GIT_LFS_SKIP_SMUDGE GH_REPO GH_PROMPT_DISABLED GH_NO_UPDATE_NOTIFIER GH_FORCE_TTY AWS_PROFILE AWS_REGION
    AWS_DEFAULT_REGION CLOUDSDK_CORE_PROJECT DOCKER_BUILDKIT BUILDKIT_PROGRESS COMPOSE_PROJECT_NAME
    TF_IN_AUTOMATION TF_INPUT TF_WORKSPACE PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONUTF8
    PYTHONIOENCODING RUST_BACKTRACE RUST_LOG NODE_NO_WARNINGS PGHOST PGPORT PGUSER PGDATABASE
    PGCONNECT_TIMEOUT HOMEBREW_NO_*"""
# They make a program load or start other code, skip its checks, or talk to another server.
_LOADS_CODE = """PATH path FPATH fpath CDPATH cdpath MANPATH HOME IFS ENV BASH* ZDOTDIR SHELL SHELLOPTS PS4
    PROMPT* GLOBIGNORE PWD OLDPWD TMPDIR NULLCMD READNULLCMD OPTIND RANDOM SECONDS HISTCMD SRANDOM LD_*
    DYLD_* GCONV_PATH GIT_* SSH_* *PAGER LESS* *EDITOR VISUAL BROWSER *_ASKPASS *_PROXY *_proxy *_OPTIONS
    *OPTS *FLAGS *_WRAPPER *_RUNNER *_LINKER *_COMMAND *_CMD *_BIN CC CXX MAKE MAKEFILES PYTHONSTARTUP
    PYTHONHOME PYTHONWARNINGS PERL5* RUBYOPT npm_config_* NPM_CONFIG_* PIP_* UV_*INDEX* *_REGISTRY GOPROXY
    XDG_* *CONFIG_* *_CONFIG KUBECONFIG DOCKER_* AWS_* GH_* TF_CLI_* CURL_* WGETRC PSQLRC PGOPTIONS HUSKY
    SKIP RECEIPT_TUI_*"""
_PLAIN_FLAGS = """--max-old-space-size=* --experimental-* --no-* -D* -W* -A -O* warnings -mod=* -buildvcs=*
    -tags=* -count=* -Xm*"""
_SECRET_WORDS = word_set(
    "token secret password passwd pass pwd passphrase key apikey credential credentials dsn pat"
)
_SECRET_NAMES = """PGPASSWORD SSHPASS SECRET_* *DATABASE_UR* *DB_UR* REDIS_UR* MONGO*_UR* POSTGRES*_UR*
    *CONNECTION_STRING *WEBHOOK_URL *_AUTH"""
LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "::1")


def loads_code(name: str, value: str, surroundings: Surroundings) -> bool:
    if is_harmless(name, value, surroundings) or not fits_any(name, _LOADS_CODE):
        return False
    return not (
        fits_any(name, "*FLAGS *_OPTIONS *OPTS")
        and all(fits_any(word, _PLAIN_FLAGS) for word in value.split())
    )


def is_harmless(name: str, value: str, surroundings: Surroundings) -> bool:
    if name == "PATH":
        return all(_has_trusted_programs(folder, surroundings) for folder in value.split(":"))
    if fits_any(name, "*PAGER GIT_EDITOR EDITOR"):
        return value in ("", "cat", "true", ":")
    if name in ("TMPDIR", "KUBECONFIG"):
        path = surroundings.locate(value, surroundings.cwd)[1] if UNKNOWN not in value else ""
        return surroundings.in_workspace(path) if name == "TMPDIR" else is_users_own(path, surroundings)
    return fits_any(name, _HARMLESS)


def is_users_own(path: str, surroundings: Surroundings) -> bool:
    """Whether the path is out of the agent's reach, since a write there would need an approval."""
    return (
        path.startswith("/")
        and not path.startswith(("/dev/", "/proc/"))
        and not surroundings.in_workspace(path)
    )


def _has_trusted_programs(folder: str, surroundings: Surroundings) -> bool:
    if folder == f"{UNKNOWN}$PATH":
        return True
    return (
        UNKNOWN not in folder
        and folder.startswith("/")
        and is_users_own(surroundings.locate(folder, "/")[1], surroundings)
    )


def is_secret_name(name: str) -> bool:
    """`API_TOKEN` is one. `TOKEN_COUNT` and `PASSWORD_FILE` are about one."""
    ends_as_one = not _SECRET_WORDS.isdisjoint(words_in(name)[-1:]) and name not in ("PWD", "key")
    return ends_as_one or fits_any(name.upper(), _SECRET_NAMES)


def may_name_secret(name: str) -> bool:
    return is_secret_name(name) or not (_SECRET_WORDS | {"kubeconfig", "sas"}).isdisjoint(
        [*words_in(name)[:-1], name]
    )


def secret_variable_in(word: str) -> str | None:
    for rest in word.replace(UNKNOWN_WORDS, UNKNOWN).split(f"{UNKNOWN}$")[1:]:
        name = "".join(takewhile(lambda letter: letter.isalnum() or letter == "_", rest))
        if name and is_secret_name(name):
            return name
    return None


def host_of(address: str) -> str:
    authority = address.partition("://")[2] if "://" in address else address
    for end in "/?#\\":
        authority = authority.partition(end)[0]
    host = authority.rpartition("@")[2].lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def points_at_live_system(value: str) -> bool:
    """Whether a setting, given to a test, would aim it at something outside this machine."""
    if "://" in value and not value.startswith(("file:", "sqlite")):
        return host_of(value) not in LOCAL_HOSTS
    return "/" not in value and (names_production(value) or value.lower() in ("staging", "live", "mainnet"))
