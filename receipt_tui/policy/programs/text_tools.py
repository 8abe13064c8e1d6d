"""sed, awk and jq are reads only while their programs neither write, run anything nor open other files."""

import re

from receipt_tui.policy.command import Command
from receipt_tui.policy.programs.file_commands import write
from receipt_tui.policy.table.lookup import Usage


def sed(command: Command, usage: Usage) -> None:
    scripts, files = usage.values("-e"), list(usage.operands)
    if usage.has("-i") and files[:1] == [""]:  # BSD's `-i ''`
        del files[0]
    # BSD's sed takes the first operand for the script even when -e follows it.
    late = any(
        option.name == "-e" and option.position > (usage.operands[:1] == [""]) for option in usage.options
    )
    if not scripts or late:
        scripts, files = [*scripts, *files[:1]], files[1:] if not late else files
    # GNU's sed takes whatever follows -i for a suffix, where BSD's may see more options.
    has_odd_suffix = any(re.match(r"-[a-zA-Z]*i[a-zA-Z]", word) for word in usage.arguments)
    if (
        has_odd_suffix
        or not _Sed("\n".join(scripts)).only_edits()
        or any("/" in suffix for suffix in usage.values("-i"))
    ):
        command.raise_to("run", "has a script that may write files or run commands")
    for name in files:
        command.note_file("read", name)
        if usage.has("-i"):
            write(command, name)


class _Sed:
    """Reads a script from left to right. Each method says whether what it read is understood and harmless."""

    def __init__(self, script: str) -> None:
        self.script, self.at = script, 0

    def only_edits(self) -> bool:
        while self.skip(" \t\n;}"):
            if not (self.address() and (not self.take(",") or self.address())):
                return False
            self.skip(" !")
            letter = self.script[self.at : self.at + 1]
            self.at += 1
            if letter in ("s", "y"):
                mark = self.script[self.at : self.at + 1]
                if not (
                    mark
                    and mark in "/|#,:@!~%"
                    and self.take(mark)
                    and self.text(mark, letter == "s")
                    and self.text(mark, False)
                ):
                    return False
                self.skip("gpIiMm0123456789")
            elif letter in ("a", "i", "c") and self.at < len(self.script):
                return (
                    "\n" not in self.script[self.at :].removeprefix("\\\n").replace("\\\n", "").rstrip("\n")
                    and "\\\\\n" not in self.script
                )
            elif letter == "{":
                continue
            elif not letter or letter not in "pPdDqQnNgGhHxl=":
                return False
            if self.skip(" \t") and self.script[self.at] not in ";\n}":
                return False
        return True

    def address(self) -> bool:
        if self.take("/"):
            if not self.text("/", has_brackets=True):
                return False
            self.take("I")
        else:
            self.skip("0123456789$+~")
        return True

    def text(self, mark: str, has_brackets: bool) -> bool:
        """Some seds end a pattern at a mark between brackets and some don't, so that is refused."""
        bracket = -1
        while self.at < len(self.script) and (letter := self.script[self.at]) != "\n":
            self.at += 1
            if letter == mark:
                return bracket < 0
            if letter == "\\" and (bracket < 0 or self.script[self.at : self.at + 1] == mark):
                if self.script[self.at : self.at + 1] in ("c", "") or bracket >= 0:
                    return False
                self.at += 1
            elif letter == "[" and has_brackets and bracket < 0:
                self.take("^")
                bracket = self.at
            elif letter == "[" and bracket >= 0 and self.script[self.at : self.at + 1] in (":", ".", "="):
                named = re.compile(r":[a-z]+:\]").match(self.script, self.at)
                if not named or mark == ":":
                    return False
                self.at = named.end()
            elif letter == "]" and self.at - 1 > bracket:
                bracket = -1
        return False

    def take(self, letter: str) -> bool:
        found = self.script.startswith(letter, self.at)
        self.at += found
        return found

    def skip(self, letters: str) -> bool:
        while self.at < len(self.script) and self.script[self.at] in letters:
            self.at += 1
        return self.at < len(self.script)


def awk(command: Command, usage: Usage) -> None:
    program, *files = usage.operands or [""]
    # A quote inside a pattern or comment would make code look like a string, so then strings stay in.
    code = program if re.search(r"[/#]", program) else re.sub(r'"(?:[^"\\]|\\.)*"', "", program)
    after_print = code.partition("print")[2].replace(">=", "")  # Only a print can redirect or pipe.
    if re.search(r"system|getline|ENVIRON|ARGV|ARGC|SYMTAB|@|\\\n", program) or re.search(
        r">|(?<!\|)\|(?!\|)", after_print
    ):
        command.raise_to("run", "has a program that may write files or run commands")
    for name in files:
        command.note_file("read", name)


def jq_option(command: Command, usage: Usage) -> None:
    _weigh_jq(command, " ".join(usage.values("--jq")))


def _weigh_jq(command: Command, program: str) -> None:
    if re.search(r"(?<![.\w])(?:env|ENV|strenv|envsubst)\b(?!\s*:\s*\.)", program):
        command.raise_to("secret", "prints environment variables that may hold credentials")
    if re.search(r'(?<![.\w"])(?:import|include|load\w*|system|eval)\b\s*[("]', program):
        command.raise_to("run", "has a program that opens other files")


def jq(command: Command, usage: Usage) -> None:
    _weigh_jq(command, " ".join(usage.operands))
    for name in usage.operands:
        command.note_file("maybe", name)
        if usage.has("-i") and name is usage.operands[-1]:
            write(command, name)
