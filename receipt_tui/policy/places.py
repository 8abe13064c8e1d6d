"""Where a call happens, and which paths there are special. Names are compared without case, as on macOS."""

import posixpath
from collections.abc import Iterator
from itertools import pairwise

from receipt_tui.policy.words import fits_any, word_set

_AGENT_FOLDERS = (".claude", ".codex", ".gemini")
_HOOK_SETTINGS = "settings* hooks* *config.toml trustedfolders* .env"
_MANAGED_SETTINGS = ("claude-code", "claudecode", "codex", "gemini-cli", "geminicli")

_RUNS_LATER_FOLDERS = word_set(".git .hg .claude .codex .gemini .husky .githooks")
_RUNS_LATER_NAMES = word_set(
    ".mcp.json .gitconfig .ripgreprc .profile .zshrc .zshenv .zprofile .zlogin .curlrc .wgetrc"
)
_NOTES = (
    "/.claude/plans/*.md",
    "/.claude/projects/*/memory/*",
    "/.gemini/tmp/*/memory/*",
    "/.gemini/tmp/*/plans/*.md",
)

_BUILD_FOLDERS = word_set(
    """build _build dist out target obj node_modules coverage htmlcov __pycache__ .pytest_cache .mypy_cache
    .ruff_cache .tox .nox .venv venv .next .nuxt .turbo .svelte-kit .astro .vite .parcel-cache .cache .output
    .gradle .build .dart_tool .nyc_output .hypothesis .docusaurus .angular .eggs deriveddata storybook-static
    playwright-report test-results"""
)
_BUILD_FILES = """*.pyc *.o *.class *.tsbuildinfo *.egg-info .coverage coverage.out coverage.xml cover.out
    lcov.info .eslintcache .ds_store cmake-build-*"""
_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3", ".dump", ".rdb")
_SOURCE_FOLDERS = word_set("src lib app scripts tools internal cmd pkg docs .github")


class Disk:
    """What the policy may ask about the disk. This one is empty; the gate supplies the real one."""

    def resolve(self, path: str) -> str:
        return posixpath.normpath(path)

    def exists(self, path: str) -> bool:
        return False

    def matches(self, pattern: str, folder: str) -> list[str] | None:
        """A glob's matches, or None when there are too many to look at."""
        return []

    def entries(self, folder: str) -> Iterator[tuple[str, bool | None]]:
        """Each name in a folder, and whether it is a folder itself: None for a link."""
        return iter(())

    def start_of(self, path: str) -> str:
        """The start of a file's text, or nothing if it can't be read."""
        return ""

    def shares_repository(self, path: str, project: str) -> bool:
        """Whether the path is in another worktree of the project's repository."""
        return False

    def is_tracked(self, path: str) -> bool:
        """Whether git has the file, or anything in the folder."""
        return False

    def untracked(self, folder: str, pathspecs: list[str], with_ignored: bool) -> list[str] | None:
        """The new files that `git add` would take there. None when git can't tell."""
        return None

    def branch(self, folder: str) -> str | None:
        return None


