"""The syntax of ordinary shell. What bash and zsh might read in another way is refused, never guessed at.

A general-purpose parser accepts text that a shell would refuse, and is too slow to import for a hook.
The tests compare this one with bash itself.
"""

import re

MAX_DEPTH = 30

_BARE_TEXT = re.compile(r"""[^ \t\n'"\\$`|&;()<>]+""")
_QUOTED_TEXT = re.compile(r'[^"\\$`]+')
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_WORD_ENDS = " \t\n|&;()<>"
_REDIRECTS = ("<<<", "<<-", "&>>", "<<", ">>", ">|", ">&", "<&", "<>", "&>", "<", ">")
_BLOCK_ENDS = ("then", "elif", "else", "fi", "do", "done", "esac", "}")
_KEYWORDS = {
    *["if", "for", "while", "until", "case", "{", "[[", "!", "function", "select", "coproc"],
    *_BLOCK_ENDS,
}
_C_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


class NotShell(Exception):
    """The message completes "the command has …"."""


class Part:
    """A piece of a word: `text`, a `variable`, a `substitution`, a `process` or `arithmetic`."""

    def __init__(
        self, kind: str, text: str, quoted: bool, block: "Node | None" = None, word: "Word | None" = None
    ) -> None:
        self.kind, self.text, self.quoted, self.block = kind, text, quoted, block
        self.word = word or []
        """What follows a variable's name inside braces, or the inside of an arithmetic expansion."""


Word = list[Part]


class Redirect:
    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor, self.operator = descriptor, operator
        self.target = target
        """For a here-document, its text."""


class Node:
    """`simple`, `pipeline`, `chain`, `&&`, `||`, `!`, `&`, `block`, `subshell`, `if`, `while`, `for`, `case`, `[[`
    or `function`."""

    def __init__(self, kind: str, *children: "Node", words: list[Word] | None = None) -> None:
        self.kind, self.children, self.words = kind, list(children), words or []
        self.assignments: list[tuple[str, Word]] = []
        self.redirects: list[Redirect] = []


def parse(text: str) -> Node:
    return Parser(text, depth=0).whole()


