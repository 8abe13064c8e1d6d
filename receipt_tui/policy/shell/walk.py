"""Walks a command line as a shell would, and reports every command that may run and every file it opens.

Nothing runs, so both ways of each condition are taken. After them, a variable is known only if the ways agree.
"""

import posixpath
import re
from typing import TYPE_CHECKING

from receipt_tui.policy.shell.expansion import Expander
from receipt_tui.policy.shell.marks import NUMBER, UNKNOWN
from receipt_tui.text.shell_grammar import Node, NotShell, Part, Redirect, is_name, parse, plain_text

if TYPE_CHECKING:
    from receipt_tui.policy.places import Surroundings

MAX_LENGTH = 200_000
MAX_COMMANDS = 1_000
_MAX_WORDS_IN_ALL = 20_000
_MAX_FOLDERS = 8
_MAX_ROUNDS = 4

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_STREAMS = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/stdin")
_SHELL_OPTIONS = ("pipefail", "errexit", "nounset", "xtrace", "nullglob")
_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_NUMBERS = ("?", "$", "#", "RANDOM", "SECONDS", "UID", "EUID", "PPID")


class Start:
    """One start of a program."""

    def __init__(
        self, words: list[str], folder: str, environment: dict[str, str], stdin: str, masked: bool
    ) -> None:
        self.words, self.folder = words, folder
        self.environment = environment
        """The variables that this command line gives it."""
        self.stdin = stdin
        """The text that is piped in: empty if none is, and with `UNKNOWN` in it if only a run would tell."""
        self.masked = masked
        """Whether the line can succeed although this fails."""


class Listener:
    """Hears what the walk finds."""

    def __init__(self, surroundings: "Surroundings") -> None:
        self.surroundings = surroundings
        self.commands_left, self.words_left = MAX_COMMANDS, _MAX_WORDS_IN_ALL

    def started(self, start: Start) -> str:
        """Returns what it prints."""
        raise NotImplementedError

    def opened(self, name: str, folder: str, writes: bool) -> None:
        raise NotImplementedError

    def assigned(self, name: str, value: str) -> None:
        raise NotImplementedError

    def backgrounded(self) -> None:
        raise NotImplementedError

    def doubted(self, why: str) -> None:
        raise NotImplementedError


class _State:
    """What is known at one point of the line. It is replaced, never changed."""

    def __init__(self, folders: tuple[str, ...], variables: dict[str, str], exported: frozenset[str]) -> None:
        self.folders, self.variables, self.exported = folders, variables, exported

    def having(self, name: str, value: str, export: bool = False) -> "_State":
        return _State(
            self.folders, self.variables | {name: value}, self.exported | {name} if export else self.exported
        )


Ways = tuple[_State | None, _State | None]
"""The state if a command succeeds, and if it fails. None where the line can't go on."""


def walk(
    text: str, folder: str, environment: dict[str, str], listener: Listener, masked: bool = False
) -> None:
    try:
        if len(text) > MAX_LENGTH:
            raise NotShell(f"more than {MAX_LENGTH:,} characters")
        if _CONTROL_CHARACTER.search(text):
            raise NotShell("a control character or a part that only the shell can know")
        tree = parse(text)
        if not tree.children:
            raise NotShell("no command in it")
        _Walk(listener).visit(tree, _State((folder,), environment, frozenset(environment)), "", masked)
    except NotShell as error:
        listener.doubted(str(error))
        _guess_commands(text[:MAX_LENGTH], folder, listener)


def _guess_commands(text: str, folder: str, listener: Listener) -> None:
    """A line that can't be parsed is held anyway. A rough reading still finds its risk, and any rule that denies it."""
    for line in re.split(r"[\n;&|()`{}]+", re.sub(r"""\\\n|['"\\\x00\x01]""", "", text)):
        words = line.split()[:100]
        while words and (words[0] in ("if", "then", "else", "do", "while", "!") or "=" in words[0]):
            del words[0]
        if words and listener.commands_left > -MAX_COMMANDS:
            listener.commands_left -= 1
            listener.started(Start(words, folder, {}, UNKNOWN, masked=True))