class Surroundings:
    """Where a call happens. Paths are absolute and resolved."""

    def __init__(
        self,
        project: str,
        cwd: str,
        user_home: str,
        disk: Disk,
        *,
        home: str = "/receipt-tui/home",
        inbox: str = "/receipt-tui/inbox",
        own_files: tuple[str, ...] = (),
        scratch: tuple[str, ...] = ("/tmp",),
        variables: dict[str, str] | None = None,
    ) -> None:
        self.project, self.cwd, self.user_home, self.disk = project, cwd, user_home, disk
        self.home, self.inbox, self.scratch = home, inbox, scratch
        self.own_files = own_files
        """What the gate is made of, and the run receipts: anyone may read them, but a change needs a human."""
        self.variables = variables or {}
        """Those of the shell's variables that are known."""
        self.searches: dict[str, list[str]] = {}
        """What this call's searches were found to reach, since a loop repeats them."""

    def locate(self, name: str, folder: str) -> tuple[str, str]:
        """The path as it is spelled, and where it leads once links are followed."""
        if name == "~" or name.startswith("~/"):
            name = self.user_home + name[1:]
        joined = "/" + posixpath.join(folder, name).lstrip("/")
        return posixpath.normpath(joined), self.disk.resolve(joined)

    def in_project(self, path: str) -> bool:
        return is_within(path, self.project) or self.disk.shares_repository(path, self.project)

    def in_scratch(self, path: str) -> bool:
        """In a folder for temporary files, but not in a part of it that holds the project, a home or the inbox."""
        for root in self.scratch:
            if path.startswith(f"{root}/"):
                top = f"{root}/{path[len(root) + 1 :].partition('/')[0]}"
                kept = (self.project, self.user_home, self.home, self.inbox)
                if not any(is_within(place, top) or is_within(top, place) for place in kept):
                    return True
        return False

    def in_workspace(self, path: str) -> bool:
        return self.in_scratch(path) or path in self.scratch or self.in_project(path)

    def inside_project(self, path: str) -> str:
        """The part of the path below the project, so that the names of the folders above it mean nothing."""
        return path.removeprefix(self.project.rstrip("/")) if is_within(path, self.project) else path


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def may_be_within(path: str, folder: str) -> bool:
    """As `is_within`, on a disk that ignores case."""
    return is_within(path.casefold(), folder.casefold())


def is_hook_settings(path: str) -> bool:
    names = path.casefold().split("/")
    return names[-1] in (*_AGENT_FOLDERS, ".claude.json") or any(
        (folder in _AGENT_FOLDERS and fits_any(name, _HOOK_SETTINGS))
        or (folder in ("etc", "application support") and name in _MANAGED_SETTINGS)
        for folder, name in pairwise(names)
    )


def runs_later(path: str, surroundings: Surroundings) -> bool:
    """Whether a change to this file can make a later, harmless-looking call run something."""
    inside = surroundings.inside_project(path).casefold().replace("/.claude/worktrees/", "/")
    names = inside.split("/")
    # A file named HEAD can turn its folder into a bare repository, with a configuration of its own.
    return (
        names[-1] == "head"
        or names[-1] in _RUNS_LATER_NAMES
        or names[-1].startswith(".bash")
        or not _RUNS_LATER_FOLDERS.isdisjoint(names)
        or any(place in f"{inside}/" for place in ("/.config/git/", "/.config/fish/"))
    )


def is_agents_note(path: str, surroundings: Surroundings) -> bool:
    """A plan or a memory note, where the agent programs keep them."""
    if not is_within(path, surroundings.user_home):
        return False
    names = path.removeprefix(surroundings.user_home.rstrip("/")).split("/")
    return any(
        len(names) >= len(patterns := note.split("/")) and all(map(fits_any, names[1:], patterns[1:]))
        for note in _NOTES
    ) and not any(name.startswith(".") for name in names[2:])


def is_database(path: str, surroundings: Surroundings) -> bool:
    """A file of data that git is unlikely to have."""
    return path.endswith(_DATABASE_ENDINGS) and not surroundings.in_scratch(path)


def is_disposable(path: str, surroundings: Surroundings) -> bool:
    """Whether it is a scratch file, or build output that git doesn't track."""
    if surroundings.in_scratch(path):
        return True
    names = surroundings.inside_project(path).casefold().split("/")
    if not surroundings.in_project(path) or may_be_within(path, surroundings.inbox):
        return False
    for at, name in enumerate(names if is_within(path, surroundings.project) else names[-1:]):
        # `src/build` is likelier to be code about building than its output.
        is_output = name in _BUILD_FOLDERS and (not name.isalpha() or _SOURCE_FOLDERS.isdisjoint(names[:at]))
        if is_output or fits_any(name, _BUILD_FILES):
            return not surroundings.disk.is_tracked(path)
    return False


def in_bare_repository(folder: str, surroundings: Surroundings) -> bool:
    """A cloned project may have a bare repository in it, and git would obey that one's configuration."""
    while folder.strip("/"):
        if surroundings.disk.exists(f"{folder}/HEAD") and surroundings.disk.exists(f"{folder}/objects"):
            return True
        folder = posixpath.dirname(folder)
    return False
