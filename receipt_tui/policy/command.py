"""One program that a command line starts, and what it has been found to do."""

from typing import TYPE_CHECKING

from receipt_tui.policy import credential_files
from receipt_tui.policy.kinds import CHECKS, KINDS, gravity
from receipt_tui.policy.places import Surroundings
from receipt_tui.policy.shell.marks import UNKNOWN, shown

if TYPE_CHECKING:
    from receipt_tui.policy.shell.walk import Start

LONGEST_PATH = 1024
_READS_CREDENTIALS = (
    "this would read credentials ({files}): add {exclusions} to leave that out, or name a folder without them"
)
_SEPARATORS = frozenset(" \n;&|<>")


class File:
    """A file or folder that a command names."""

    def __init__(self, role: str, spelled: str, path: str, advice: str = "") -> None:
        self.role = role
        """`names` or `tree` if only the names in it are seen. `read`, `search` or `write`. `maybe` if the word
        may not be a file at all. `use` if anything may be done with it. `found` for credentials in a search."""
        self.spelled, self.path = spelled, path
        self.advice = advice
        """For a file that a search finds: what to add to leave it out, with `{}` for a name."""

    def shows_credentials(self, surroundings: Surroundings) -> bool:
        paths = {self.spelled, self.path}
        if self.role in ("maybe", "use"):
            return any(credential_files.names_credentials(path, surroundings) for path in paths)
        if self.role == "search" and credential_files.lies_above_credentials(self.path, surroundings):
            return True
        if self.role not in ("read", "search", "found"):
            return False
        return any(map(credential_files.is_credentials_file, paths)) or (
            credential_files.is_users_setting(self.path, surroundings)
            and _has_secret(surroundings.disk.start_of(self.path))
        )


def _quoted(word: str) -> str:
    """The word as it could be typed. In `--password='a b'`, the option's name stays outside the quotes."""
    if word and _SEPARATORS.isdisjoint(word):
        return word
    name = word[: word.find("=") + 1] if word.startswith("--") or word[:1] != "-" else word[:2]
    name = name if _SEPARATORS.isdisjoint(name) else ""
    quote = '"' if "'" in word else "'"
    return f"{name}{quote}{word[len(name) :]}{quote}"


def _has_secret(text: str) -> bool:
    from receipt_tui.text.secrets import find_secrets

    return bool(find_secrets(text))


class Command:
    def __init__(self, start: "Start", surroundings: Surroundings, outer: "Command | None" = None) -> None:
        self.words, self.folder, self.stdin = start.words, start.folder, start.stdin
        self.program = start.words[0].rpartition("/")[2]
        self.environment, self.masked, self.surroundings = start.environment, start.masked, surroundings
        self.layers: list[list[str]] = [*(outer.layers if outer else ()), start.words]
        """The words as they were typed, then with each wrapper taken off."""
        self.spellings: list[tuple[str, ...]] = []
        """Other ways to write the same effect."""
        self.kind, self.does = KINDS["read"], KINDS["read"].does
        self.known = True
        self.is_tampered = False
        """A variable changes what it does, so its words alone no longer say what runs."""
        self.doubt: str | None = None
        """What can't be followed in it. It completes "the command has …"."""
        self.subcommand: list[str] = []
        self.operands: list[str] = []
        self.files: list[File] = []
        self.refusal = _READS_CREDENTIALS
        """What the agent is told when a search among its files finds credentials."""
        self.inputs: list[str] = []
        """The script, plan or manifest files that decide what it does."""
        self.check: str | None = None
        self.filtered = False
        self.sends = False
        self.sends_little = False
        """What it sends has little room for data, or goes to a service that the user signs in to."""
        self.prints = UNKNOWN
        """Its output, for a pipe or a `$(…)`."""
        self.may_print_nothing = False
        """The command may fail, and then prints nothing in place of `prints`."""
        self.is_variant = False
        """It is what another command of its line would be if a `$(…)` in it printed nothing."""
        self.earlier: list[Command] = []
        """The commands before it on its line."""
        self.wraps: list[str] = []
        """The command that it starts in its turn."""
        self.script: str | None = None
        """The command line that it hands to a shell."""
        self.is_elsewhere = False
        """It runs on another machine or in a container, whose disk can't be looked at."""

    def raise_to(self, name: str, does: str | None = None) -> None:
        """Makes it of this kind, unless it is already of a graver one."""
        kind = KINDS[name]
        self.sends |= kind.sends
        if name in CHECKS and self.check != "test":
            self.check = name
        if gravity(kind) > gravity(self.kind) or (kind is self.kind and does and self.does == kind.does):
            self.kind, self.does = kind, does or kind.does

    def note_file(self, role: str, name: str) -> File | None:
        """None for a word that can't be a file's name, or that only the shell can know."""
        if UNKNOWN in name or not 0 < len(name) <= LONGEST_PATH or "\n" in name:
            return None
        self.files.append(File(role, *self.surroundings.locate(name, self.folder)))
        return self.files[-1]

    def note_possible_files(self, role: str, words: list[str]) -> None:
        for name in possible_files(words):
            self.note_file(role, name)

    def note_input(self, name: str) -> None:
        if name != "-" and "://" not in name and (file := self.note_file("read", name)):
            self.inputs.append(file.path)

    def text(self, with_wrappers: bool = False) -> str:
        """Quoted again, so that a password in it is still one word to the mask."""
        words = map(shown, self.layers[0] if with_wrappers else self.words)
        return " ".join(map(_quoted, words))

    def title(self) -> str:
        """The program and its subcommand, for a sentence."""
        return shown(" ".join([self.words[0], *self.subcommand]))[:60]


def excluded_by(pathspec: str) -> str | None:
    """The glob in one of git's pathspecs that leave files out, such as `:!*.lock`."""
    is_exclusion = pathspec.startswith((":!", ":^", ":(exclude)"))
    return pathspec.removeprefix(":(exclude)").lstrip(":!^") if is_exclusion else None


def possible_files(words: list[str]) -> list[str]:
    """Whatever could be a file's name: `x`, `--file=x`, `-fx`, `HEAD:x`, `@x`."""
    names = []
    for word in words:
        if not (word.startswith("--exclude") or excluded_by(word)) and "://" not in word.removeprefix(
            "file://"
        ):
            attached = word.partition("=")[2] if word.startswith("--") else word.lstrip("-")[1:].lstrip("=")
            last = word.replace("=", ":").replace("@", ":").rpartition(":")[2]
            names += [attached if word.startswith("-") else word, last]
    return [name for name in dict.fromkeys(names) if name]
