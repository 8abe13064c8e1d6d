"""Finds the credentials files that a search through a folder would read."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator

from receipt_tui.policy import credential_files, places
from receipt_tui.policy.command import Command, File, excluded_by
from receipt_tui.policy.places import Surroundings
from receipt_tui.policy.programs.ignore_files import (
    GITS_IGNORE_FILES,
    RIPGREPS_IGNORE_FILES,
    fits_path,
    ignores_above,
    work_tree_above,
)
from receipt_tui.policy.words import fits_glob, word_set

MAX_ENTRIES = 200_000
_MAX_SEARCHES = 200

# Keys in these belong to other people's tests, and walking them would take longer than the search.
_NOT_WALKED = word_set(
    """.git node_modules .venv venv site-packages __pycache__ .tox .mypy_cache .next .terraform vendor
    target testdata fixtures __fixtures__"""
)
# Most files with these names hold no secret, so a look inside decides.
_OFTEN_HARMLESS = (".npmrc", ".envrc", ".tfvars", ".env.test", ".env.development")
_SIGNS_OF_SECRETS = (*credential_files.SECRET_WORDS, "auth", "@")
_USUAL_NAMES = ".env .env.local id_rsa secrets.json secrets.yaml credentials.json .netrc .npmrc x.pem x.key"

# Every name of a credentials file has one of these in it, in lower case. Most names don't, and need no closer look.
SUSPECT = re.compile(
    r"^[._]|secret|cred|pass|key|token|env|^id_|config|auth|account|adminsdk|settings|properties|shadow|k3s|admin"
    r"|\.(?:pem|p12|pfx|p8|jks|ppk|tfstate|tfvars)"
)


class Search:
    def __init__(self, *, hidden: bool = True, ignored: bool = True, advice: str = "") -> None:
        self.hidden, self.ignored = hidden, ignored
        """Whether it reads hidden files, and those that git ignores."""
        self.globs: list[tuple[str, bool]] = []
        """Each with whether it takes files in or leaves them out. The last that fits decides."""
        self.types: list[str] = []
        """If there are any, a file must also fit one of these globs."""
        self.skipped_folders: list[str] = []
        self.follows_links = False
        self.hunts = False
        """Its pattern is the name of a secret setting, such as `API_KEY`."""
        self.is_ripgrep = False
        """Then globs speak of folders too, and outrank a file's being hidden or ignored."""
        self.advice = advice
        """How to leave a file out, with `{}` for its name."""

    def add_glob(self, glob: str) -> None:
        """As ripgrep takes it: `!` leaves out."""
        self.globs += [(each.removeprefix("!"), not glob.startswith("!")) for each in _alternatives(glob)]

    def verdict(self, path: str) -> bool | None:
        return next((takes for glob, takes in reversed(self.globs) if fits_path(path, glob)), None)

    def enters(self, path: str, is_folder: bool, is_ignored: bool | None) -> bool:
        """`path` starts below the search's own folder. `is_ignored` is None when no rule speaks of it."""
        name = posixpath.basename(path)
        verdict = self.verdict(path) if self.is_ripgrep or not is_folder else None
        if verdict is not None and (self.is_ripgrep or not verdict):
            return verdict
        is_hidden = name.startswith(".") and not self.hidden and not self.types
        if is_ignored or (is_hidden and is_ignored is None):
            return False
        if is_folder:
            return not any(fits_glob(name, glob) for glob in self.skipped_folders)
        is_named = verdict or not any(takes for _, takes in self.globs)
        return is_named and (not self.types or any(fits_glob(name, glob) for glob in self.types))


def read_through(command: Command, names: list[str], search: Search) -> None:
    """Notes the folders that the command reads, and the credentials that it would find there."""
    around = command.surroundings
    for top in [command.note_file("search", name) for name in dict.fromkeys(names)]:
        if not top or command.is_elsewhere or credential_files.lies_above_credentials(top.path, around):
            continue
        paths = _found_in(top.path, search, around) or [
            f"{top.path}/{name}" for name in _aimed_at(search)[:1]
        ]
        # Where the disk can't tell, as in `explain` for a recorded run, a project is taken to have a `.env`.
        is_unseen_top = not around.disk.exists(around.project) and not places.is_within(
            posixpath.dirname(top.path), around.project
        )
        if (
            search.hunts
            and is_unseen_top
            and "." not in posixpath.basename(top.path)
            and search.enters(".env", False, None)
        ):
            paths = paths or [f"{top.path}/.env"]
        command.files += [
            File("found", path, path, search.advice if path != top.path else "") for path in paths
        ]


