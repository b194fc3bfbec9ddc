"""Block expressions: the operators and functions that a compute kernel applies to blocks."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from tilewright._errors import BadTypeError
from tilewright._runtime import DataType
from ttl._frontend import formats, integers, ir, scalars, tiles
from ttl._frontend.aliases import References
from ttl._frontend.scalars import Loops, NeedsUnrolling, Scalar

Shape = tuple[int, ...]

MOST_TILES = 1 << 20  # Far beyond what L1 holds; it keeps later arithmetic small.


def as_shape(shape: Any, least_rank: int = 2) -> Shape:
    try:
        extents = tuple(operator.index(extent) for extent in shape)
    except TypeError:
        raise ir.error(
            f"shape must be a tuple of integers, not {shape!r}", "", BadTypeError
        ) from None
    if len(extents) < least_rank or min(extents) < 1:
        raise ir.error(
            f"shape must have at least {least_rank} extents, all positive, and is {extents}"
        )
    if tiles_in(extents) > MOST_TILES:
        raise ir.error(f"a block of {extents} tiles is larger than the limit of {MOST_TILES}")
    return extents


def tiles_in(shape: Sequence[int]) -> int:
    count = 1
    for extent in shape:
        count *= extent
    return count


def as_number(value: Any, what: str) -> float:
    if not isinstance(value, numbers.Real | Scalar):
        raise ir.error(f"{what} must be a number, not {describe(value)}", "", BadTypeError)
    return float(value)


def as_scalar(value: Any, what: str) -> Any:
    """A number as it is, which may be an integer that is known only at run time."""
    if not isinstance(value, numbers.Real | Scalar):
        as_number(value, what)
    return value


def describe(value: object) -> str:
    if isinstance(value, Expression):
        return f"a computed block of shape {value.shape}"
    return getattr(value, "description", None) or f"a value of type {type(value).__name__}"


def _operator(function: str, with_scalar: str | None = None, reflected: bool = False) -> Any:
    def method(self: Block, other: Any) -> Expression:
        if with_scalar and not isinstance(other, Block) and not _holds_integers(self):
            return apply(with_scalar, [self], [as_scalar(other, f"an operand of '{function}'")])
        return apply(function, [other, self] if reflected else [self, other])

    return method


def _holds_integers(*operands: Any) -> bool:
    return any(isinstance(x, Block) and x.dtype in formats.INTEGERS for x in operands)


def _in_place(name: str) -> Any:
    return lambda self, other: self.update(name, other)


class Block:
    """Tiles that can be computed with: an expression, or a block of a buffer."""

    __array_ufunc__ = None  # NumPy's scalars defer to the reflected methods.

    shape: Shape
    dtype: DataType
    tile: ir.Tile
    #: Made of fills that name no type, so it takes the type of whatever it meets.
    untyped = False
    #: The number in each element, if this is one such fill.
    number: Any = None
    #: For an older broadcast that states no shape: remakes the value at the shape that it meets.
    stretch: Callable[[Shape], Block] | None = None
    #: The waited block that Python would still have in this variable, which a loop carries.
    stands_for: References | None = None

    def stretched(self, shape: Shape) -> Block:
        return self.stretch(shape) if self.stretch and shape != self.shape else self

    def read(self) -> ir.Value:
        raise NotImplementedError

    def carried(self) -> ir.Value:
        """The value that leaves a loop or a branch, where the block itself may be released."""
        return self.read()

    __add__ = __radd__ = _operator("add", "add_scalar")
    __mul__ = __rmul__ = _operator("mul", "mul_scalar")
    __sub__ = _operator("sub", "sub_scalar")
    __rsub__ = _operator("sub", "rsub_scalar", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", reflected=True)
    __rpow__ = _operator("pow", reflected=True)
    __gt__, __lt__ = _operator("gt"), _operator("lt")
    __ge__, __le__ = _operator("ge"), _operator("le")
    __eq__, __ne__ = _operator("eq"), _operator("ne")
    __and__ = __rand__ = _operator("bitwise_and")
    __or__ = __ror__ = _operator("bitwise_or")
    __xor__ = __rxor__ = _operator("bitwise_xor")
    __lshift__, __rlshift__ = _operator("shift_left"), _operator("shift_left", reflected=True)
    __rshift__, __rrshift__ = _operator("shift_right"), _operator("shift_right", reflected=True)
    __hash__ = object.__hash__

    def __invert__(self) -> Expression:
        return apply("bitwise_not", [self])

    def __neg__(self) -> Expression:
        return apply("neg", [self])

    def __pos__(self) -> Block:
        return self

    def __abs__(self) -> Expression:
        return apply("abs", [self])

    def __floordiv__(self, other: Any) -> Expression:
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: Any) -> Expression:
        return _floor_divide(other, self)

    def __pow__(self, exponent: Any) -> Block:
        exponent = operator.index(exponent) if isinstance(exponent, Scalar) else exponent
        most = math.inf if _holds_integers(self) else 64
        if not isinstance(exponent, numbers.Integral) or not 0 <= int(exponent) <= most:
            return apply("pow", [self, exponent])
        if exponent == 0:
            return fill(1.0, self.shape, None if self.untyped else self.dtype, self.tile)
        result: Block = self
        for bit in f"{int(exponent):b}"[1:]:
            result = apply("square", [result])
            result = result * self if bit == "1" else result
        return result

    def __matmul__(self, other: Any) -> Expression:
        return matmul(self, other)

    def update(self, name: str, other: Any) -> Block:
        """Applies the function of that name in `operator` in place."""
        raise NotImplementedError

    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, ("add", "sub", "mul", "truediv"))
    __ifloordiv__, __imod__, __ipow__, __imatmul__ = map(
        _in_place, ("floordiv", "mod", "pow", "matmul")
    )
    __iand__, __ior__, __ixor__, __ilshift__, __irshift__ = map(
        _in_place, ("and_", "or_", "xor", "lshift", "rshift")
    )

    def __bool__(self) -> NoReturn:
        raise ir.error("a block has no truth value: its elements may differ", "", BadTypeError)

    def __getitem__(self, index: object) -> NoReturn:
        raise ir.error("a block cannot be indexed or iterated over", "", BadTypeError)


class Expression(Block):
    """An immutable value; it stays valid after the blocks behind it are popped."""

    def __init__(self, value: ir.Value, untyped: bool = False, loops: Loops = frozenset()) -> None:
        self.loops = loops
        self.value = value
        self.shape = value.type.shape
        self.dtype = value.type.dtype
        self.tile = value.type.tile
        self.untyped = untyped

    def read(self) -> ir.Value:
        return self.value

    def update(self, name: str, other: Any) -> Block:
        result: Block = getattr(operator, name)(self, other)
        if self.stands_for:
            self.stands_for.note_update()
        return result

    def _not_in_a_buffer(self, *_: object, **__: object) -> NoReturn:
        # A block that a loop has carried is its contents alone, unless the loop is unrolled.
        error = ir.error(
            "this is a computed value, and only a block of a buffer can be stored to or released",
            "get such a block from reserve() or wait()",
        )
        raise NeedsUnrolling(self.loops, error)

    store = store_rows = accumulate_rows = push = pop = _not_in_a_buffer


def block_type(shape: Shape, dtype: DataType | None, tile: ir.Tile = ir.FULL_TILE) -> ir.Type:
    tiles.require_computable(dtype or DataType.FLOAT32, tile)
    return ir.Type(ir.Kind.BLOCK, shape, dtype or DataType.FLOAT32, tile)


def _expression(
    op: str, shape: Shape, inputs: Sequence[Block], /, *words: ir.Value, **attributes: ir.Attribute
) -> Expression:
    builder = ir.builder("arithmetic on blocks", "compute")
    dtype = formats.combined([block.dtype for block in inputs if not block.untyped])
    if dtype in formats.INTEGERS and op in ("ttl.matmul", "ttl.reduce"):
        raise ir.error(
            f"'{op.removeprefix('ttl.')}' on integers is not supported: it is work for the matrix "
            "unit, which has no integers of more than 8 bits",
            "convert the block with ttl.math.typecast",
        )
    operands = [*(block.read() for block in inputs), *words]
    result = block_type(shape, dtype, tiles.of_result(op, inputs, attributes))
    return Expression(builder.value(op, result, operands, **attributes), not dtype)


def require_block(value: object, what: str) -> Block:
    if not isinstance(value, Block):
        raise ir.error(f"{what} must be a block, not {describe(value)}", "", BadTypeError)
    return value


def convert(x: Block, shape: Shape, dtype: DataType, rounds: bool) -> Expression:
    result = block_type(shape, dtype, x.tile)
    operand = x.read()
    if operand.type != result or rounds:
        operand = ir.builder().value("ttl.convert", result, [operand], **ir.flags(rounds=rounds))
    return Expression(operand)


def adopted(x: Block, dtype: DataType, tile: ir.Tile) -> Block:
    """Gives what is `untyped` the type and the tile of the integers that it meets."""
    if not x.untyped or dtype not in formats.INTEGERS:
        return x
    kind = block_type(x.shape, dtype, tile if tiles.fits_any(x) else x.tile)
    if x.number is not None:
        return Expression(integers.fill(x.number, kind))
    # Right only for what a loop carries, which is then traced again. The compiler refuses the rest.
    return Expression(ir.builder().value("ttl.convert", kind, [x.read()]))


def typecast(x: Any, dtype: object) -> Block:
    source, target = require_block(x, "the operand of a typecast"), formats.as_dtype(dtype)
    to_integers = target in formats.INTEGERS
    if to_integers and source.number is not None:
        return adopted(source, target, source.tile)
    if to_integers and not _holds_integers(source):
        source = Expression(integers.from_floats(source.read(), target))
    elif _holds_integers(source) and not to_integers:
        source = Expression(integers.to_float32(source.read()))
    return convert(source, source.shape, target, rounds=not to_integers)


def _with_word(function: str, shape: Shape, inputs: Sequence[Block], word: Scalar) -> Expression:
    """A function of floats whose parameter is an integer that is known only at run time."""
    flag: dict[str, ir.Attribute] = {"ttl.from_integer": None}
    return _expression(
        "ttl.apply", shape, inputs, scalars.int_value(word), function=function, **flag
    )


def fill(value: Any, shape: Any, dtype: object = None, tile: ir.Tile = ir.FULL_TILE) -> Block:
    number = as_scalar(value, "the value of a fill")
    builder = ir.builder("fill", "compute")
    kind = block_type(as_shape(shape), None, tile)
    if isinstance(number, Scalar):
        result = _with_word("fill_bits", kind.shape, [], number)
        if result.tile != tile:
            result = Expression(builder.value("ttl.convert", kind, [result.read()]), untyped=True)
    else:
        result = Expression(builder.value("ttl.fill", kind, value=float(number)), untyped=True)
    result.number = number
    return result if dtype is None else typecast(result, dtype)


def _choose_among_bits(shape: Shape, condition: Block, choices: Sequence[Any]) -> Expression:
    """A `where` whose condition, or what it chooses from, holds integers."""
    sides = [x if isinstance(x, Block) else fill(x, shape) for x in choices]
    dtype = formats.combined([x.dtype for x in sides if not x.untyped])
    if dtype is None and all(scalars.is_integer(x.number) for x in sides):
        dtype = condition.dtype
    tile = tiles.of_result("ttl.apply", [condition, *sides], {"function": "where"})
    operands = [
        condition.read(),
        *((adopted(x, dtype, tile) if dtype else x).read() for x in sides),
    ]
    value = ir.builder().value(
        "ttl.apply", block_type(shape, dtype, tile), operands, function="where_int"
    )
    return Expression(value, not dtype)


def _on_integers(function: str, shape: Shape, operands: Sequence[Any]) -> Expression:
    if function == "where":
        return _choose_among_bits(shape, operands[0], operands[1:])
    given = [x for x in operands if isinstance(x, Block)]
    dtype = formats.combined([x.dtype for x in given if not x.untyped])
    assert dtype is not None
    kind = block_type(shape, dtype, tiles.of_result("ttl.apply", given, {"function": function}))

    def lowered(x: Any) -> Any:
        if not isinstance(x, Block):
            return x
        return adopted(x, dtype, kind.tile).read() if x.number is None else x.number

    return Expression(integers.apply(function, kind, [*map(lowered, operands)]))


def _on_floats(
    function: str, shape: Shape, operands: Sequence[Any], parameters: Sequence[Any]
) -> Expression:
    if function in integers.BITWISE:
        raise ir.error(
            f"the operator {integers.BITWISE[function]} takes blocks of integers, not of floats",
            "convert the block with ttl.math.typecast",
            BadTypeError,
        )
    inputs = [x if isinstance(x, Block) else fill(x, shape) for x in operands]
    if parameters and isinstance(parameters[0], Scalar):
        return _with_word(function, shape, inputs, parameters[0])
    extra = {"parameters": tuple(map(float, parameters))} if parameters else {}
    return _expression("ttl.apply", shape, inputs, function=function, **extra)


def apply(function: str, operands: Sequence[Any], parameters: Sequence[Any] = ()) -> Expression:
    """A tile function. Numbers among several operands stand for blocks full of them."""
    what = f"an operand of '{function}'"
    given = [x for x in operands if isinstance(x, Block)] or [require_block(operands[0], what)]
    fixed = [block for block in given if not block.stretch]
    shape = fixed[0].shape if fixed else max((block.shape for block in given), key=tiles_in)
    inputs = [x.stretched(shape) if isinstance(x, Block) else as_scalar(x, what) for x in operands]
    for block in inputs:
        if isinstance(block, Block) and block.shape != shape:
            raise ir.error(
                f"shape mismatch: the operands of '{function}' have shapes {shape} "
                f"and {block.shape}",
                "blocks are not broadcast implicitly; use ttl.block.broadcast",
            )
    if function == "where" and not isinstance(inputs[0], Block):
        inputs[0] = fill(inputs[0], shape)
    if _holds_integers(*inputs):
        result = _on_integers(function, shape, [*inputs, *parameters])
    else:
        result = _on_floats(function, shape, inputs, parameters)
    if not fixed:
        result.stretch = lambda target: apply(
            function,
            [x.stretched(target) if isinstance(x, Block) else x for x in operands],
            parameters,
        )
    return result


def _floor_divide(a: Any, b: Any) -> Expression:
    """Computed from the remainder: the floor of a rounded quotient can be one too large."""
    if _holds_integers(a, b):
        return apply("floor_divide", [a, b])
    rest = a % b
    quotient = apply("round", [(a - rest) / b], [0.0])
    if not isinstance(b, Block) and math.isfinite(b) and b != 0:
        return quotient
    # The remainder equals a divisor that is infinite and has the other sign. In a 16-bit DST the
    # chip also makes that infinity of a NaN, so an `a` that is not finite must not give -1.
    quotient = apply("where", [rest == b, a * 0.0 - 1, quotient])
    if isinstance(b, Block):
        return apply("where", [b == 0, a / b, quotient])
    return a / b if b == 0 else quotient


def matmul(a: Any, b: Any, transpose_rhs: bool = False) -> Expression:
    left = require_block(a, "the left operand of a matmul").shape
    right = require_block(b, "the right operand of a matmul").shape
    depth, columns = (right[-1], right[-2]) if transpose_rhs else right[-2:]
    batches = list(zip(left[:-2], right[:-2], strict=False))
    if len(left) != len(right) or any(x != y and 1 not in (x, y) for x, y in batches):
        raise ir.error(f"shape mismatch: the leading dimensions of {left} and {right} differ")
    if left[-1] != depth:
        raise ir.error(
            f"shape mismatch: cannot multiply blocks of {left} and {right} tiles, "
            f"whose inner extents are {left[-1]} and {depth}"
        )
    shape = (*map(max, batches), left[-2], columns)
    return _expression("ttl.matmul", shape, [a, b], **ir.flags(transpose_rhs=transpose_rhs))


def _axes(dims: Any, rank: int) -> set[int]:
    listed = list(dims) if isinstance(dims, Sequence) else [dims]
    axes = {operator.index(dim) for dim in listed}
    if not axes or not all(-rank <= axis < rank for axis in axes):
        raise ir.error(f"dims must list dimensions of a block of rank {rank}, and is {listed}")
    return {axis % rank for axis in axes}


def _part(axes: set[int], rank: int) -> int:
    """The dialect's Part: listing the rows involves row 0, and the columns column 0."""
    return (rank - 2 in axes) + 2 * (rank - 1 in axes)


