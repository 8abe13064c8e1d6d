"""The commands of git and `gh` whose operands decide what they do."""

from itertools import filterfalse, pairwise

from receipt_tui.policy.command import Command, excluded_by
from receipt_tui.policy.programs.file_commands import write
from receipt_tui.policy.shell.marks import UNKNOWN
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.words import fits_any, names_production, word_set

_PLAIN_SETTINGS = """color.* advice.* user.name=* user.email=* core.quotepath=* core.pager=cat
    core.editor=true commit.gpgsign=false"""
_SHARED_BRANCHES = """main master trunk develop development dev next stable staging release release/*
    release-* releases/* prod production live gh-pages"""
_SOURCE_FOLDERS = tuple(word_set("src/ lib/ app/ apps/ packages/ crates/ internal/ pkg/ cmd/ tests/"))
_ADDS_CREDENTIALS = (
    "this would commit credentials ({files}): "
    "list them in .gitignore in a call of its own, or name only the files to add"
)


def push(command: Command, usage: Usage) -> None:
    remote, *refspecs = usage.operands or ["origin"]
    if _is_address(remote):
        command.raise_to("send", "sends commits to a repository that is not one of the project's remotes")
    elif remote in ("heroku", "dokku", "live") or names_production(remote):
        command.raise_to("deploy")
    for refspec in refspecs or ["HEAD"]:
        branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        if refspec.startswith(("+", ":")):
            command.raise_to("rewrite")
            option = "--force" if refspec[0] == "+" else "--delete"
            command.spellings.append(("git", "push", remote, branch, option))
        if branch in ("HEAD", "@"):
            branch = _branch_by_then(command) or ""
        if branch:
            command.spellings.append(
                ("git", "push", remote, branch, *(option.name for option in usage.options))
            )
        if fits_any(branch, _SHARED_BRANCHES) or "*" in branch or UNKNOWN in branch:
            command.raise_to("merge", f"pushes to a shared branch ({branch.replace(UNKNOWN, '')})")
        elif (
            branch.startswith("refs/tags/")
            or branch == "tag"
            or ("." in branch and branch.lstrip("v")[:1].isdigit())
        ):
            command.raise_to("publish", "pushes a tag, which often starts a release")
    command.raise_to("share", "pushes a feature branch")


def fetch(command: Command, usage: Usage) -> None:
    remote, *refspecs = usage.operands or ["origin"]
    if "::" in remote:
        command.raise_to("run", "names a program to fetch with")
    elif _is_address(remote):
        command.raise_to("fetch")
    if any(
        ":" in each and (each[0] == "+" or usage.has("--force")) and ":refs/remotes/" not in each
        for each in refspecs
    ):
        command.raise_to("discard", "overwrites a local branch")


def clone(command: Command, usage: Usage) -> None:
    source, *target = usage.operands or [""]
    usual_target = source.rstrip("/").removesuffix(".git").replace(":", "/").rpartition("/")[2]
    if "::" in source:
        command.raise_to("run", "names a program to fetch with")
    write(command, target[0] if target else usual_target)


def add(command: Command, usage: Usage) -> None:
    """A credentials file that is added along with the rest would be committed, and then pushed."""
    from receipt_tui.policy.programs.search_reach import credentials_to_be_added

    for name in filterfalse(excluded_by, usage.operands):
        command.note_file("read", name)
    if usage.operands or usage.has("--all", "--no-ignore-removal"):
        command.refusal = _ADDS_CREDENTIALS
        credentials_to_be_added(command, usage.operands, with_ignored=usage.has("--force"))


def checkout(command: Command, usage: Usage) -> None:
    """With a branch it switches. With a path it throws away the changes to that path."""
    names = usage.operands
    is_path = any(
        name.endswith(("/", "."))
        or name.startswith((":", ".", *_SOURCE_FOLDERS))
        or f"{name}/" in _SOURCE_FOLDERS
        or "*" in name
        or _has_extension(name)
        or command.surroundings.disk.exists(command.surroundings.locate(name, command.folder)[0])
        for name in names
    )
    if not usage.has("-b", "--orphan") and (usage.after_dashes or len(names) > 1 or is_path):
        command.raise_to("discard", "discards uncommitted changes")
        command.spellings.append(("git", "restore", *names))


def worktree(command: Command, usage: Usage) -> None:
    """A new worktree is part of the project wherever it is, unless it lands among hidden settings."""
    for name in usage.operands[:1]:
        file = command.note_file("names", name)
        around = command.surroundings
        if (
            file
            and not around.in_workspace(file.path)
            and ("/." in file.path or file.path.startswith(("/etc/", "/usr/")))
        ):
            write(command, name)


def top_level(command: Command, usage: Usage) -> None:
    if command.folder == command.surroundings.project and len(usage.arguments) == 1:
        command.prints = command.folder
        command.may_print_nothing = not command.surroundings.disk.exists(f"{command.folder}/.git")


def _branch_by_then(command: Command) -> str | None:
    """The branch that is checked out when the command runs. An earlier one on its line may switch to another."""
    for earlier in reversed(command.earlier):
        if earlier.subcommand in (["switch"], ["checkout"]) and earlier.kind.name == "local":
            after = [word for before, word in pairwise(earlier.words) if before in ("-b", "-c", "--create")]
            return next(iter([*after, *earlier.operands]), None)
    return command.surroundings.disk.branch(command.folder)


def _is_address(remote: str) -> bool:
    return ":" in remote or "/" in remote or remote.startswith(".")


def _has_extension(name: str) -> bool:
    ending = name.rpartition(".")[2]
    return ("." in name and ending[:1].isalpha() and ending.isalnum() and ending != "x") or name.endswith(
        ("file", "README", "LICENSE")
    )


def settings(command: Command, usage: Usage) -> None:
    """Many of git's settings name a program, so only those for how it prints and who commits are plain."""
    for setting in usage.values("-c"):
        if not fits_any(setting.lower(), _PLAIN_SETTINGS):
            command.raise_to("run", "is given a setting that can run another program")
        name, _, value = setting.partition("=")
        if name.lower().startswith("alias.") and not command.wraps:
            rest = [word for word in command.words[1:] if word not in ("-c", setting, name[6:])]
            command.wraps = [*(value[1:] if value[:1] == "!" else f"git {value}").split(), *rest]


def auth_status(command: Command, usage: Usage) -> None:
    """The table reads `-t` as `--title`, but in `gh auth status` it prints the token."""
    if usage.has("--title"):
        command.raise_to("secret")


def field_files(command: Command, usage: Usage) -> None:
    """`gh api -F body=@FILE` sends the file."""
    for field in usage.values("--field"):
        command.note_file("read", field.partition("=@")[2])
