"""Drawing a subset of the buses with one choice, which keeps a draw quick."""

import math
from collections.abc import Sequence
from functools import cache

from hypothesis import strategies as st


def _combination(items: Sequence[int], count: int, rank: int) -> tuple[int, ...]:
    """The combination at position `rank` in lexicographic order."""
    chosen: list[int] = []
    total = math.comb(len(items), count)
    for left, item in zip(range(len(items), 0, -1), items, strict=True):
        with_item = total * count // left
        if rank < with_item:
            chosen.append(item)
            total, count = with_item, count - 1
        else:
            rank, total = rank - with_item, total - with_item
    return tuple(chosen)


@cache  # Hypothesis checks every new strategy, which takes longer than drawing from it
def _ranks(items: int, count: int) -> st.SearchStrategy[int]:
    return st.integers(0, math.comb(items, count) - 1)


def subset(draw: st.DrawFn, buses: Sequence[int], count: int) -> tuple[int, ...]:
    """Any `count` of `buses`, in their order."""
    return _combination(buses, count, draw(_ranks(len(buses), count)))