class Parser:
    def __init__(self, text: str, depth: int) -> None:
        self.text, self.at, self.depth = text, 0, depth
        self.awaited: list[tuple[Redirect, str, bool]] = []
        """Here-documents whose text starts on the next line, with their end mark and whether it is quoted."""

    def whole(self) -> Node:
        block = self.block()
        if self.at < len(self.text) or self.awaited:
            raise NotShell("a syntax error")
        return block

    def block(self) -> Node:
        self.descend()
        block = Node("block")
        while self.skip_lines() and not self.sees(")", ";;") and self.keyword() not in _BLOCK_ENDS:
            chain = self.chain()
            block.children.append(Node("&", chain) if self.take("&") else chain)
            if (
                block.children[-1] is chain
                and not self.sees(";;")
                and not self.take(";")
                and not self.sees("\n")
            ):
                break
        self.depth -= 1
        return block

    def chain(self) -> Node:
        pipelines = [self.pipeline()]
        while operator := self.take("&&", "||"):
            self.skip_lines()
            pipelines.append(Node(operator, self.pipeline()))
        return Node("chain", *pipelines) if len(pipelines) > 1 else pipelines[0]

    def pipeline(self) -> Node:
        negated = self.take_keyword("!")
        commands = [self.command()]
        while self.skip_blanks() and not self.sees("||") and self.take("|&", "|"):
            self.skip_lines()
            commands.append(self.command())
        pipeline = Node("pipeline", *commands) if len(commands) > 1 else commands[0]
        return Node("!", pipeline) if negated else pipeline

    def command(self) -> Node:
        self.skip_blanks()
        if self.sees("(("):
            raise NotShell("an arithmetic command")
        if self.take("("):
            node = Node("subshell", self.block())
            self.expect(")")
        elif keyword := self.keyword():
            self.at += len(keyword)
            node = self.compound(keyword)
        else:
            return self.simple()
        while self.skip_blanks() and (redirect := self.redirect()):
            node.redirects.append(redirect)
        return node

    def compound(self, keyword: str) -> Node:
        if keyword == "{":
            return Node("block", self.block_until("}"))
        if keyword == "if":
            return self.branches()
        if keyword in ("while", "until"):
            return Node("while", self.block_until("do"), self.block_until("done"))
        if keyword == "for":
            return self.for_loop()
        if keyword == "case":
            return self.cases()
        if keyword == "[[":
            return self.condition()
        raise NotShell("a syntax error" if keyword in _BLOCK_ENDS else f"shell syntax ({keyword})")

    def branches(self) -> Node:
        """The children are conditions and their blocks in turn, then the `else` block if there is one."""
        node = Node("if", self.block_until("then"), self.block())
        while self.take_keyword("elif"):
            node.children += [self.block_until("then"), self.block()]
        if self.take_keyword("else"):
            node.children.append(self.block())
        self.expect_keyword("fi")
        return node

    def for_loop(self) -> Node:
        """The first word is the variable's name."""
        words = []
        while self.skip_blanks() and (word := self.word()):
            words.append(word)
        if len(words) < 2 or plain_text(words[1]) != "in" or not is_name(plain_text(words[0])):
            raise NotShell("a loop that is not over a list")
        self.take(";")
        self.skip_lines()
        self.expect_keyword("do")
        return Node("for", self.block_until("done"), words=[words[0], *words[2:]])

    def cases(self) -> Node:
        self.skip_blanks()
        node = Node("case", words=[self.word()])
        if not self.skip_lines() or plain_text(self.word()) != "in":
            raise NotShell("a syntax error")
        while self.skip_lines() and self.keyword() != "esac":
            self.take("(")
            while self.skip_blanks() and (pattern := self.word()):
                node.words.append(pattern)
                if not self.take("|"):
                    break
            self.expect(")")
            node.children.append(self.block())
            if not self.take(";;"):
                break
        self.expect_keyword("esac")
        return node

    def condition(self) -> Node:
        node = Node("[[")
        while self.skip_blanks():
            if self.take("&&", "||"):
                continue
            word = self.word()
            if plain_text(word) == "]]":
                return node
            if not word:
                break
            node.words.append(word)
        raise NotShell("a condition that can't be followed")

    def simple(self) -> Node:
        node = Node("simple")
        while self.skip_blanks():
            if redirect := self.redirect():
                node.redirects.append(redirect)
            elif (
                not node.words
                and (name := _NAME.match(self.text, self.at))
                and self.text.startswith("=", name.end())
            ):
                self.at = name.end() + 1
                node.assignments.append((name[0], self.word()))
            elif word := self.word():
                node.words.append(word)
            else:
                break
        if len(node.words) == 1 and self.take("()"):
            self.descend()
            self.skip_lines()
            return Node("function", self.command())
        if self.sees("(") or not (node.words or node.assignments or node.redirects):
            raise NotShell("a syntax error")
        return node

    def redirect(self) -> Redirect | None:
        start = self.at + (self.text[self.at] in "0123456789")
        operator = next((each for each in _REDIRECTS if self.text.startswith(each, start)), None)
        if (
            not operator
            or self.text.startswith(("<(", ">("), start)
            or (start > self.at and operator[0] == "&")
        ):
            return None
        descriptor, self.at = self.text[self.at : start], start + len(operator)
        self.skip_blanks()
        redirect = Redirect(descriptor, operator, self.word())
        if not redirect.target:
            raise NotShell("a syntax error")
        if operator in ("<<", "<<-"):
            if any(part.kind != "text" for part in redirect.target):
                raise NotShell("a here-document whose end mark is not plain")
            mark = "".join(part.text for part in redirect.target)
            self.awaited.append((redirect, mark, any(part.quoted for part in redirect.target)))
        return redirect

    def here_documents(self) -> None:
        for redirect, mark, quoted in self.awaited:
            text = self.here_document(mark, quoted, strips_tabs=redirect.operator == "<<-")
            redirect.target = [Part("text", text, True)] if quoted else Parser(text, self.depth).quoted("")
        self.awaited = []

    def here_document(self, mark: str, quoted: bool, strips_tabs: bool) -> str:
        lines: list[str] = []
        while self.at < len(self.text):
            end = self.text.find("\n", self.at)
            line = self.text[self.at : end if end >= 0 else None]
            self.at += len(line) + (end >= 0)
            line = line.lstrip("\t") if strips_tabs else line
            if line == mark:
                return "".join(lines)
            # Bash ends the text at `EOF)`, and joins a continued line before it looks for the mark.
            if (line.startswith(mark) and ")" in line) or (line.endswith("\\") and not quoted):
                raise NotShell("a here-document whose end a shell may find elsewhere")
            lines.append(f"{line}\n")
        raise NotShell("a here-document with no end")

    def word(self) -> Word:
        """Empty when no word starts here."""
        parts: Word = []
        if self.sees("<(", ">("):
            self.at += 2
            parts.append(Part("process", "", True, self.enclosed_block()))
        while self.at < len(self.text) and (letter := self.text[self.at]) not in _WORD_ENDS:
            if letter == "'":
                parts.append(Part("text", self.text_until("'", self.at + 1), True))
            elif letter == '"':
                self.at += 1
                parts += self.quoted('"')
            elif letter == "\\":
                escaped = self.text[self.at + 1 : self.at + 2]
                if escaped in ("", "\n"):
                    if escaped and self.text[self.at + 2 : self.at + 3] in (" ", "\t"):
                        break
                    raise NotShell("a line break inside a word")
                parts.append(Part("text", escaped, True))
                self.at += 2
            elif letter in "$`":
                parts.append(self.expansion(quoted=False))
            else:
                parts.append(Part("text", self.matched(_BARE_TEXT), False))
        if self.sees("<", ">") and (text := plain_text(parts)) and (text.isdigit() or text[-1] == "}"):
            raise NotShell("a redirection that can't be followed")
        return parts

    def quoted(self, end: str) -> Word:
        """Up to a closing double quote or, for a here-document, to the end of the text."""
        parts = [Part("text", "", True)]
        while self.at < len(self.text):
            letter = self.text[self.at]
            if letter == end:
                self.at += 1
                return parts
            if letter in "$`":
                parts.append(self.expansion(quoted=True))
            elif (
                letter == "\\"
                and (escaped := self.text[self.at + 1 : self.at + 2])
                and escaped in f"$`\\\n{end}"
            ):
                parts.append(Part("text", escaped.strip("\n"), True))
                self.at += 2
            elif letter in '\\"':
                parts.append(Part("text", letter, True))
                self.at += 1
            else:
                parts.append(Part("text", self.matched(_QUOTED_TEXT), True))
        if end:
            raise NotShell("a quote that is never closed")
        return parts

    def expansion(self, quoted: bool) -> Part:
        if self.sees("`"):
            inside = self.text_until("`", self.at + 1)
            if "\\" in inside:
                raise NotShell("a backslash between backticks")
            return Part("substitution", "", quoted, Parser(inside, self.depth).whole())
        self.at += 1
        if self.sees("(("):
            return Part("arithmetic", "", quoted, word=self.inner_word(self.text_until("))", self.at + 2)))
        if self.sees("("):
            self.at += 1
            return Part("substitution", "", quoted, self.enclosed_block())
        if self.sees("{"):
            return self.braced(self.text_until("}", self.at + 1), quoted)
        if _NAME.match(self.text, self.at):
            name = self.matched(_NAME)
            if self.sees("["):  # zsh evaluates this as a subscript.
                raise NotShell("a variable with a subscript")
            return Part("variable", name, quoted)
        letter = self.text[self.at : self.at + 1]
        if letter and letter in "?$!#@*-0123456789":
            self.at += 1
            return Part("variable", letter, quoted)
        if letter == "'" and not quoted:
            return self.c_string()
        if (letter and letter in "[=~^+") or self.sees("\\\n") or (letter == '"' and not quoted):
            raise NotShell("an expansion that shells read differently")
        return Part("text", "$", quoted)

    def braced(self, inside: str, quoted: bool) -> Part:
        if inside in ("?", "$") or (inside[:1] == "#" and is_name(inside[1:])):
            return Part("variable", "?", quoted)
        if inside.startswith("PIPESTATUS[") and inside[11:-1].isdigit():
            return Part("variable", "PIPESTATUS", quoted)
        name = _NAME.match(inside)
        rest = inside[name.end() :] if name else ""
        if not name or (rest and not rest.startswith((":-", ":+", ":?", "-", "+", "%", "#", "/", "^", ","))):
            raise NotShell("an expansion that can run code")
        return Part("variable", name[0], quoted, word=self.inner_word(rest) if rest else None)

    def inner_word(self, text: str) -> Word:
        """Its end was found by a plain search, which holds only if nothing in it nests or quotes."""
        if (
            any(letter in text for letter in "'\"`\\{\n")
            or text.count("(") != text.count(")")
            or "<(" in text
            or ">(" in text
        ):
            raise NotShell("an expansion that can't be followed")
        return Parser(text, self.depth + 1).quoted("")

    def c_string(self) -> Part:
        letters, self.at = [], self.at + 1
        while (letter := self.text[self.at : self.at + 1]) != "'":
            if letter == "\\":
                self.at += 1
                letter = _C_ESCAPES.get(self.text[self.at : self.at + 1], "")
            if not letter:
                raise NotShell("an escape that can spell anything")
            letters.append(letter)
            self.at += 1
        self.at += 1
        return Part("text", "".join(letters), True)

    def enclosed_block(self) -> Node:
        outer, self.awaited = self.awaited, []
        start = self.at
        block = self.block()
        self.expect(")")
        if self.awaited or (outer and "\n" in self.text[start : self.at]):
            raise NotShell("a here-document whose end a shell may find elsewhere")
        self.awaited = outer
        return block

    def block_until(self, keyword: str) -> Node:
        block = self.block()
        self.expect_keyword(keyword)
        return block

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise NotShell(f"more than {MAX_DEPTH} levels of nesting")

    def keyword(self) -> str | None:
        word = _BARE_TEXT.match(self.text, self.at)
        ends = word and self.text[word.end() : word.end() + 1] in _WORD_ENDS
        return word[0] if word and ends and word[0] in _KEYWORDS else None

    def take_keyword(self, keyword: str) -> bool:
        found = self.skip_blanks() and self.keyword() == keyword
        self.at += len(keyword) if found else 0
        return found

    def expect_keyword(self, keyword: str) -> None:
        if not self.take_keyword(keyword):
            raise NotShell("a syntax error")

    def sees(self, *texts: str) -> bool:
        return self.text.startswith(texts, self.at)

    def take(self, *texts: str) -> str | None:
        self.skip_blanks()
        found = next((text for text in texts if self.sees(text)), None)
        self.at += len(found or "")
        return found

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise NotShell("a syntax error")

    def matched(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        assert match
        self.at = match.end()
        return match[0]

    def text_until(self, end: str, start: int) -> str:
        if (found := self.text.find(end, start)) < 0:
            raise NotShell("a quote or bracket that is never closed")
        self.at = found + len(end)
        return self.text[start:found]

    def skip_blanks(self) -> bool:
        """Skips a comment too. Says whether any text is left."""
        while self.sees(" ", "\t", "\\\n"):
            self.at += 1 + self.sees("\\")
        if self.sees("#"):
            end = self.text.find("\n", self.at)
            self.at = end if end >= 0 else len(self.text)
        return self.at < len(self.text)

    def skip_lines(self) -> bool:
        while self.skip_blanks() and self.sees("\n"):
            self.at += 1
            self.here_documents()
        return self.at < len(self.text)


def plain_text(word: Word) -> str:
    """The word if it has no quotes or expansions, else nothing."""
    return word[0].text if len(word) == 1 and word[0].kind == "text" and not word[0].quoted else ""


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))
