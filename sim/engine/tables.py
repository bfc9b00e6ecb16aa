"""Tables: the arrays that hold devices' numbers, read and written a named row at a time.

A table has the shape (rows, fields, LANES). A row is a ``NamedTuple`` of ``Real`` and ``Complex``
fields, or of further such tuples; a complex field takes two places. ``pack`` and ``unpack`` work
in Python on whole tables, the rest in compiled code on one row. Fields that a kernel reads and
does not use cost nothing. A table that is the same in every lane and never written can be
shared: its shape is then (rows, fields), which leaves more of the cache to the rest.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeAlias, get_type_hints

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import BaseTuple
from numba.extending import intrinsic
from numpy.typing import NDArray

from .lanes import Complex, Real
from .processor import LANES
from .vectors import COMPLEX, REAL, VECTOR, LaneType, fenced, from_parts, to_parts

Table: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]


@cache
def _fields(layout: Any) -> list[Any]:
    return list(get_type_hints(layout, include_extras=True).values())


@cache
def width(layout: Any) -> int:
    """How many places a row of `layout` takes."""
    if layout is Real or layout is Complex:
        return 1 if layout is Real else 2
    return sum(map(width, _fields(layout)))


def places(layout: Any, name: str) -> range:
    """The places that the field `name` takes in a row of `layout`."""
    widths, position = [width(field) for field in _fields(layout)], layout._fields.index(name)
    return range(sum(widths[:position]), sum(widths[: position + 1]))


def aligned(*shape: int, fill: Callable[[int], Any] = np.zeros) -> Table:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory: Table = fill(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size].reshape(shape)


def zeros(rows: int, layout: Any) -> Table:
    """An empty table of `layout`, or of that many places."""
    return aligned(rows, layout if isinstance(layout, int) else width(layout), LANES)


def copied(table: Table) -> Table:
    """An aligned copy of `table`."""
    copy = aligned(*table.shape, fill=np.empty)
    copy[:] = table
    return copy


def _columns(layout: Any, value: Any) -> Iterator[Any]:
    if layout is Real:
        yield value
    elif layout is Complex:
        yield from (np.real(value), np.imag(value))
    else:
        for field, item in zip(_fields(layout), value, strict=True):
            yield from _columns(field, item)


def _fill(table: Table, value: Any, layout: Any) -> Table:
    for place, column in enumerate(_columns(layout, value)):
        table[:, place] = column
    return table


def pack(rows: int, value: Any, layout: Any = None) -> Table:
    """A table of `value`, whose fields broadcast to (rows, LANES)."""
    layout = layout or type(value)
    return _fill(zeros(rows, layout), value, layout)


def share(rows: int, value: Any, layout: Any = None) -> Table:
    """A shared table of `value`, whose fields broadcast to (rows, 1)."""
    layout = layout or type(value)
    return _fill(np.empty((rows, width(layout), 1)), value, layout).reshape(rows, width(layout))


def single(table: Table) -> Table:
    """The memory of `table`, with one place to a row."""
    return table.reshape(-1, 1, LANES)


def unpack(layout: Any, table: Table) -> Any:
    """The rows of `table` as one `layout` of (rows, LANES) arrays."""
    columns = iter(np.atleast_3d(table).transpose(1, 0, 2))

    def take(kind: Any) -> Any:
        if kind is Real or kind is Complex:
            return next(columns) if kind is Real else next(columns) + 1j * next(columns)
        return kind(*map(take, _fields(kind)))

    return take(layout)


def _numba_type(layout: Any) -> Any:
    if layout is Real or layout is Complex:
        return REAL if layout is Real else COMPLEX
    return BaseTuple.from_types([_numba_type(f) for f in _fields(layout)], layout)


def _places(context: Any, builder: Any, signature: Any, values: Any) -> Iterator[Any]:
    """Pointers to the places of a row; the first two arguments are the table and the row."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    start = builder.mul(row, builder.extract_value(array.shape, 1))
    place = VECTOR if signature.args[0].ndim == 3 else VECTOR.element
    pointer = builder.gep(builder.bitcast(array.data, place.as_pointer()), [start])
    while True:
        yield pointer
        pointer = builder.gep(pointer, [cgutils.intp_t(1)])


def _reader(kind: Any) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _places(context, builder, signature, values)

        def load(kind: Any) -> Any:
            if isinstance(kind, LaneType):
                count = 2 if kind == COMPLEX else 1
                parts = [builder.load(next(places), align=8) for _ in range(count)]
                if signature.args[0].ndim == 2:
                    parts = [to_parts(context, builder, types.float64, x)[0] for x in parts]
                return from_parts(builder, parts)
            return context.make_tuple(builder, kind, [load(field) for field in kind])

        return load(kind)

    return generate


