"""Small helpers for names. They avoid regular expressions, which a hook would have to compile."""

from functools import cache


def word_set(text: str) -> frozenset[str]:
    """Long lists of names read best as running text."""
    return frozenset(text.split())


def words_in(name: str) -> list[str]:
    """`deleteUser`, `delete_user` and `DELETE-USER` are all `delete` and `user`."""
    if name.islower():
        return "".join([letter if letter.isalnum() else " " for letter in name]).split()
    letters = []
    for before, letter, after in zip(f" {name}", name, f"{name[1:]} ", strict=False):
        if letter.isupper() and (before.islower() or (before.isupper() and after.islower())):
            letters.append(" ")
        letters.append(letter if letter.isalnum() else " ")
    return "".join(letters).lower().split()


def fits(text: str, pattern: str) -> bool:
    """`*` stands for any characters."""
    if "*" not in pattern:
        return text == pattern
    first, *middle, last = pattern.split("*")
    at = len(first)
    for piece in middle:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text[at:].endswith(last)


def fits_glob(name: str, glob: str) -> bool:
    """With `?` and `[…]` too."""
    if "?" not in glob and "[" not in glob:
        return fits(name, glob)
    from fnmatch import fnmatchcase

    return fnmatchcase(name, glob)


def depths_matched(path: str, glob: str) -> set[int]:
    """How many of the path's names the glob can cover. `*` stays within a name, and `**` spans folders."""
    names, reached = path.split("/"), {0}
    for part in glob.split("/"):
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fits_glob(names[at], part)}
    return reached


def fits_any(text: str, patterns: str) -> bool:
    """`patterns` are separated by spaces."""
    return any(fits(text, pattern) for pattern, longest in _with_longest_piece(patterns) if longest in text)


@cache
def _with_longest_piece(patterns: str) -> list[tuple[str, str]]:
    return [(pattern, max(pattern.split("*"), key=len)) for pattern in patterns.split()]


def names_production(text: str) -> bool:
    if "pr" not in text.lower():
        return False
    words = [word.rstrip("0123456789") for word in words_in(text[:500])]
    return any(
        word in ("prod", "production", "prd") and before not in ("non", "pre", "not")
        for before, word in zip(["", *words], words, strict=False)
    )