def extract(x: Block, axes: Iterable[int], first: int) -> Expression:
    """The sub-block of extent 1 along `axes` that begins at tile number `first`."""
    shape = tuple(1 if axis in axes else extent for axis, extent in enumerate(x.shape))
    return _expression("ttl.extract", shape, [x], first=first)


def _reduce_whole_tiles(x: Block, axes: set[int], function: str) -> Expression:
    firsts = [0]
    for axis in sorted(axes):
        stride = tiles_in(x.shape[axis + 1 :])
        firsts = [first + stride * index for first in firsts for index in range(x.shape[axis])]
    total = extract(x, axes, 0)
    for first in firsts[1:]:
        total = apply(function, [total, extract(x, axes, first)])
    return total


def reshape(x: Any, dims: Any, inserts: bool) -> Expression:
    """Drops or inserts dimensions of extent 1."""
    block = require_block(x, "the operand of squeeze or unsqueeze")
    shape = list(block.shape)
    if inserts:
        for axis in sorted(_axes(dims, len(shape) + len(dims))):
            shape.insert(axis, 1)
    else:
        axes = _axes(dims, len(shape))
        if any(shape[axis] != 1 for axis in axes):
            raise ir.error(f"only extents of 1 can be squeezed, and the shape is {block.shape}")
        shape = [extent for axis, extent in enumerate(shape) if axis not in axes]
    result = convert(block, as_shape(shape), block.dtype, rounds=False)
    result.untyped, result.number = block.untyped, block.number
    return result


