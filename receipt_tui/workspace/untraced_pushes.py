"""A push to an address, in place of a remote's name, leaves no trace in the clone. Only words tell of it."""

import re

_ADDRESS = r"""["'`<]?(?:\w+://|[\w.-]+@[\w.-]+:|[\w-]+(?:\.[\w-]+)+[:/]|[~.]{0,2}/|\$)"""
_COMMAND = rf"\bgit\b[^\n;&|]{{0,200}}? push(?: +-[\w=-]+)*(?: +|(?<=--repo)=){_ADDRESS}"
# A link to a pull request or a commit names no place that was pushed to.
_SENTENCE = (
    r"\bpush(?:ed)?\b[^\n]{0,200}?"
    rf"(?:\bto:? +{_ADDRESS}(?!\S*/(?:pulls?|merge_requests|commits?|compare)/)|\S\.git\b|\bby (?:url|address)\b)"
)


def tells_of_push_to_address(text: str) -> bool:
    """For a command line, or a receipt's sentences."""
    return bool(re.search(f"{_COMMAND}|{_SENTENCE}", text, re.IGNORECASE))
