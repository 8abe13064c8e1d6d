"""A stand-in for the `.git` folder of a repository that an agent controls.

Such a repository's configuration and hooks can make git run anything, so git never sees them. It is given a
scratch git directory with a configuration of ours, a copy of the index, and links to the refs and objects.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.workspace.git_program import run_git
from receipt_tui.workspace.roots import ANYWHERE, Roots

Settings = dict[str, list[str]]
"""Git's settings as data. Each name has its values in order, and the last one counts."""

_LARGEST_COPY = 256 * 2**20
_MOST_OBJECT_STORES = 6
# These change how files compare, and name no program.
_HARMLESS_SETTINGS = (
    r"core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|untrackedcache)"
    r"|extensions\.objectformat"
)
_OUR_SETTINGS = f"""[core]
repositoryformatversion = 1
commitGraph = false
quotePath = false
bigFileThreshold = 16m
excludesFile = {os.devnull}
attributesFile = {os.devnull}
"""


def own_git_folder(work_tree: Path, roots: Roots) -> Path:
    """The folder with the work tree's own HEAD and index. It may yet prove to lie outside the roots."""
    own = work_tree / ".git"
    return own if os.path.isdir(own) else work_tree / text_of(own, roots).removeprefix("gitdir: ")


def git_folders(work_tree: Path, roots: Roots) -> tuple[Path, Path]:
    """The work tree's own folder, and the one that it shares with linked work trees."""
    own = roots.confine(own_git_folder(work_tree, roots))
    if roots.exists(own / "commondir"):
        return own, roots.confine(own / text_of(own / "commondir", roots))
    return own, own


def furnish(scratch: Path, work_tree: Path, roots: Roots) -> Settings:
    """Returns the user's and the repository's settings. Only the harmless ones are written into the folder."""
    own, shared = git_folders(work_tree, roots)
    of_user, of_repository = _users_settings(scratch), _repository_settings(shared / "config", scratch, roots)
    settings = {name: of_user.get(name, []) + of_repository.get(name, []) for name in of_user | of_repository}
    (scratch / "info").mkdir()
    copies = dict.fromkeys(("HEAD", "index", *(path.name for path in own.glob("sharedindex.*"))), own)
    copies |= dict.fromkeys(("packed-refs", "shallow"), shared)
    for name, folder in copies.items():
        if roots.exists(folder / name):
            _copy(folder / name, scratch / name, roots)
    ignored = [_ignored_everywhere(of_user, of_repository, work_tree, roots)]
    if roots.exists(shared / "info/exclude"):
        ignored.append(text_of(shared / "info/exclude", roots))
    (scratch / "info/exclude").write_bytes(os.fsencode("\n".join(ignored)))
    # This outranks `.gitattributes`, where `-diff` would pass a text file off as binary.
    (scratch / "info/attributes").write_text("* !diff\n")
    (scratch / "refs").symlink_to(_plain_folder(shared / "refs", roots))
    (scratch / "objects/info").mkdir(parents=True)
    _check_object_stores(shared / "objects", roots)
    (scratch / "objects/info/alternates").write_bytes(os.fsencode(roots.confine(shared / "objects")))
    (scratch / "config").write_text(_OUR_SETTINGS + _harmless(settings))
    if of_repository.get("extensions.refstorage") == ["reftable"]:
        _link_reftables(scratch, own, shared, roots)
    return settings


def _link_reftables(scratch: Path, own: Path, shared: Path, roots: Roots) -> None:
    """A linked work tree has a table of its own for `HEAD`. Git reads it only if the rest is in another folder."""
    with (scratch / "config").open("a") as config:
        config.write("[extensions]\nrefStorage = reftable\n")
    (scratch / "reftable").symlink_to(_reftable_in(own, roots))
    if own != shared:
        (scratch / "common").mkdir()
        (scratch / "commondir").write_text("common")
        (scratch / "common/reftable").symlink_to(_reftable_in(shared, roots))
        for name in ("config", "info", "objects", "refs", "shallow"):
            (scratch / "common" / name).symlink_to(scratch / name)


