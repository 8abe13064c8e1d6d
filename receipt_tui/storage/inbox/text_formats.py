"""What may be added to a file that is read as text. It may well be XML, TOML or CSV to its producer."""

import re
from contextlib import suppress
from os.path import splitext

_MARKDOWN = {"md", "markdown", "mdown", "mkd", "mdc"}
_PLAIN = {"", "txt", "text", "rst", "adoc", "org", "handoff", "receipt", "note", "notes"}
_XML = {"xml", "html", "htm", "xhtml", "plist", "trx", "atom", "rss"}
_HASH_COMMENTS = {"toml", "ini", "cfg", "conf", "properties", "env", "hcl", "tf", "tfvars", "sh", "py", "rb"}
_SLASH_COMMENTS = {"jsonc", "json5", "js", "ts"}


def is_prose(name: str, text: str) -> bool:
    """Whether a Markdown section can follow."""
    return _format_of(name, text) in _MARKDOWN | _PLAIN


def comment_for(name: str, text: str, line: str) -> str | None:
    """A line of JSON as a comment. None for a format that has no comments, or that we don't know."""
    format = _format_of(name, text)
    if format in _XML:
        # XML allows no `--` in a comment. JSON's own escape spells the same text.
        return "<!-- " + re.sub("-(?=-)", r"\\u002d", line) + " -->"
    return f"# {line}" if format in _HASH_COMMENTS else f"// {line}" if format in _SLASH_COMMENTS else None


def _format_of(name: str, text: str) -> str:
    """By the suffix, and by the content where the suffix says only that it is text."""
    found = re.match(r"\.([a-z][a-z\d]*)", splitext(name)[1].lower())  # `release-1.2` has none.
    suffix = found[1] if found else ""
    if suffix not in _PLAIN:
        return suffix
    if text.lstrip().startswith("<") and text.rstrip().endswith(">"):
        return "xml"
    return "sh" if text.startswith("#!") else "toml" if _is_toml(text) else suffix


def _is_toml(text: str) -> bool:
    if "=" not in text:
        return False
    import tomllib

    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return bool(tomllib.loads(text))
    return False