def credentials_to_be_added(command: Command, pathspecs: list[str], with_ignored: bool) -> None:
    """Notes the credentials that `git add` would take. Git starts slowly, so it is asked only if a walk finds any."""
    around = command.surroundings
    folder = around.disk.resolve(command.folder)
    search = Search(ignored=with_ignored)
    search.globs = [(glob, False) for name in pathspecs if (glob := excluded_by(name))]
    if pathspecs and not any(
        name.startswith(":") or "*" in name or "?" in name or "[" in name for name in pathspecs
    ):
        tops = [around.locate(name, folder)[1] for name in pathspecs]
    else:
        tops = [work_tree_above(folder, around.disk) or folder]
    suspects = [
        path for top in tops if any(around.disk.entries(top)) for path in _found_in(top, search, around)
    ]
    if not suspects or command.is_elsewhere:
        return
    added = around.disk.untracked(folder, pathspecs or [":/"], with_ignored)
    if added is not None:
        suspects = [path for path in added if _is_worth_a_look(path, around) and _has_secrets(path, around)]
    command.files += [File("found", path, path, "" if path in tops else "{}") for path in suspects]


def _is_worth_a_look(path: str, around: Surroundings) -> bool:
    return _NOT_WALKED.isdisjoint(around.inside_project(path).split("/"))


def _aimed_at(search: Search) -> list[str]:
    """A glob that is written for credentials, such as `.env*`, counts as finding them even where none is there."""
    names = []
    for glob in (posixpath.basename(glob) for glob, takes in search.globs if takes):
        literal = glob.replace("*", "").replace("?", "")
        if len(literal) > 2 and literal.lstrip(".") not in ("json", "yaml", "yml", "local"):
            names += [name for name in (*_USUAL_NAMES.split(), literal) if fits_glob(name, glob)]
    return [
        name for name in names if search.verdict(name) and credential_files.is_credentials_file(f"/{name}")
    ]


def _found_in(top: str, search: Search, around: Surroundings) -> list[str]:
    key = repr((top, vars(search)))
    if key not in around.searches:
        around.searches[key] = (
            list(_walk(top, search, around)) if len(around.searches) < _MAX_SEARCHES else [top]
        )
    return around.searches[key]


def _walk(top: str, search: Search, around: Surroundings) -> Iterator[str]:
    """Yields the folder itself if it is too large to look through."""
    seen = 0
    ignore_files = RIPGREPS_IGNORE_FILES if search.is_ripgrep else GITS_IGNORE_FILES
    # ripgrep obeys no ignore file outside a repository. A command of git's may follow `git init` on its line.
    work_tree = None if search.ignored else work_tree_above(top, around.disk)
    obeys = work_tree or not (search.ignored or search.is_ripgrep)
    folders = deque(
        [(top, ignores_above(top, work_tree or top, ignore_files, around.disk) if obeys else None)]
    )
    while folders:
        folder, ignores = folders.popleft()
        entries = dict(around.disk.entries(folder))
        if (seen := seen + len(entries)) > MAX_ENTRIES:
            yield top
            return
        if ignores and (files := [name for name in ignore_files if name in entries]):
            ignores = ignores.with_files(folder, files, around.disk)
        is_secret_folder = credential_files.is_credentials_file(f"{folder}/x.json")
        for name, is_folder in entries.items():
            is_followed_link = is_folder is None and search.follows_links
            is_suspect = is_folder or is_followed_link or is_secret_folder or SUSPECT.search(name.casefold())
            if not is_suspect or name in _NOT_WALKED:
                continue
            path = posixpath.join(folder, name)
            matters = (
                is_folder or _has_secrets(path, around) or (is_followed_link and _leads_to_keys(path, around))
            )
            is_ignored = ignores.verdict(path, bool(is_folder)) if ignores and matters else None
            if matters and search.enters(path[len(top) :].lstrip("/"), bool(is_folder), is_ignored):
                if is_folder:
                    folders.append((path, ignores))
                else:
                    yield path


def _leads_to_keys(link: str, around: Surroundings) -> bool:
    target = around.disk.resolve(link)
    return credential_files.is_credentials_file(target) or credential_files.lies_above_credentials(
        target, around
    )


def _has_secrets(path: str, around: Surroundings) -> bool:
    if not credential_files.is_credentials_file(path):
        return False
    if path.endswith(".pem"):
        return "PRIVATE KEY" in around.disk.start_of(path)
    if path.endswith((".yaml", ".yml")):  # A template, or a file that sops has encrypted, holds no value.
        return not any(mark in around.disk.start_of(path) for mark in ("{{", "ENC["))
    if path.endswith(_OFTEN_HARMLESS):
        return any(word in around.disk.start_of(path).lower() for word in _SIGNS_OF_SECRETS)
    return True


def _alternatives(glob: str) -> list[str]:
    """Too many of them are taken for anything, or for nothing if they leave files out."""
    before, _, rest = glob.partition("{")
    inside, closed, after = rest.partition("}")
    if closed and (len(glob) > 200 or glob.count("{") > 2):
        return [] if glob.startswith("!") else ["*"]
    return (
        [whole for each in inside.split(",") for whole in _alternatives(before + each + after)]
        if closed
        else [glob]
    )
