"""Arithmetic that writes LLVM vector instructions instead of computing.

Writing vectors out, rather than hoping that a loop is vectorised, keeps four samples as fast per element as 4,000.
LLVM splits them to fit the processor. Nothing is reassociated, and NaN and inf keep their meaning.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

DOUBLE, INT32, INT64 = ir.DoubleType(), ir.IntType(32), ir.IntType(64)

Operator = Callable[["Vector", "Vector | float"], "Vector"]


def _arithmetic(on_floats: str, on_integers: str = "", swap: bool = False) -> Operator:
    def operator(self: "Vector", other: "Vector | float") -> "Vector":
        instruction = getattr(self.builder, on_floats if self.value.type.element == DOUBLE else on_integers)
        operands = (self.value, self.like(other).value)
        return Vector(self.builder, instruction(*(operands[::-1] if swap else operands)))

    return operator


def _comparison(relation: str) -> Operator:
    return lambda self, other: Vector(
        self.builder, self.builder.fcmp_ordered(relation, self.value, self.like(other).value)
    )


@dataclass(frozen=True, eq=False)
class Vector:
    """Lanes of floats, of their bits, or of truth values."""

    builder: Any
    value: Any

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", swap=True)
    __mul__ = __rmul__ = _arithmetic("fmul")
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", swap=True)
    __and__, __or__ = _arithmetic("", "and_"), _arithmetic("", "or_")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "lshr")
    __lt__, __le__, __gt__, __ge__, equals = map(_comparison, ("<", "<=", ">", ">=", "=="))

    def __neg__(self) -> "Vector":
        return Vector(self.builder, self.builder.fneg(self.value))

    def __invert__(self) -> "Vector":
        return Vector(self.builder, self.builder.not_(self.value))

    def __abs__(self) -> "Vector":
        return self.intrinsic("fabs")

    @property
    def width(self) -> int:
        return int(self.value.type.count)

    def like(self, other: "Vector | float") -> "Vector":
        """A number in every lane. A vector stays as it is."""
        if isinstance(other, Vector):
            return other
        return Vector(self.builder, ir.Constant(self.value.type, [other] * self.width))

    def bits(self) -> "Vector":
        """The same bits, read as 64-bit integers."""
        return Vector(self.builder, self.builder.bitcast(self.value, ir.VectorType(INT64, self.width)))

    def floats(self) -> "Vector":
        """The same bits, read as floats."""
        return Vector(self.builder, self.builder.bitcast(self.value, ir.VectorType(DOUBLE, self.width)))

    def shuffled(self, lanes: list[int]) -> "Vector":
        order = ir.Constant(ir.VectorType(INT32, len(lanes)), lanes)
        return Vector(self.builder, self.builder.shuffle_vector(self.value, self.value, order))

    def intrinsic(self, name: str, *others: "Vector | float") -> "Vector":
        """LLVM's intrinsic of this name, applied to this vector and the others."""
        operands = [self.value, *(self.like(other).value for other in others)]
        signature = ir.FunctionType(self.value.type, [self.value.type] * len(operands))
        function = get_or_insert_function(self.builder.module, signature, f"llvm.{name}.v{self.width}f64")
        return Vector(self.builder, self.builder.call(function, operands))


def broadcast(builder: Any, scalar: Any, width: int) -> Vector:
    """An LLVM float in each of `width` lanes."""
    single = builder.insert_element(ir.Constant(ir.VectorType(DOUBLE, 1), None), scalar, INT32(0))
    return Vector(builder, single).shuffled([0] * width)


def fma(a: Vector, b: Vector | float, c: Vector | float) -> Vector:
    """ab + c, rounded once where the processor can. No routine here depends on that for its accuracy."""
    return a.intrinsic("fmuladd", b, c)


def where(condition: Vector, a: Vector | float, b: Vector | float) -> Vector:
    floats = Vector(condition.builder, ir.Constant(ir.VectorType(DOUBLE, condition.width), None))
    return Vector(floats.builder, floats.builder.select(condition.value, floats.like(a).value, floats.like(b).value))


def maximum(a: Vector, b: Vector | float) -> Vector:
    """The greater of a and b in each lane. It is NaN where `a` is."""
    return where(a < b, b, a)


def minimum(a: Vector, b: Vector | float) -> Vector:
    """The lesser of a and b in each lane. It is NaN where `a` is."""
    return where(a > b, b, a)


def across(combine: Callable[[Vector, Vector], Vector], a: Vector) -> Vector:
    """All lanes combined, in every lane."""
    distance = a.width // 2
    while distance:
        a = combine(a, a.shuffled([lane ^ distance for lane in range(a.width)]))
        distance //= 2
    return a


def from_libm(name: str, *operands: Vector) -> Vector:
    """A function of the C library, one lane at a time."""
    builder, result = operands[0].builder, operands[0].value
    function = get_or_insert_function(builder.module, ir.FunctionType(DOUBLE, [DOUBLE] * len(operands)), name)
    for lane in map(INT32, range(operands[0].width)):
        value = builder.call(function, [builder.extract_element(operand.value, lane) for operand in operands])
        result = builder.insert_element(result, value, lane)
    return Vector(builder, result)
