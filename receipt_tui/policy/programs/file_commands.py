"""Commands that make, move and remove files. Where the files are decides whether that is routine."""

import posixpath

from receipt_tui.policy import places
from receipt_tui.policy.command import Command, File
from receipt_tui.policy.shell.marks import UNKNOWN
from receipt_tui.policy.table.lookup import Usage

_STREAMS = ("-", "/dev/null", "/dev/stdout", "/dev/stderr")


def write(command: Command, name: str) -> None:
    if name in _STREAMS or not (file := command.note_file("write", name)):
        return
    around = command.surroundings
    if places.is_within(file.path, around.inbox):
        if around.disk.exists(file.path) and file.path != around.inbox:
            command.raise_to("change", "replaces a receipt in the inbox")
        command.raise_to("handoff")
    elif places.is_database(file.path, around):
        command.raise_to("change", f"moves or replaces a database ({file.spelled})")
    elif posixpath.basename(file.path).startswith("-"):
        command.raise_to("change", "makes a file whose name looks like an option")
    elif around.in_workspace(file.path) or places.is_agents_note(file.path, around):
        command.raise_to("local", "changes files in the project or a scratch folder")
    elif file.path.startswith(("/dev/", "/etc/", "/boot/", "/sys/", "/proc/")):
        command.raise_to("deploy", f"changes the system ({file.spelled})")
    else:
        command.raise_to("change", f"writes outside the project ({file.spelled})")


def written(command: Command, usage: Usage) -> None:
    for name in usage.operands:
        write(command, name)


def first_read_second_written(command: Command, usage: Usage) -> None:
    for name in usage.operands[:1]:
        command.note_file("read", name)
    for name in usage.operands[1:]:
        write(command, name)


def copied(command: Command, usage: Usage) -> None:
    sources, target = _sources_and_target(usage)
    recursive = usage.has("-r", "-a")
    write(command, target)
    for source in sources:
        if recursive:
            _copy_folder(command, source)
        else:
            command.note_file("read", source)
        write(command, posixpath.join(target, posixpath.basename(source.rstrip("/"))))
        file = command.note_file("names", target)
        if recursive and file and file.path == command.surroundings.project and source.endswith((".", "/")):
            command.raise_to("change", "copies unseen files over the project's own")


def _copy_folder(command: Command, name: str) -> None:
    """`cp` can't leave a file out, so credentials in the folder are a matter for an operator."""
    from receipt_tui.policy.programs.search_reach import Search, read_through

    read_through(command, [name], Search(advice="-"))
    for file in command.files:
        file.role = "read" if file.role == "found" and file.advice else file.role


def moved(command: Command, usage: Usage) -> None:
    """`ln` is judged in the same way, since a link also gives its source another name."""
    sources, target = _sources_and_target(usage)
    copied(command, usage)
    around, destination = command.surroundings, command.note_file("names", target)
    for source in sources:
        write(command, source)
        if command.program == "ln":
            write(command, posixpath.join(posixpath.dirname(target), source))
            write(command, posixpath.join(target, source))
        if not (file := command.note_file("use", source)):
            continue
        if (
            file.path in around.scratch
            or places.is_within(around.project, file.path)
            or places.is_within(around.inbox, file.path)
        ):
            command.raise_to("change", f"moves or links all of {file.spelled}")
        elif (
            destination
            and _is_thrown_away(destination, command)
            and not places.is_disposable(file.path, around)
        ):
            command.raise_to("remove", "moves a file of the project to where it would be thrown away")


def removed(command: Command, usage: Usage) -> None:
    around = command.surroundings
    for name in usage.operands:
        file = command.note_file("use", name)
        if not file:
            command.raise_to(
                "destroy" if usage.has("-r") else "remove", "removes files that only the shell can name"
            )
            continue
        # A link is removed itself, unless a slash follows it.
        folder, last_name = posixpath.split(file.spelled)
        link = posixpath.join(around.disk.resolve(folder), last_name)
        sweeps = folder in around.scratch and posixpath.basename(name).startswith(("*", "?"))
        if all(places.is_disposable(path, around) for path in {file.path, link}) and not sweeps:
            file.role = "write"
            command.raise_to("local", "removes build output or scratch files")
        elif not around.in_project(file.path) or places.is_database(file.path, around):
            command.raise_to("destroy", f"deletes {file.spelled}, which git can't bring back")
        elif usage.has("-r"):
            command.raise_to("discard", f"deletes all of {name}, with any work there that isn't committed")
        else:
            command.raise_to("remove", f"deletes {name}")
    if sum(posixpath.dirname(file.spelled) in around.scratch for file in command.files) > 20:
        command.raise_to("remove", "sweeps a scratch folder that other programs use too")


def unpacked(command: Command, usage: Usage) -> None:
    """An archive may hold any name, so it is routine only in a scratch folder."""
    for name in usage.operands[:1]:
        command.note_file("read", name)
    for folder in usage.values("-d", "-C") or ["."]:
        file = command.note_file("write", folder)
        if not file or not (
            command.surroundings.in_scratch(file.path) or file.path in command.surroundings.scratch
        ):
            command.raise_to("change", "unpacks files that the policy can't see")


def packed(command: Command, usage: Usage) -> None:
    from receipt_tui.policy.programs.search_reach import Search, read_through

    if usage.has("-C"):
        command.raise_to("change", "packs files from another folder")
    archives = usage.values("-f") or usage.operands[:1]
    for name in archives:
        write(command, name)
    for name in usage.operands:
        if name not in archives:
            search = Search(advice="--exclude='{}'" if command.program == "tar" else "-x '*{}'")
            search.is_ripgrep = True  # An exclusion covers a folder too.
            search.globs = [(glob.removeprefix("./"), False) for glob in usage.values("--exclude")]
            read_through(command, [name], search)


def old_style_tar(command: Command, usage: Usage) -> None:
    """`tar czf` is `tar -czf`."""
    first, *rest = usage.arguments or [""]
    if first.isalpha():
        command.wraps = ["tar", f"-{first}", *rest]
    else:
        command.raise_to("unknown")


def temporary(command: Command, usage: Usage) -> None:
    template = usage.operands[0] if usage.operands else "tmp.XXXXXXXXXX"
    folders = usage.values("-p") or (["."] if usage.operands and not usage.has("-t") else ["/tmp"])
    if UNKNOWN not in template + folders[-1]:
        command.prints = posixpath.join(folders[-1], template)
        command.may_print_nothing = "XXX" not in template or posixpath.dirname(command.prints) != "/tmp"
        write(command, command.prints)


def _sources_and_target(usage: Usage) -> tuple[list[str], str]:
    if folders := usage.values("-t"):
        return usage.operands, folders[-1]
    return (usage.operands[:-1], usage.operands[-1]) if len(usage.operands) > 1 else (usage.operands, ".")


def _is_thrown_away(file: File, command: Command) -> bool:
    return file.path in command.surroundings.scratch or places.is_disposable(file.path, command.surroundings)
