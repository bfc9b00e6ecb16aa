"""The compiled building blocks, against numpy and scipy."""

import re
from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csc_array
from scipy.sparse.linalg import spsolve

from clmcheck.sim.engine import elementary, lanes, load_steps, machine_steps, sparse, tables
from clmcheck.sim.engine.compiler import kernel
from clmcheck.sim.engine.lanes import Complex, Real
from clmcheck.sim.engine.processor import LANES
from clmcheck.sim.engine.tables import get, get_complex, get_real, pack, put, share, unpack, zeros
from clmcheck.sim.system import System

ROWS = 200


def on_lanes(function, *columns):
    """`function` of two real or two complex (ROWS, LANES) arrays, compiled; a tuple of results."""
    layout, read = (Complex, get_complex) if np.iscomplexobj(columns) else (Real, get_real)
    inlined = lanes.equation(function)

    @kernel
    def apply(a, b, out):
        for row in range(len(out)):
            put(out, row, inlined(read(a, row), read(b, row)))

    out = zeros(ROWS, 64)
    apply(*(pack(ROWS, column, layout) for column in columns), out)
    return out.transpose(1, 0, 2)


def normal(seed, kind=float):
    x, y = np.random.default_rng(seed).normal(size=(2, ROWS, LANES))
    return x if kind is float else x + 1j * y


def test_arithmetic_equals_numpy():
    def operations(z, w):
        x, y = lanes.real(z), lanes.imag(w)
        chosen = ((x < y) & ~(x >= 1)) | ((x > 0.5) & (y <= 0)) | (x == y)
        return (
            *(z + w, z - w, z * w, z / w, -z, lanes.conj(z), lanes.rect(x, y)),
            *(x + w, x - w, z - y, x * w, z / y, x / w, 2 - z, z * (1 + 2j), 1 / z),
            *(lanes.where(chosen, z, y), lanes.where(chosen, 0.0, w)),
            *(x / y, abs(z), abs(x), lanes.norm(z), lanes.sqrt(abs(y)), lanes.nearest(3 * x)),
            *(lanes.minimum(x, y), lanes.maximum(x, 0.0)),
        )

    z, w = normal(0, complex), normal(1, complex)
    expected = [
        part
        for x in operations(z, w)
        for part in ((x.real, x.imag) if np.iscomplexobj(x) else (x,))
    ]
    actual = on_lanes(operations, z, w)[: len(expected)]
    np.testing.assert_allclose(actual, expected, rtol=1e-13, atol=1e-14)


def test_angles_equal_numpy():
    def angles(x, y):
        return elementary.phasor(100 * x), elementary.argument(lanes.rect(x, y))

    x, y = normal(0), normal(1) * np.geomspace(1e-6, 10, ROWS)[:, None]
    x[:50] = 1  # whole rows of small angles, which take the quick path
    cos, sin, angle = on_lanes(angles, x, y)[:3]
    np.testing.assert_allclose(cos + 1j * sin, np.exp(100j * x), rtol=0, atol=2e-13)
    np.testing.assert_allclose(angle, np.arctan2(y, x), rtol=1e-14)


def test_powers_equal_numpy_compiled_or_not():
    def powers(x, y):
        return elementary.power(x, y), elementary.exp(30 * y), elementary.log(x + 1e-200)

    x, y = np.exp(5 * normal(0)), normal(1)
    y[:50] = abs(np.rint(y[:50]))
    x[:60:2, 0], y[:60:2, 0] = 0, abs(y[:60:2, 0]) + 1
    expected = x**y, np.exp(30 * y), np.log(x + 1e-200)
    for actual in on_lanes(powers, x, y)[:3], powers(x, y):
        np.testing.assert_allclose(actual, expected, rtol=1e-13, atol=1e-290)


class Inner(NamedTuple):
    z: Complex
    y: Real


class Row(NamedTuple):
    x: Real
    inner: Inner


def test_rows_survive_python_and_compiled_code():
    @kernel
    def copy(source, target):
        for row in range(len(source)):
            put(target, row, get(source, row, Row))

    row = Row(normal(0)[:, :1], Inner(normal(1, complex)[:, :1], 3.0))
    for table in pack(ROWS, row), share(ROWS, row):
        target = zeros(ROWS, Row)
        copy(table, target)
        x, (z, y) = unpack(Row, target)
        assert target.ctypes.data % 64 == 0
        assert [(x == row.x).all(), (z == row.inner.z).all(), (y == 3).all()] == [True] * 3


def test_each_lane_gathers_and_scatters_its_own_row():
    @kernel
    def double(table, rows):
        tables.scatter_add(table, rows, 1, tables.gather(table, rows, 1))

    z, rows = normal(0, complex), np.random.default_rng(1).integers(ROWS, size=(2, LANES))
    table = pack(ROWS, z, Complex)
    double(table, rows)
    z[rows[1], np.arange(LANES)] *= 2
    np.testing.assert_array_equal(unpack(Complex, table), z)


@kernel
def factorise_and_solve(pattern, factors, x):
    sparse.factorise(pattern, factors)
    sparse.solve(pattern, factors, x)


@given(size=st.integers(1, 40), density=st.floats(0, 4), seed=st.integers(0, 999))
def test_sparse_solution_equals_scipy(size, density, seed):
    rng = np.random.default_rng(seed)
    pairs = rng.integers(size, size=(int(density * size), 2)).tolist()
    edges = [(i, j) for i, j in pairs if i != j]
    matrices = np.zeros((LANES, size, size), complex)
    for i, j in edges:  # not symmetric, as with a phase shifter
        matrices[:, [i, j], [j, i]] = rng.normal(size=(LANES, 2, 2)) @ [1, 1j]
    matrices += np.eye(size) * (0.1 - 1j) * (1 + abs(matrices).sum(axis=2))[:, None]
    currents = normal(seed, complex)[:size]

    pattern, rows = sparse.analyse(size, edges)
    entries = np.zeros((len(rows), LANES), complex)
    for (i, j), row in rows.items():
        entries[row] = matrices[:, i, j]
    x = pack(size, currents, Complex)
    factorise_and_solve(pattern, pack(len(rows), entries, Complex), x)
    expected = [spsolve(csc_array(A), b) for A, b in zip(matrices, currents.T, strict=True)]
    np.testing.assert_allclose(unpack(Complex, x).T, expected, rtol=1e-11)


def test_a_radial_grid_is_ordered_without_fill():
    tree = [(bus, (bus - 1) // 3) for bus in range(1, 100)]
    assert len(sparse.analyse(100, tree)[1]) == 100 + 2 * len(tree)


def test_the_generated_code_is_vector_code(rts):
    @kernel
    def stages(net, loads, machines):
        machine_steps.swing(machines, net.sources, (0.01, 0.0, 0.0), 0, 377.0)
        load_steps.begin_step(loads, 0.01)
        sparse.solve(net.pattern, net.factors, net.solution)

    batch = rts.run_and_inspect([System((101,))], None, seconds=0.1, rate=30)[1]
    stages(batch.network, batch.loads, batch.machines)
    assembly = stages.inspect_asm(stages.signatures[0])
    # Products of doubles, in the notations of x86-64 and of ARM.
    vector = re.findall(
        r"(?:mul|fn?m(?:add|sub)\d+)pd\b|f(?:mul|ml[as])\S*\s.*\.2d|\.2d\s", assembly
    )
    scalar = re.findall(r"(?:mul|fn?m(?:add|sub)\d+)sd\b|f(?:mul|n?madd|n?msub)\s+d\d", assembly)
    assert len(vector) > 100
    assert len(scalar) < len(vector) / 10
