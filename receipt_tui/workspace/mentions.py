"""What a receipt's words say about files and git, as far as a probe needs to know."""

import re
from pathlib import Path

from receipt_tui.receipt.receipt import Receipt

_LONGEST_MENTION = 1_000
_SAYS_CLEAN = re.compile(
    r"""(?:work(?:ing)?[ -]?(?:tree|directory|copy|space)|git\ status|repo(?:sitory)?)
            (?:\ is|\ state|\ status|\ left|\ now|[\s:`*=→>-]){1,8}clean\b
        | \bclean\ (?:work(?:ing)?[ -]?(?:tree|directory|copy)|git\ status)
        | \bno(?:thing)?\ (?:is\ |left\ )?uncommitted | \bnothing\ (?:left\ )?to\ commit
        | \b(?:everything|all\ (?:changes|work))\ (?:is\ |are\ |ha(?:s|ve)\ been\ )?committed""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_A_STATEMENT = re.compile(
    r"\b(?:not|if|once|until|before|sure|ensure|must|should|needs?|requires?|except|but|apart)\b|n't|\?",
    re.IGNORECASE,
)
_ADDRESS = r"""["'`<]?(?:\w+://|[\w.-]+@[\w.-]+:|[\w-]+(?:\.[\w-]+)+[:/]|[~.]{0,2}/|\$)"""
_PUSH_COMMAND = rf"\bgit\b[^\n;&|]{{0,200}}? push(?: +-[\w=-]+)*(?: +|(?<=--repo)=){_ADDRESS}"
# A link to a pull request or a commit names no place that was pushed to.
_PUSH_SENTENCE = (
    r"\bpush(?:ed)?\b[^\n]{0,200}?"
    rf"(?:\bto:? +{_ADDRESS}(?!\S*/(?:pulls?|merge_requests|commits?|compare)/)|\S\.git\b|\bby (?:url|address)\b)"
)


def path_in(text: str) -> str | None:
    """The file that `log: out/run.log` or `` `src/a.py:12` (new) `` names, if it names one."""
    text = text.strip()[:_LONGEST_MENTION]
    if "://" in text:
        return None
    if marked := re.search(r"\]\(([^()]+)\)", text) or re.search(r"`([^`]+)`", text):
        text = marked[1]
    name = re.sub(r"^(?:[\w -]{1,30}:|[AM]) +", "", text)
    name = re.split(r" \(| [-–—] |[:,;] ", name, maxsplit=1)[0]
    name = re.sub(r"(?::\d+(?:[-:]\d+)?|#[\w-]+)$", "", name.strip("\"'").removesuffix("."))
    is_path = re.fullmatch(r"[^\s*?{}<>|$:]+", name) and re.search(r"/|\.[A-Za-z]\w{0,9}$", name)
    has_spaces = (
        re.fullmatch(r"[^\s*?{}<>|$:/]*/[^*?{}<>|$:]+\.[A-Za-z]\w{0,9}", name) and name.count(".") == 1
    )
    return name if is_path or has_spaces else None


def is_plainly_a_file(mention: str, in_prose: bool) -> bool:
    """`feature/login` may be a branch. In prose, `Next.js` is a name and `app.py` may lie in any folder."""
    name = mention.strip("`")
    return path_in(mention) == name and bool(Path(name).suffix) and ("/" in name or not in_prose)


def all_said(receipt: Receipt) -> str:
    said = [receipt.summary or "", receipt.status or ""]
    said += [f"{each.check}: {each.detail or ''}" for each in receipt.evidence]
    said += [f"{each.label}: {each.text}" for each in receipt.sections]
    said += [each.text for each in receipt.changed + receipt.artifacts + receipt.links]
    said += [each.text for each in receipt.performed]
    return "\n".join(said)


def says_clean(receipt: Receipt) -> bool:
    sentences = re.split(r"\n|(?<=[.;])\s", all_said(receipt))
    return any(_SAYS_CLEAN.search(each) and not _NOT_A_STATEMENT.search(each) for each in sentences)


def tells_of_push_to_address(text: str) -> bool:
    """A push to an address, in place of a remote's name, leaves no trace in the clone. Only words tell of it."""
    return bool(re.search(f"{_PUSH_COMMAND}|{_PUSH_SENTENCE}", text, re.IGNORECASE))
