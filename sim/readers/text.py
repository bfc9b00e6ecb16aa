"""Text and numbers from a file, for every reader."""

import math
from functools import lru_cache
from io import BytesIO, TextIOWrapper
from os import PathLike
from pathlib import Path

from ..errors import InputError

FilePath = str | PathLike[str]

MAX_BYTES = 256 * 2**20
LARGEST_NUMBER = 1e100  # so that the product of two numbers read is finite


def read_bytes(path: FilePath) -> bytes:
    """Return the content of a file that is within the size limit."""
    file = Path(path)
    try:
        if not file.is_file():
            raise InputError(f"{path}: no such file")
        if (size := file.stat().st_size) > MAX_BYTES:
            raise InputError(f"{path}: {size:,} bytes is over the limit of {MAX_BYTES >> 20} MiB")
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None


def read_lines(path: FilePath) -> list[str]:
    """Return the lines of a UTF-8 file; the last is empty if the file ends in a line break.

    Bytes of another code page are replaced, since only names and comments can hold them.
    """
    text = TextIOWrapper(BytesIO(read_bytes(path)), encoding="utf-8", errors="replace").read()
    text = text.replace("\N{BYTE ORDER MARK}", "")  # files that were joined have one each
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes, as binary or UTF-16 does; save it as UTF-8")
    return text.rstrip("\x1a").split("\n")  # DOS programs end a file with Ctrl-Z


@lru_cache(maxsize=4096)  # most numbers in a case are the same few
def parse_number(text: str) -> float:
    """Return a decimal number, with an E or a Fortran D exponent, or NaN if ``text`` is none."""
    if "_" in text or not text.isascii():  # Python's float takes 1_000, and other scripts' digits
        return math.nan
    try:
        value = float(text.replace("D", "E").replace("d", "e"))
    except ValueError:
        return math.nan
    return value if abs(value) <= LARGEST_NUMBER else math.nan


def place(path: FilePath, line: int) -> str:
    """Return the words with which a message points to a line, counted from 1."""
    return f"{path}, line {line}"


def show(text: str) -> str:
    """Return a piece of a file as a message quotes it."""
    return repr(text if len(text) <= 40 else text[:40] + "...") if text else "a blank"
