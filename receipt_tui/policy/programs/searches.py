"""Which files a search would read. One that would read credentials is refused, with the exclusion to add."""

import json
import posixpath
from collections import deque
from collections.abc import Iterator
from fnmatch import fnmatchcase

from receipt_tui.policy import places
from receipt_tui.policy.command import Command, File
from receipt_tui.policy.places import Surroundings
from receipt_tui.policy.shell.expansion import LISTED, SETTINGS, UNKNOWN
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.words import fits, word_set

MAX_ENTRIES = 200_000

# Keys in these belong to other people's tests, and walking them would take longer than the search.
_NOT_WALKED = word_set(
    """.git node_modules .venv venv site-packages __pycache__ .tox .mypy_cache .next .terraform vendor
    target testdata fixtures __fixtures__"""
)
# Most files with these names hold no secret, so a look inside decides.
_OFTEN_HARMLESS = (".npmrc", ".envrc", ".pem", ".tfvars", ".yaml", ".yml", ".env.test", ".env.development")
_USUAL_NAMES = (
    ".env",
    ".env.local",
    "id_rsa",
    "secrets.json",
    "secrets.yaml",
    "credentials.json",
    ".netrc",
    ".npmrc",
    "x.pem",
    "x.key",
)
_TYPES = {
    "json": ("*.json",),
    "yaml": ("*.yaml", "*.yml"),
    "toml": ("*.toml",),
    "txt": ("*.txt",),
    "xml": ("*.xml",),
}
_SOURCE_TYPES = word_set(
    """py python js ts typescript tsx jsx go rust java kotlin c cpp cs ruby php swift md markdown html css
    sql vue svelte"""
)
_HUNTED = ("key", "token", "secret", "pass", "credential")


class Search:
    def __init__(self, *, hidden: bool = True, ignored: bool = True, advice: str = "") -> None:
        self.hidden, self.ignored = hidden, ignored
        """Whether it reads hidden files, and those that git ignores."""
        self.globs: list[tuple[str, bool]] = []
        """Each with whether it takes files in or leaves them out. The last that fits decides."""
        self.skipped_folders: list[str] = []
        self.follows_links = False
        self.globs_override = False
        """Whether a glob that takes a file in outranks its being hidden or ignored, as in ripgrep."""
        self.advice = advice
        """How to leave a file out, with `{}` for its name."""

    def add_glob(self, glob: str) -> None:
        """As ripgrep takes it: `!` leaves out."""
        self.globs += [(each.removeprefix("!"), not glob.startswith("!")) for each in _alternatives(glob)]

    def verdict(self, path: str) -> bool | None:
        return next((takes for glob, takes in reversed(self.globs) if _fits(path, glob)), None)


def credentials_in(
    folder: str, search: Search, surroundings: Surroundings, types: tuple[str, ...] = ()
) -> list[File]:
    """The credentials files that the search would read."""
    names = [
        name for glob, takes in search.globs if takes for name in _named_by(glob) if search.verdict(name)
    ]
    found = list(_walk(folder, search, surroundings, types)) or [
        posixpath.join(folder, name) for name in names[:1]
    ]
    files = [File("found", path, path) for path in found]
    for file in files:
        file.advice = search.advice if file.path != folder else ""
    return files


def _named_by(glob: str) -> list[str]:
    """A glob that is written for credentials, such as `.env*`, is taken at its word."""
    name = posixpath.basename(glob)
    literal = name.replace("*", "").replace("?", "")
    if literal.lstrip(".") in ("", "json", "yaml", "yml", "local"):
        return []
    return [
        each
        for each in (*_USUAL_NAMES, literal)
        if fnmatchcase(each, name) and places.is_credentials_file(f"/{each}") and len(literal) > 2
    ]