def _merged(*states: _State | None) -> _State | None:
    every = [state for state in states if state]
    if all(state is every[0] for state in every):
        return every[0] if every else None
    variables = {}
    for name in {name for state in every for name in state.variables}:
        values = {state.variables.get(name) for state in every}
        variables[name] = (values.pop() or "") if len(values) == 1 else f"{UNKNOWN}${name}"
    folders = tuple(dict.fromkeys(folder for state in every for folder in state.folders))
    if len(folders) > _MAX_FOLDERS:
        raise NotShell("too many changes of folder")
    return _State(folders, variables, frozenset().union(*(state.exported for state in every)))


class _Walk:
    def __init__(self, listener: Listener) -> None:
        self.listener, self.surroundings = listener, listener.surroundings
        self.printed = ""
        """What the node that was visited last prints."""
        self.jumps: list[_State] = []
        """The states at each `break` and `continue`."""
        self.left: list[str] = []
        """The folders that `popd` may go back to."""
        self.pipefail = self.errexit = False

    def visit(self, node: Node, state: _State, stdin: str, masked: bool) -> Ways:
        self.listener.commands_left -= node.kind in ("simple", "[[", "for")
        if self.listener.commands_left < 0:
            raise NotShell(f"more than {MAX_COMMANDS:,} steps")
        if node.kind == "simple":
            return self.simple(node, state, stdin, masked)
        for folder in state.folders if node.redirects else ():
            stdin = self.redirect(node.redirects, state, folder, stdin)
        ways = self.compound(node, state, stdin, masked)
        passes_on = node.kind == "pipeline" or (node.kind == "block" and len(node.children) == 1)
        self.printed = self.printed if passes_on and not node.redirects else UNKNOWN
        return ways

    def compound(self, node: Node, state: _State, stdin: str, masked: bool) -> Ways:
        # Of several commands that share an input, any may have read a part of it.
        shared = UNKNOWN if stdin else ""
        match node.kind:
            case "block":
                return self.block(node.children, state, shared, masked)
            case "chain":
                return self.chain(node.children, state, shared, masked)
            case "pipeline":
                return self.pipeline(node.children, state, stdin, masked)
            case "!":
                return self.visit(node.children[0], state, stdin, True)[::-1]
            case "if":
                after = self.branches(node.children, state, shared, masked)
            case "for":
                after = self.for_loop(node, state, shared)
            case "while":
                after = self.repeat(node.children, state, shared)
            case "case":
                self.texts(node, state)
                after = _merged(
                    state, *(way for each in node.children for way in self.visit(each, state, shared, masked))
                )
            case "[[":
                self.condition(node, state)
                after = state
            case _:
                if node.kind == "function":
                    self.listener.doubted("a function")
                elif node.kind == "&":
                    self.listener.backgrounded()
                is_plain = node.kind == "subshell"
                self.visit(node.children[0], state, shared if is_plain else "", masked or not is_plain)
                after = state
        return after, after

    def block(self, nodes: list[Node], state: _State, stdin: str, masked: bool) -> Ways:
        ways: Ways = state, None
        for node in nodes:
            # What follows an `exit` is judged too: a wrong idea of the flow must not hide a command.
            state = _merged(*ways) or state
            ways = self.visit(node, state, stdin, masked or not (node is nodes[-1] or self.errexit))
        return ways

    def chain(self, nodes: list[Node], state: _State, stdin: str, masked: bool) -> Ways:
        last_or = max((at for at, node in enumerate(nodes) if node.kind == "||"), default=0)
        good, bad = self.visit(nodes[0], state, stdin, masked or last_or > 0)
        for at, node in enumerate(nodes[1:], 1):
            before = (good if node.kind == "&&" else bad) or _merged(good, bad) or state
            new_good, new_bad = self.visit(node.children[0], before, stdin, masked or at < last_or)
            good = new_good if node.kind == "&&" else _merged(good, new_good)
            bad = _merged(bad, new_bad) if node.kind == "&&" else new_bad
        return good, bad

    def pipeline(self, nodes: list[Node], state: _State, stdin: str, masked: bool) -> Ways:
        for node in nodes:
            ways = self.visit(node, state, stdin, masked or not (node is nodes[-1] or self.pipefail))
            stdin = self.printed or UNKNOWN
        after = _merged(state, *ways)  # zsh runs the last command in the shell itself, and bash doesn't.
        return after, after

    def branches(self, nodes: list[Node], state: _State, stdin: str, masked: bool) -> _State | None:
        ends: list[_State | None] = []
        for condition, body in zip(nodes[::2], nodes[1::2], strict=False):
            good, bad = self.visit(condition, state, stdin, True)
            ends += self.visit(body, good or state, stdin, masked)
            state = bad or state
        return _merged(*ends, *(self.visit(nodes[-1], state, stdin, masked) if len(nodes) % 2 else [state]))

    def for_loop(self, node: Node, state: _State, stdin: str) -> _State:
        name = plain_text(node.words[0])
        lists = [self.expander(state, folder).arguments(node.words[1:]) for folder in state.folders]
        values = [value for each in lists for value in each]
        if not values or any(each != lists[0] for each in lists) or any(UNKNOWN in value for value in values):
            return self.repeat(node.children, self.assign(state, name, f"{UNKNOWN}${name}"), stdin)
        before = len(self.jumps)
        for value in values:
            ways = self.visit(node.children[0], self.assign(state, name, value), stdin, True)
            state = _merged(*ways, *self.jumps[before:]) or state
        return state

    def repeat(self, nodes: list[Node], state: _State, stdin: str) -> _State:
        """Walks a loop's body until what is known of the variables no longer changes."""
        before = len(self.jumps)
        for _ in range(_MAX_ROUNDS):
            after = state
            for node in nodes:
                after = _merged(after, *self.visit(node, after, stdin, True), *self.jumps[before:]) or after
            if vars(after) == vars(state):
                return state
            state = after
        raise NotShell("a loop that can't be followed")

    def texts(self, node: Node, state: _State) -> list[list[str]]:
        return [[self.expander(state, folder).text(word) for word in node.words] for folder in state.folders]

    def condition(self, node: Node, state: _State) -> None:
        """Bash evaluates both sides of a numeric comparison, and the name after -v, as code."""
        for words in self.texts(node, state):
            compared = [words[at - 1 : at + 2 : 2] for at, word in enumerate(words) if word in _COMPARISONS]
            if "-v" in words or not all(side.isdigit() for sides in compared for side in sides):
                self.listener.doubted("a comparison that can run code")

    def simple(self, node: Node, state: _State, stdin: str, masked: bool) -> Ways:
        ways: list[Ways] = []
        printed = set()
        for folder in state.folders:
            here = state if len(state.folders) == 1 else _State((folder,), state.variables, state.exported)
            expander = self.expander(here, folder)
            if node.words and plain_text(node.words[0]) == "export":
                words = [expander.text(word) for word in node.words]
            else:
                words = expander.arguments(node.words)
            self.listener.words_left -= len(words)
            if self.listener.words_left < 0:
                raise NotShell(f"more than {_MAX_WORDS_IN_ALL:,} words in all its steps")
            given = here
            for name, word in node.assignments:
                value = self.expander(given, folder).text(word)
                given = given.having(name, value, export=True) if words else self.assign(given, name, value)
            fed = self.redirect(node.redirects, here, folder, stdin)
            self.printed = ""
            if not words:
                ways.append((given, given))
            elif not node.assignments and (followed := self.builtin(words, here)):
                ways.append(followed)
            else:
                environment = {name: given.variables[name] for name in given.exported}
                self.printed = self.listener.started(Start(words, folder, environment, fed, masked))
                ways.append(self.after_read(words, here) if words[0] == "read" else (here, here))
            diverted = any(each.operator[0] != "<" and each.descriptor != "2" for each in node.redirects)
            printed.add(UNKNOWN if diverted else self.printed)
        self.printed = printed.pop() if len(printed) == 1 else UNKNOWN
        return _merged(*(good for good, _ in ways)), _merged(*(bad for _, bad in ways))

    def builtin(self, words: list[str], state: _State) -> Ways | None:
        """Follows the commands that change the shell itself. Any other use of them is an unknown command."""
        program, *arguments = words
        if program in ("cd", "pushd"):
            return self.change_folder(arguments, state)
        if words == ["popd"] and self.left:
            back = _merged(
                state, *(_State((folder,), state.variables, state.exported) for folder in self.left)
            )
            return back, back
        if program == "exit":
            return None, None
        if program in ("break", "continue"):
            self.jumps.append(state)
        elif (
            program == "set"
            and arguments
            and all(map(_is_plain_option, arguments))
            and arguments[-1][-1] != "o"
        ):
            self.pipefail |= "pipefail" in arguments
            self.errexit |= any(word[0] == "-" and "e" in word for word in arguments)
        elif program == "export" and arguments and all(is_name(word.partition("=")[0]) for word in arguments):
            for name, equals, value in (word.partition("=") for word in arguments):
                value = value if equals else state.variables.get(name, f"{UNKNOWN}${name}")
                state = self.assign(state, name, value).having(name, value, export=True)
        elif program == "unset" and all(map(is_name, arguments)):
            for name in arguments:
                state = self.assign(state, name, "")
        else:
            return None
        return state, state

    def after_read(self, words: list[str], state: _State) -> Ways:
        for name in [word for word in words[1:] if is_name(word)] or ["REPLY"]:
            state = self.assign(state, name, f"{UNKNOWN}${name}")
        return state, state

    def change_folder(self, arguments: list[str], state: _State) -> Ways:
        if len(arguments) != 1 or arguments[0][:1] in "-+" or UNKNOWN in arguments[0]:
            self.listener.doubted("a change of folder that can't be followed")
            return state, state
        self.left.append(state.folders[0])
        spelled, real = self.surroundings.locate(posixpath.join(".", arguments[0]), state.folders[0])
        return _State(tuple(dict.fromkeys((spelled, real))), state.variables, state.exported), state

    def assign(self, state: _State, name: str, value: str) -> _State:
        self.listener.assigned(name, value)
        return state.having(name, value)

    def redirect(self, redirects: list[Redirect], state: _State, folder: str, stdin: str) -> str:
        """Returns the command's input."""
        expander = self.expander(state, folder)
        for redirect in redirects:
            if redirect.operator.startswith("<<"):
                text = expander.text(redirect.target)
                # zsh joins a pipe and a here-document, where bash takes the last.
                stdin = (
                    text if not stdin and redirect.descriptor in ("", "0") else f"{UNKNOWN}{stdin}\n{text}"
                )
                continue
            names = expander.arguments([redirect.target])
            if len(names) != 1 or UNKNOWN in names[0] or names[0].startswith("!"):
                self.listener.doubted("a redirection that can't be followed")
            elif redirect.operator[-1] == "&" and (names[0].isdigit() or names[0] == "-"):
                pass
            elif names[0] not in _STREAMS:
                self.listener.opened(names[0], folder, writes=redirect.operator != "<")
            if redirect.operator[0] == "<" and redirect.descriptor in ("", "0"):
                stdin = "" if names[:1] in (["/dev/null"], ["-"]) else UNKNOWN
        return stdin

    def expander(self, state: _State, folder: str) -> Expander:
        return Expander(
            lambda part: self.value_of(part, state, folder),
            lambda pattern: self.surroundings.disk.matches(pattern, folder),
            self.surroundings.user_home,
        )

    def value_of(self, part: Part, state: _State, folder: str) -> str:
        if part.block:
            self.visit(part.block, _State((folder,), state.variables, state.exported), "", True)
            if part.kind == "process":
                return "/dev/fd/63"
            return f"{UNKNOWN}$(…)" if UNKNOWN in self.printed else self.printed.rstrip("\n")
        inside = self.expander(state, folder).text(part.word)
        if part.kind == "arithmetic":
            # Bash evaluates a variable's text as arithmetic too, and a subscript in it as code.
            names = re.findall(r"[A-Za-z_]\w*", inside)
            values = [self.variable(name, state, folder) for name in names]
            if not re.fullmatch(r"[\w\s+*/%()<>-]*", inside) or not all(value.isdigit() for value in values):
                self.listener.doubted("arithmetic that can run code")
            return NUMBER
        value = self.variable(part.text, state, folder)
        if (part.text, inside) == ("TMPDIR", ":-/tmp") and "TMPDIR" not in state.variables:
            return "/tmp"
        if not part.word or (value and UNKNOWN not in value and inside.startswith((":-", ":?", "-"))):
            return value
        return (
            f"{UNKNOWN}{inside}"
            if inside.startswith((":+", "+"))
            else f"{UNKNOWN}${part.text}{value}{inside}"
        )

    def variable(self, name: str, state: _State, folder: str) -> str:
        if name in _NUMBERS:
            return NUMBER
        given = {"HOME": self.surroundings.user_home, "PWD": folder, **self.surroundings.variables}
        return state.variables.get(name, given.get(name, f"{UNKNOWN}${name}"))


def _is_plain_option(word: str) -> bool:
    return word in _SHELL_OPTIONS or (len(word) > 1 and word[0] in "-+" and set(word[1:]) <= set("euxvoE"))
