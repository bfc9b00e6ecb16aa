"""Compiled functions bound to their tables, which compiled code can call without knowing them.

The time loop is compiled once for all cases. Each model, and each thing that can be recorded, is a
unit of its own, compiled when a case first needs it and cached. The loop is handed lists of calls.

A unit is a function ``(k, *arguments)`` of the step's index. Its arguments are numbers, contiguous
arrays and tuples of those. They reach it as a row of machine words, which is far cheaper to build
and to compile than numba's own conversion of Python objects.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import BaseTuple
from numba.extending import intrinsic
from numpy.typing import NDArray

from .compiler import callback, specialised
from .lanes import equation

Unit = Callable[..., None]
Calls = NDArray[np.int64]  # (calls, 2): the address of each one's code, and of its words

_WORD = ir.IntType(64)
_SIGNATURE = types.void(types.int64, types.int64)  # the step's index, and the address of the words


class Call(NamedTuple):
    """A unit with its arguments, which stay in memory for as long as this does."""

    code: Any
    words: NDArray[np.int64]
    arguments: tuple[Any, ...]

    def __call__(self, k: int = 0) -> None:
        """Run it from Python, without the GIL."""
        self.code.ctypes(k, self.words.ctypes.data)


def bind(unit: Unit, *arguments: Any) -> Call:
    """Compile `unit` for such `arguments`, unless that has been done, and bind it to them."""
    words: list[int] = []
    form = _flatten(arguments, words)
    return Call(_compiled(unit, form), np.array(words, np.int64), arguments)


def addresses(calls: Sequence[Call]) -> Calls:
    """`calls` for ``call_each``. The caller must keep them alive."""
    rows = [(call.code.address, call.words.ctypes.data) for call in calls]
    return np.array(rows, np.int64).reshape(-1, 2)


def _flatten(value: Any, words: list[int]) -> Any:
    """Append the words of `value`, and return its form: all that its compiled type depends on."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("a unit takes contiguous arrays only")
        words += value.ctypes.data, *value.shape
        return value.dtype, value.ndim
    if isinstance(value, tuple):
        return type(value), tuple([_flatten(item, words) for item in value])
    if isinstance(value, float):
        words += struct.unpack("q", struct.pack("d", value))
        return np.dtype(np.float64), None
    words.append(int(value))
    return np.dtype(np.int64), None


def _numba_type(form: Any) -> Any:
    kind, detail = form
    if isinstance(kind, np.dtype):
        number = numba.from_dtype(kind)
        return number if detail is None else types.Array(number, detail, "C")
    return BaseTuple.from_types([_numba_type(item) for item in detail], kind)


def _reader(kind: Any) -> Any:
    """An intrinsic that reads the words at an address as a value of the numba type `kind`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, count = builder.inttoptr(values[0], _WORD.as_pointer()), 0

        def word() -> Any:
            nonlocal count
            count += 1
            return builder.load(builder.gep(first, [_WORD(count - 1)]))

        def read(kind: Any) -> Any:
            if isinstance(kind, BaseTuple):
                return context.make_tuple(builder, kind, [read(item) for item in kind])
            if not isinstance(kind, types.Array):
                return builder.bitcast(word(), context.get_value_type(kind))
            array = context.make_array(kind)(context, builder)
            data = builder.inttoptr(word(), array.data.type)
            shape = [word() for _ in range(kind.ndim)]
            strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
            for length in reversed(shape[1:]):
                strides.insert(0, builder.mul(strides[0], length))
            context.populate_array(
                array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
            )
            return array._getvalue()

        return read(kind)

    return intrinsic(lambda typing, address: (kind(types.int64), generate))


def _unit(*arguments: Any) -> Any:
    """Stands for the unit that `_compiled` puts in its place."""


def _read(address: int) -> Any:
    """Stands for the reader of that unit's arguments."""


def _entry(k: int, address: int) -> None:
    _unit(k, *_read(address))


@cache
def _compiled(unit: Unit, form: Any) -> Any:
    variant = f"{unit.__module__} {unit.__qualname__} {form}"
    entry = specialised(_entry, variant, _unit=equation(unit), _read=_reader(_numba_type(form)))
    return callback(entry, _SIGNATURE)


@intrinsic  # type: ignore[untyped-decorator]
def _jump(typing: Any, code: Any, k: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(context.get_value_type(types.void), [cgutils.intp_t] * 2)
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])

    return types.void(types.int64, types.int64, types.int64), generate


@equation
def call_each(calls: Calls, k: int) -> None:
    """In compiled code, make the `calls` in order, for step `k`."""
    for i in range(len(calls)):
        _jump(calls[i, 0], k, calls[i, 1])