def _walk(top: str, search: Search, surroundings: Surroundings, types: tuple[str, ...]) -> Iterator[str]:
    """Yields the folder itself if it is too large to look through."""
    disk, seen = surroundings.disk, 0
    only_named = any(takes for _, takes in search.globs)
    folders = deque([(top, [] if search.ignored else _rules_above(top, surroundings))])
    while folders:
        folder, rules = folders.popleft()
        entries = list(disk.entries(folder))
        if (seen := seen + len(entries)) > MAX_ENTRIES:
            yield top
            return
        if rules and (".gitignore", False) in entries:
            rules = [*rules, *_rules_in(folder, ".gitignore", surroundings)]
        is_secret_folder = places.is_credentials_file(f"{folder}/x.json")
        for name, is_folder in entries:
            if is_folder is None and search.follows_links and name not in _NOT_WALKED:
                target = disk.resolve(f"{folder}/{name}")
                leads_to_keys = places.is_credentials_file(target) or places.contains_credentials(
                    target, surroundings
                )
                if leads_to_keys and search.verdict(name) is not False:
                    yield f"{folder}/{name}"
            if (
                name in _NOT_WALKED
                if is_folder
                else not (is_secret_folder or places.may_name_credentials(name))
            ):
                continue
            path = f"{folder.rstrip('/')}/{name}"
            verdict = search.verdict(path[len(top) :].lstrip("/"))
            is_skipped = (name[0] == "." and not search.hidden and not types) or _is_ignored(
                path, bool(is_folder), rules
            )
            if is_folder and not search.globs_override:  # Only ripgrep's globs speak of folders too.
                verdict = False if any(_fits_name(name, glob) for glob in search.skipped_folders) else None
            if verdict is False or (is_skipped and not (verdict and search.globs_override)):
                continue
            if is_folder:
                folders.append((path, rules))
            elif (
                (verdict or not only_named)
                and (not types or any(fnmatchcase(name, each) for each in types))
                and _has_secrets(path, surroundings)
            ):
                yield path


def _has_secrets(path: str, surroundings: Surroundings) -> bool:
    if not places.is_credentials_file(path):
        return False
    if not path.endswith(_OFTEN_HARMLESS):
        return True
    text = surroundings.disk.start_of(path)
    if path.endswith(".pem"):
        return "PRIVATE KEY" in text
    if path.endswith((".yaml", ".yml")):
        return "{{" not in text and "ENC[" not in text
    return any(word in text.lower() for word in (*_HUNTED, "auth", "@"))


_Rule = tuple[str, str, bool]
"""The folder of an ignore file, one of its patterns, and whether that ignores or takes back."""


def _rules_above(top: str, surroundings: Surroundings) -> list[_Rule]:
    """Empty outside a repository, where ignore files count for nothing."""
    folder, above = top, []
    while not surroundings.disk.exists(f"{folder}/.git"):
        if folder == "/":
            return []
        folder = posixpath.dirname(folder)
        above.append(folder)
    rules = [(folder, ".git", True), *_rules_in(folder, ".git/info/exclude", surroundings)]
    return rules + [rule for each in reversed(above) for rule in _rules_in(each, ".gitignore", surroundings)]


def _rules_in(folder: str, name: str, surroundings: Surroundings) -> list[_Rule]:
    lines = [line.rstrip() for line in surroundings.disk.start_of(f"{folder}/{name}").splitlines()]
    return [(folder, line.removeprefix("!"), line[0] != "!") for line in lines if line and line[0] != "#"]


def _is_ignored(path: str, is_folder: bool, rules: list[_Rule]) -> bool:
    for folder, pattern, ignores in reversed(rules):
        if (is_folder or not pattern.endswith("/")) and _fits(
            path[len(folder) :].lstrip("/"), pattern.rstrip("/")
        ):
            return ignores
    return False


def _fits(path: str, glob: str) -> bool:
    """As in an ignore file: a glob with no slash fits a name at any depth."""
    if "/" not in glob:
        return _fits_name(path.rpartition("/")[2], glob)
    names, reached = path.split("/"), {0}
    for part in glob.strip("/").split("/"):
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _fits_name(names[at], part)}
    return len(names) in reached


def _fits_name(name: str, glob: str) -> bool:
    return fnmatchcase(name, glob) if "?" in glob or "[" in glob else fits(name, glob)


def _alternatives(glob: str) -> list[str]:
    before, _, rest = glob.partition("{")
    inside, closed, after = rest.partition("}")
    if not closed or len(glob) > 500 or glob.count("{") > 3:
        return ["*" if closed else glob]
    return [whole for choice in inside.split(",") for whole in _alternatives(before + choice + after)]


