"""Makes text from users' files safe to show."""

import unicodedata

# Joiners belong to many names and emoji. Other format characters can reorder a whole line.
_HARMLESS = "\u200c\u200d"
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: str) -> str:
    """`text` with each character that a terminal would obey written as its escape."""
    return "".join(
        ascii(char)[1:-1]
        if unicodedata.category(char) in _UNSAFE_CATEGORIES and char not in _HARMLESS
        else char
        for char in text
    )
