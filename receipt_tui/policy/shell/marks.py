"""Marks for what is not known of a value. They are control characters, which no command line may hold."""

UNKNOWN = "\0"
"""Stands in an argument before the name of what only the shell can know."""
UNKNOWN_WORDS = "\0\1"
"""The same, where the value is not quoted and so may become any number of arguments."""
LISTED = "\0\2"
"""Starts what a command prints when that is only the names of files. Which files they are follows."""
SETTINGS = "\0\3"
"""What a command prints when that is settings, among which there may be credentials."""
NUMBER = "1"
"""Stands in for a value that is sure to be a number."""


def shown(argument: str) -> str:
    return argument.replace(UNKNOWN_WORDS, "").replace(UNKNOWN, "")
