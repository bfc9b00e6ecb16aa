"""Names, and lists of them, as sentences give them."""

from collections.abc import Sequence


def first_few(names: Sequence[str], most: int = 6) -> str:
    """Return names for a sentence, with a count in place of those past the first few."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def all_of(names: Sequence[str], word: str = "and") -> str:
    """Return all the names, with `word` before the last."""
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} {word} {names[-1]}"


def printable(words: str) -> str:
    """Return words in which a line break, or a byte of a file's name that is no text, is a mark."""
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in words)