def _reftable_in(folder: Path, roots: Roots) -> Path:
    real = _plain_folder(folder / "reftable", roots)
    if "/" in text_of(real / "tables.list", roots):
        raise Unreadable("its list of reftables leads out of their folder")
    return real


def _users_settings(scratch: Path) -> Settings:
    """Git only lists them, so no program that they name is run."""
    paths = {name: os.environ[name] for name in ("HOME", "XDG_CONFIG_HOME") if name in os.environ}
    usual = [_users_git_folder() / "config", Path("~/.gitconfig").expanduser()]
    files = [os.environ["GIT_CONFIG_GLOBAL"]] if "GIT_CONFIG_GLOBAL" in os.environ else usual
    arguments = ["config", "--includes", "--list", "-z", "--file"]
    return _parse_settings(
        "".join(
            run_git(scratch, [*arguments, os.path.abspath(file)], environment=paths)
            for file in files
            if os.path.isfile(file)
        )
    )


def _users_git_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser() / "git"


def _repository_settings(config: Path, scratch: Path, roots: Roots) -> Settings:
    arguments = ["config", "--file=-", "--no-includes", "--list", "-z"]
    return _parse_settings(run_git(scratch, arguments, feed=text_of(config, roots)))


def _parse_settings(listing: str) -> Settings:
    settings: Settings = {}
    for entry in listing.split("\0")[:-1]:
        name, has_value, value = entry.partition("\n")
        settings.setdefault(name, []).append(value if has_value else "true")
    return settings


def _harmless(settings: Settings) -> str:
    return "".join(
        "[{}]\n{} = {}\n".format(*name.split("."), values[-1])
        for name, values in settings.items()
        if re.fullmatch(_HARMLESS_SETTINGS, name) and re.fullmatch("[A-Za-z0-9]+", values[-1])
    )


def _ignored_everywhere(of_user: Settings, of_repository: Settings, work_tree: Path, roots: Roots) -> str:
    """The patterns of `core.excludesFile`. A file that the repository names must lie under the roots."""
    with suppress(Unreadable, KeyError):
        return text_of(work_tree / os.path.expanduser(of_repository["core.excludesfile"][-1]), roots)
    named = of_user.get("core.excludesfile", [str(_users_git_folder() / "ignore")])[-1]
    with suppress(Unreadable):
        return text_of(work_tree / os.path.expanduser(named), ANYWHERE)
    return ""


def _check_object_stores(first: Path, roots: Roots) -> None:
    """Git follows a store's alternates, and theirs in turn."""
    stores = [first]
    for store in stores:
        if len(stores) > _MOST_OBJECT_STORES:
            raise Unreadable(f"it borrows objects from more than {_MOST_OBJECT_STORES - 1} other places")
        real = _plain_folder(store, roots)
        if roots.exists(alternates := real / "info/alternates"):
            for line in text_of(alternates, roots).split("\n"):
                if line.startswith('"') or ".." in line.lstrip("./").split("/"):
                    raise Unreadable("it borrows objects from a path that can't be followed with certainty")
                stores += [real / line] if line and not line.startswith("#") else []


def _plain_folder(folder: Path, roots: Roots) -> Path:
    """Refuses a folder with a link or a pipe in it, since git would follow the one and wait on the other."""
    real = roots.confine(folder)
    unseen = [real]
    while unseen:
        with os.scandir(unseen.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    unseen.append(Path(entry.path))
                elif not entry.is_file(follow_symlinks=False):
                    raise Unreadable(f"{entry.path} is a link or a special file")
    return real


def text_of(path: str | Path, roots: Roots) -> str:
    with roots.open(path) as descriptor:
        return os.fsdecode(_whole(descriptor)).rstrip("\n")


def _copy(source: Path, target: Path, roots: Roots) -> None:
    with roots.open(source) as descriptor:
        target.write_bytes(_whole(descriptor))
        status = os.fstat(descriptor)
    # Git trusts an entry's file times only when they are older than the index itself.
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _whole(descriptor: int) -> bytes:
    size = os.fstat(descriptor).st_size
    if size > _LARGEST_COPY:
        raise Unreadable(f"a file of the repository has {size:,} bytes; the limit is {_LARGEST_COPY:,}")
    return os.pread(descriptor, size, 0)