def reduce(x: Any, dims: Any, shape: Any, maximum: bool) -> Expression:
    source = require_block(x, "the operand of a reduction").shape
    axes = _axes(dims, len(source))
    result = tuple(1 if axis in axes else extent for axis, extent in enumerate(source))
    if shape is not None and as_shape(shape) != result:
        raise ir.error(
            f"shape mismatch: reducing {source} over dims {sorted(axes)} gives {result}, "
            f"not {tuple(shape)}"
        )
    part = _part(axes, len(source))
    if part == 0:
        return _reduce_whole_tiles(x, axes, "max" if maximum else "add")
    return _expression("ttl.reduce", result, [x], part=part, **ir.flags(maximum=maximum))


def broadcast(x: Any, dims: Any, shape: Any) -> Expression:
    source = require_block(x, "the operand of a broadcast").shape
    target = as_shape(shape)
    axes = _axes(dims, len(source))
    if source != tuple(1 if axis in axes else extent for axis, extent in enumerate(target)):
        raise ir.error(
            f"shape mismatch: cannot broadcast {source} to {target} along dims {sorted(axes)}",
            "the block needs extent 1 in each listed dimension, and the target's in the others",
        )
    return _expression("ttl.broadcast", target, [x], part=_part(axes, len(source)))


def transpose(x: Any) -> Expression:
    source = require_block(x, "the operand of a transpose").shape
    return _expression("ttl.transpose", (*source[:-2], source[-1], source[-2]), [x])
