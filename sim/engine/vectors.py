"""Lanes in compiled code: a ``Real`` is an LLVM vector of ``LANES`` doubles, a ``Complex`` two.

Each operator is one SIMD instruction or a few, so nothing is left to an auto-vectoriser, and no
lane can affect another. Importing this module teaches numba the operators and the primitives of
``lanes``.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from . import lanes
from .processor import LANES


class LaneType(types.Type):
    """The numba type of a ``Real``, ``Complex`` or ``Mask``."""


REAL, COMPLEX, MASK = LaneType("real_lanes"), LaneType("complex_lanes"), LaneType("mask_lanes")
VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_STORAGE = {
    REAL: VECTOR,
    COMPLEX: ir.LiteralStructType([VECTOR, VECTOR]),
    MASK: ir.VectorType(ir.IntType(1), LANES),
}
register_model(LaneType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _STORAGE[kind]))

Parts: TypeAlias = list[Any]  # one LLVM vector, or the real and the imaginary one
_FUSE = ("contract",)  # allow fused multiply-add, and no other liberty


def to_parts(context: Any, builder: Any, kind: Any, value: Any) -> Parts:
    """The vectors of `value`; a plain number is repeated in every lane."""
    if kind == COMPLEX:
        return [builder.extract_value(value, i) for i in range(2)]
    if isinstance(kind, LaneType):
        return [value]
    if isinstance(kind, types.Complex):
        scalars = [builder.extract_value(value, i) for i in range(2)]
    else:
        scalars = [context.cast(builder, value, kind, types.float64)]
    first = ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None)
    single = [builder.insert_element(VECTOR(None), x, cgutils.int32_t(0)) for x in scalars]
    return [builder.shuffle_vector(x, x, first) for x in single]


def from_parts(builder: Any, parts: Parts) -> Any:
    """The LLVM value that holds those vectors."""
    return parts[0] if len(parts) == 1 else cgutils.make_anonymous_struct(builder, parts)


def _widest(*kinds: Any) -> LaneType:
    return COMPLEX if any(k == COMPLEX or isinstance(k, types.Complex) for k in kinds) else REAL


def _define(function: Any, arity: int, emit: Callable[..., Parts], result: Any = None) -> None:
    """Teach numba `function` for arguments of which one at least is a lane type."""

    def typer(*kinds: Any) -> Any:
        numeric = all(isinstance(k, LaneType | types.Number) for k in kinds)
        on_lanes = any(isinstance(k, LaneType) for k in kinds)
        return (result or _widest(*kinds)) if numeric and on_lanes else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return from_parts(builder, emit(builder, *(to_parts(context, builder, *p) for p in pairs)))

    # numba reads the typer's own signature, so it cannot take *args.
    fixed = [lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c)]
    type_callable(function)(lambda context: fixed[arity - 1])
    for choice in np.ndindex((2,) * arity):
        if any(choice):
            lower_builtin(function, *[LaneType if c else types.Number for c in choice])(lower)


def _padded(a: Parts, b: Parts) -> list[tuple[Any, Any]]:
    """Real parts paired, then imaginary ones, with zero for one that is missing."""
    return list(zip([*a, VECTOR(None)], [*b, VECTOR(None)], strict=False))[: max(len(a), len(b))]


def _add(builder: Any, a: Parts, b: Parts) -> Parts:
    return [builder.fadd(x, y, flags=_FUSE) for x, y in _padded(a, b)]


def _subtract(builder: Any, a: Parts, b: Parts) -> Parts:
    return [builder.fsub(x, y, flags=_FUSE) for x, y in _padded(a, b)]


def _multiply(builder: Any, a: Parts, b: Parts) -> Parts:
    terms = [builder.fmul(x, y, flags=_FUSE) for x in a for y in b]
    if len(terms) < 4:
        return terms
    rr, ri, ir_, ii = terms
    return [builder.fsub(rr, ii, flags=_FUSE), builder.fadd(ri, ir_, flags=_FUSE)]


def _conjugate(builder: Any, a: Parts) -> Parts:
    return [a[0], builder.fneg(a[1])]


def _norm(builder: Any, a: Parts) -> Parts:
    return _multiply(builder, a, _conjugate(builder, a))[:1]


def _divide(builder: Any, a: Parts, b: Parts) -> Parts:
    if len(b) == 2:
        a, b = _multiply(builder, a, _conjugate(builder, b)), _norm(builder, b)
    if len(a) == 1:
        return [builder.fdiv(a[0], b[0])]
    return _multiply(builder, a, [builder.fdiv(VECTOR([1.0] * LANES), b[0])])


def _llvm(name: str) -> Callable[..., Parts]:
    def emit(builder: Any, *arguments: Parts) -> Parts:
        kind = ir.FunctionType(VECTOR, [VECTOR] * len(arguments))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
        return [builder.call(function, [a[0] for a in arguments])]

    return emit


def fenced(builder: Any, vector: Any) -> Any:
    """`vector`, hidden from the optimiser, which makes a slow masked store of a ``where``."""
    return _llvm("arithmetic.fence")(builder, [vector])[0]


def _absolute(builder: Any, a: Parts) -> Parts:
    return _llvm("fabs")(builder, a) if len(a) == 1 else _llvm("sqrt")(builder, _norm(builder, a))


def _compare(symbol: str) -> Callable[..., Parts]:
    return lambda builder, a, b: [builder.fcmp_ordered(symbol, a[0], b[0])]


def _select(builder: Any, mask: Parts, a: Parts, b: Parts) -> Parts:
    return [builder.select(mask[0], x, y) for x, y in _padded(a, b)]


def _any(builder: Any, mask: Parts) -> Parts:
    bits = builder.bitcast(mask[0], ir.IntType(LANES))
    return [builder.icmp_unsigned("!=", bits, bits.type(0))]


_WORDS = ir.VectorType(ir.IntType(64), LANES)
_BIAS, _MANTISSA_BITS = 1023, 52  # of a double


def _binary_exponent(builder: Any, a: Parts) -> Parts:
    field = builder.lshr(builder.bitcast(a[0], _WORDS), _WORDS([_MANTISSA_BITS] * LANES))
    field = builder.trunc(field, ir.VectorType(cgutils.int32_t, LANES))
    return [builder.fsub(builder.sitofp(field, VECTOR), VECTOR([float(_BIAS)] * LANES))]


def _two_to(builder: Any, a: Parts) -> Parts:
    # Adding 2^52 leaves a whole number in the low bits.
    field = builder.fadd(a[0], VECTOR([2.0**_MANTISSA_BITS + _BIAS] * LANES))
    bits = builder.shl(builder.bitcast(field, _WORDS), _WORDS([_MANTISSA_BITS] * LANES))
    return [builder.bitcast(bits, VECTOR)]


def _minimum(builder: Any, a: Parts, b: Parts) -> Parts:
    return _select(builder, _compare("<")(builder, b, a), b, a)


def _maximum(builder: Any, a: Parts, b: Parts) -> Parts:
    return _select(builder, _compare(">")(builder, b, a), b, a)


for _operators, _emit in [
    ((operator.add, operator.iadd), _add),
    ((operator.sub, operator.isub), _subtract),
    ((operator.mul, operator.imul), _multiply),
    ((operator.truediv,), _divide),
]:
    for _operator in _operators:
        _define(_operator, 2, _emit)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), 2, _compare(_symbol), MASK)
_define(operator.neg, 1, lambda builder, a: [builder.fneg(x) for x in a])
_define(operator.and_, 2, lambda builder, a, b: [builder.and_(a[0], b[0])], MASK)
_define(operator.or_, 2, lambda builder, a, b: [builder.or_(a[0], b[0])], MASK)
_define(operator.invert, 1, lambda builder, a: [builder.not_(a[0])], MASK)
_define(abs, 1, _absolute, REAL)

_define(lanes.where, 3, _select)
_define(lanes.any_lane, 1, _any, types.boolean)
_define(lanes.minimum, 2, _minimum)
_define(lanes.maximum, 2, _maximum)
_define(lanes.real, 1, lambda builder, z: z[:1], REAL)
_define(lanes.imag, 1, lambda builder, z: z[1:], REAL)
_define(lanes.rect, 2, lambda builder, x, y: x + y, COMPLEX)
_define(lanes.conj, 1, _conjugate)
_define(lanes.norm, 1, _norm, REAL)
_define(lanes.sqrt, 1, _llvm("sqrt"))
_define(lanes.nearest, 1, _llvm("rint"))
_define(lanes.binary_exponent, 1, _binary_exponent)
_define(lanes.two_to, 1, _two_to)
_define(lanes.slow_atan2, 2, _llvm("atan2"))