def search_in(command: Command, names: list[str], search: Search, types: tuple[str, ...] = ()) -> None:
    # If none is there, an option that the table lacks may have taken the pattern's place.
    is_sure = any(command.surroundings.disk.exists(posixpath.join(command.folder, name)) for name in names)
    for name in (
        names
        if is_sure or (names and not command.surroundings.disk.exists(command.folder))
        else [*names, "."]
    ):
        file = command.names("search", name)
        if (
            file
            and not command.is_elsewhere
            and not places.contains_credentials(file.path, command.surroundings)
        ):
            command.files += credentials_in(file.path, search, command.surroundings, types)


def _files_of(command: Command, usage: Usage) -> list[str]:
    """The operands after the pattern. A hunt for keys among settings is a read of credentials."""
    has_pattern = usage.has("--regexp", "--file")
    patterns, files = (
        usage.values("--regexp") if has_pattern else usage.operands[:1],
        usage.operands[not has_pattern :],
    )
    paths = [command.surroundings.locate(name, command.folder)[0] for name in files if UNKNOWN not in name]
    has_settings = command.stdin == SETTINGS or any(
        places.is_users_setting(path, command.surroundings) for path in paths
    )
    if has_settings and any(word in pattern.lower() for pattern in patterns for word in _HUNTED):
        command.is_at_least("secret", "searches settings for credentials")
    return files


def _list_or_pass_on(command: Command, usage: Usage, files: list[str], search: Search) -> None:
    if usage.has("--files-with-matches", "--files") and (files or not command.stdin):
        command.prints = _listing(files or ["."], command, search)


def grep(command: Command, usage: Usage) -> None:
    files = _files_of(command, usage)
    search = Search(advice="--exclude='{}'")
    search.globs = [
        (each.value or "", each.name == "--include")
        for each in usage.options
        if each.name in ("--include", "--exclude")
    ]
    if search.globs and not search.globs[0][1]:
        search.globs.insert(0, ("*", True))  # GNU grep reads what no glob fits, unless --include comes first.
    search.follows_links = usage.has("--dereference-recursive")
    search.skipped_folders = usage.values("--exclude-dir")
    if usage.has("--recursive", "--dereference-recursive", "--directories"):
        search_in(command, files, search)
        _list_or_pass_on(command, usage, files, search)
    else:
        for name in files:
            command.names("read", name)
        _pass_on_listing(command, usage, files)


def ripgrep(command: Command, usage: Usage) -> None:
    unrestricted = sum(option.name == "--unrestricted" for option in usage.options)
    no_ignore = any(option.name.startswith("--no-ignore") for option in usage.options)
    search = Search(
        hidden=usage.has("--hidden") or unrestricted > 1,
        ignored=no_ignore or unrestricted > 0,
        advice="-g '!{}'",
    )
    search.globs_override, search.follows_links = True, usage.has("--follow")
    for glob in usage.values("--glob"):
        search.add_glob(glob)
    for glob in usage.values("--iglob"):
        search.add_glob(glob.lower())
    if usage.has("--files"):
        for name in usage.operands or ["."]:
            command.names("tree", name)
        _list_or_pass_on(command, usage, usage.operands, search)
        return
    files = _files_of(command, usage)
    if files or not command.stdin:
        search_in(command, files, search, types_of(usage.values("--type")))
        _list_or_pass_on(command, usage, files, search)
    else:
        _pass_on_listing(command, usage, files)


def types_of(names: list[str]) -> tuple[str, ...]:
    return tuple(
        glob
        for name in names
        for glob in _TYPES.get(name, (f"*.{name}",) if name in _SOURCE_TYPES else ("*",))
    )


def git_grep(command: Command, usage: Usage) -> None:
    search = Search(ignored=usage.has("--no-exclude-standard"), advice="':!*{}'")
    names = _files_of(command, usage)
    for name in names:
        if name.startswith((":!", ":^", ":(exclude)")):
            search.globs.append((name.removeprefix(":(exclude)").lstrip(":!^"), False))
        elif "*" in name:
            search.globs.insert(0, (posixpath.basename(name), True))
    folders = [name for name in names if "*" not in name and not name.startswith(":")]
    # Before `--`, a word may be a revision, and then the whole folder is searched.
    is_sure = all(
        name in (usage.after_dashes or ())
        or command.surroundings.disk.exists(posixpath.join(command.folder, name))
        for name in folders
    )
    search_in(command, folders if is_sure else [".", *folders], search)
    if not usage.has("--untracked"):
        disk = command.surroundings.disk
        command.files = [
            file
            for file in command.files
            if file.role != "found" or not disk.exists(file.path) or disk.is_tracked(file.path)
        ]


