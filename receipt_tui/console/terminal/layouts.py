"""Keys and numbers as other keyboard layouts and input methods type them."""

import unicodedata

# Each letter with the Latin one on the same key: Russian and Ukrainian, then Greek.
_SAME_KEY = {
    "йцукенгшщзфывіапролдячсмить": "qwertyuiopasdsfghjklzxcvbnm",
    "ερτυθιοπασδφγηξκλζχψωβνμ": "ertyuiopasdfghjklzxcvbnm",
}
_TO_LATIN = {
    ord(cased(letter)): cased(latin)
    for letters, latins in _SAME_KEY.items()
    for letter, latin in zip(letters, latins, strict=True)
    for cased in (str.lower, str.upper)
}


def plain_width(text: str) -> str:
    """For a number or a duration: full-width letters, and the digits of any script, become ASCII."""
    return "".join(str(unicodedata.decimal(each, each)) for each in unicodedata.normalize("NFKC", text))


def latin_key(character: str) -> str:
    """What the key that typed this character types in a Latin layout, as far as that is known."""
    return plain_width(character).translate(_TO_LATIN)
