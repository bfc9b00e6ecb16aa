"""Compiling, wherever the product is installed."""

import tempfile
from typing import NamedTuple

import llvmlite
import numba
import numpy as np
import pytest

from clmcheck.sim.engine import compiler
from clmcheck.sim.engine.calls import addresses, bind, call_each
from clmcheck.sim.engine.lanes import Real
from clmcheck.sim.engine.processor import LANES
from clmcheck.sim.engine.tables import get_real, pack, put, zeros
from clmcheck.sim.errors import InputError


def double(x):
    return 2 * x


def test_a_kernel_runs_uncached_where_no_folder_is_writable(monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    # This is how numba probes a folder; permissions themselves would not stop root.
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    compiled = compiler.cached_kernel(double)
    assert compiled(2) == 4
    assert compiled.stats.cache_path is None


class Pair(NamedTuple):
    scale: float
    table: np.ndarray


def scale_first_row(k, pair, count, target):
    for row in range(count):
        put(target, row + k, pair.scale * get_real(pair.table, 0))


def call_twice(k, calls):
    call_each(calls, 0)
    call_each(calls, 2)


def test_numba_still_has_the_internals_that_the_engine_uses():
    source, target = pack(1, np.arange(LANES), Real), zeros(4, Real)
    try:
        inner = bind(scale_first_row, Pair(0.5, source), 1, target)
        bind(call_twice, addresses([inner]))()
        np.testing.assert_array_equal(target[:, 0], np.outer([0.5, 0, 0.5, 0], range(LANES)))
    except Exception as error:
        pytest.fail(
            f"numba {numba.__version__} with llvmlite {llvmlite.__version__} breaks the internals"
            " used in sim/engine/ (vectors.py, tables.py, calls.py, compiler.py). Mend those, or"
            f" cap numba in pyproject.toml. The cause: {error!r}"
        )


def test_a_disabled_compiler_is_named(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    with pytest.raises(InputError, match="unset NUMBA_DISABLE_JIT"):
        compiler.kernel(double)(2)