def diff(command: Command, usage: Usage) -> None:
    """Given folders, it prints their files."""
    search = Search(advice="--exclude='{}'")
    search.globs = [(glob, False) for glob in usage.values("--exclude")]
    for name in usage.operands:
        if usage.has("--brief"):
            command.names("tree", name)
        else:
            search_in(command, [name], search)


def find(command: Command, usage: Usage) -> None:
    words = usage.arguments[usage.arguments[:1] in (["-L"], ["-H"], ["-P"], ["-E"]) :]
    first_test = next((at for at, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    folders, tests = words[:first_test] or ["."], words[first_test:]
    for name in folders:
        command.names("tree", name)
    search = Search(advice="! -name '{}'")
    has_choices = not {"-o", "-or", ","}.isdisjoint(tests) or "(" in tests
    for before, word, value in zip(["", *tests], tests, [*tests[1:], ""], strict=False):
        if word == "-name" and not has_choices:
            search.globs.insert(
                len(search.globs) if before in ("!", "-not") else 0, (value, before not in ("!", "-not"))
            )
        elif word == "-delete":
            is_output = search.globs and all(
                takes
                and places.is_disposable(
                    command.surroundings.locate(f"{folder}/{glob}", command.folder)[1], command.surroundings
                )
                for glob, takes in search.globs
                for folder in folders
            )
            command.is_at_least(
                "local" if is_output else "discard", None if is_output else "deletes every file that it finds"
            )
        elif word.startswith(("-fprint", "-fls", "-files0-from", "-rm")):
            command.is_at_least("change", "writes or removes files")
        elif word.startswith(("-exec", "-ok")) and word != "-executable" and not command.wraps:
            command.is_at_least("run", "has an option that runs another program")
            rest = tests[tests.index(word) + 1 :]
            end = next((at for at, each in enumerate(rest) if each in (";", "+")), len(rest))
            found = search.globs[0][0] if search.globs else "{}"
            command.wraps = [f"{folders[0]}/{found}" if each == "{}" else each for each in rest[:end]]
    if not any(word.startswith(("-printf", "-ls")) for word in tests):
        command.prints = _listing(folders, command, search)


def tracked_files(command: Command, usage: Usage) -> None:
    if not usage.has("--others", "--ignored", "--format") and not any(
        ".." in name or name.startswith((":", "/")) for name in usage.operands
    ):
        search = Search(ignored=False, advice="':!*{}'")
        search.globs = [
            (posixpath.basename(name), True)
            for name in usage.operands
            if all("*" in each for each in usage.operands)
        ]
        command.prints = _listing(["."], command, search)


def lines(command: Command, usage: Usage) -> None:
    """`head`, `tail` and `sort` pass whole lines on."""
    for name in usage.operands:
        command.names("read", name)
    _pass_on_listing(command, usage, usage.operands)


def _pass_on_listing(command: Command, usage: Usage, files: list[str]) -> None:
    keeps_lines = all(
        option.name in ("-0", "-n", "-u", "--invert-match", "-E", "-i") for option in usage.options
    )
    if (
        command.stdin.startswith(LISTED)
        and not files
        and keeps_lines
        and not (usage.has("-n") and "grep" in command.words[0])
    ):
        command.prints = command.stdin


def _listing(folders: list[str], command: Command, search: Search) -> str:
    paths = [command.surroundings.locate(name, command.folder)[1] for name in folders if UNKNOWN not in name]
    return LISTED + json.dumps([paths, vars(search)])


def read_listed(command: Command, listing: str, shows_contents: bool) -> None:
    """For `xargs`, given what one of the commands above printed."""
    search = Search()
    folders, settings = json.loads(listing.removeprefix(LISTED).partition("\n")[0])
    vars(search).update(settings)
    if shows_contents:
        search_in(command, folders, search)