def _compiled(definition: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(definition)
    return compiled


@_compiled
def get(typing: Any, table: Any, row: Any, layout: Any) -> Any:
    """``get(table, row, Layout)``: that row as a ``Layout``."""
    kind = _numba_type(layout.instance_class)
    return kind(table, row, layout), _reader(kind)


@_compiled
def get_real(typing: Any, table: Any, row: Any) -> Any:
    """``get_real(table, row)``: the first field of that row."""
    return REAL(table, row), _reader(REAL)


@_compiled
def get_complex(typing: Any, table: Any, row: Any) -> Any:
    """``get_complex(table, row)``: the first field of that row."""
    return COMPLEX(table, row), _reader(COMPLEX)


@_compiled
def put(typing: Any, table: Any, row: Any, value: Any) -> Any:
    """``put(table, row, value)``: write a number, or a tuple of them, from the row's start."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        places = _places(context, builder, signature, values)

        def store(kind: Any, item: Any) -> None:
            if isinstance(kind, BaseTuple):
                for position, field in enumerate(kind):
                    store(field, builder.extract_value(item, position))
            else:
                for part in to_parts(context, builder, kind, item):
                    builder.store(fenced(builder, part), next(places), align=8)

        store(value, values[2])

    return types.void(table, row, value), generate


def _lane_pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[list[Any]]:
    """Pointers [part][lane] into a complex table, where lane k takes row ``rows[slot, k]``."""
    table, rows = (
        context.make_array(signature.args[i])(context, builder, values[i]).data for i in range(2)
    )
    first = builder.mul(values[2], cgutils.intp_t(LANES))
    pointers: list[list[Any]] = [[], []]
    for lane in range(LANES):
        row = builder.load(builder.gep(rows, [builder.add(first, cgutils.intp_t(lane))]))
        start = builder.gep(table, [builder.mul(row, row.type(2 * LANES))])
        for part in range(2):
            pointers[part].append(builder.gep(start, [cgutils.intp_t(part * LANES + lane)]))
    return pointers


@_compiled
def gather(typing: Any, table: Any, rows: Any, slot: Any) -> Any:
    """``gather(table, rows, slot)``: from a complex table, each lane's own row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = []
        for pointers in _lane_pointers(context, builder, signature, values):
            vector = VECTOR(None)
            for lane, pointer in enumerate(pointers):
                vector = builder.insert_element(vector, builder.load(pointer), ir.IntType(32)(lane))
            parts.append(vector)
        return from_parts(builder, parts)

    return COMPLEX(table, rows, types.intp), generate


@_compiled
def scatter_add(typing: Any, table: Any, rows: Any, slot: Any, value: Any) -> Any:
    """``scatter_add(table, rows, slot, value)``: add to each lane's own row of a complex table."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        parts = to_parts(context, builder, value, values[3])
        targets = _lane_pointers(context, builder, signature, values)
        for vector, pointers in zip(parts, targets, strict=True):
            for lane, pointer in enumerate(pointers):
                addend = builder.extract_element(vector, ir.IntType(32)(lane))
                builder.store(builder.fadd(builder.load(pointer), addend), pointer)

    return types.void(table, rows, types.intp, value), generate


@_compiled
def stream_lane(
    typing: Any, table: Any, row: Any, stride: Any, lane: Any, target: Any, start: Any
) -> Any:
    """``stream_lane(table, row, stride, lane, target, start)``: copy one lane of LANES rows.

    The rows have one place each, and are `stride` apart. The copy goes to ``target.flat[start:]``,
    which must be aligned like a table, and past the cache.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place, vector = next(_places(context, builder, signature, values)), VECTOR(None)
        for k in range(LANES):
            number = builder.gep(builder.bitcast(place, VECTOR.element.as_pointer()), [values[3]])
            vector = builder.insert_element(vector, builder.load(number), cgutils.int32_t(k))
            place = builder.gep(place, [values[2]])
        data = context.make_array(target)(context, builder, values[4]).data
        pointer = builder.bitcast(builder.gep(data, [values[5]]), VECTOR.as_pointer())
        store = builder.store(vector, pointer, align=8 * LANES)
        store.set_metadata("nontemporal", builder.module.add_metadata([cgutils.int32_t(1)]))

    return types.void(table, types.intp, types.intp, types.intp, target, types.intp), generate
