"""The test that `gain.scan` puts to a cut before it divides, for eight cuts in one vector.

It takes the same steps in the same order, so it rounds alike and loses no cut that the scan
would keep.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

CUTS = 8
_WHOLE, _REAL = ir.VectorType(ir.IntType(64), CUTS), ir.VectorType(ir.DoubleType(), CUTS)
_LANE = ir.IntType(32)
_TWO_TO_52, _TWO_TO_84 = 0x433 << 52, 0x453 << 52  # as the bits of floats


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_LANE, CUTS)(list(lanes)))


def _in_every_lane(builder: Any, number: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(number.type, CUTS)(None), number, _LANE(0))
    return _pick(builder, vector, vector, [0] * CUTS)


def _running_sums(builder: Any, vector: Any) -> Any:
    for shift in (1, 2, 4):
        shifted = _pick(builder, _WHOLE(None), vector, range(CUTS - shift, 2 * CUTS - shift))
        vector = builder.add(vector, shifted)
    return vector


def _spliced(builder: Any, bits: Any, exponent: int, offset: float) -> Any:
    """The float with these bits below an exponent, less `offset`."""
    number = builder.bitcast(builder.xor(bits, _WHOLE([exponent] * CUTS)), _REAL)
    return builder.fsub(number, _REAL([offset] * CUTS))


def _count_as_real(builder: Any, counts: Any) -> Any:
    """Most x86 processors have no vector instruction for this."""
    return _spliced(builder, counts, _TWO_TO_52, 2.0**52)


def _as_real(builder: Any, amounts: Any) -> Any:
    """By halves, each of which is exact; their sum then rounds as a conversion does."""
    high = builder.lshr(amounts, _WHOLE([32] * CUTS))
    low = builder.and_(amounts, _WHOLE([2**32 - 1] * CUTS))
    high = _spliced(builder, high, _TWO_TO_84 | 2**31, 2.0**84 + 2.0**63)
    return builder.fadd(high, _count_as_real(builder, low))


@intrinsic
def sift(
    typing_context: Any, groups: Any, first: Any, left: Any, total: Any, limits: Any, l2: Any,
    bar: Any,
) -> Any:  # fmt: skip
    """Whether a cut after any of `CUTS` groups from `first` reaches `bar`; then the groups' sums.

    `groups` is (n, 2). Like its rows, `left` and `total` are (rows, amount). `limits` are the
    fewest and the most rows on the left.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, start, *pairs, l2, bar = arguments
        (rows, amount), (all_rows, all_amount), (fewest, most) = (
            [_in_every_lane(builder, builder.extract_value(pair, at)) for at in (0, 1)]
            for pair in pairs
        )
        data = context.make_array(signature.args[0])(context, builder, array).data
        halves = builder.bitcast(
            builder.gep(data, [builder.add(start, start)]), _WHOLE.as_pointer()
        )
        low, high = (builder.load(builder.gep(halves, [_LANE(at)]), align=8) for at in (0, 1))
        sums = [
            _running_sums(builder, _pick(builder, low, high, range(lane, 2 * CUTS, 2)))
            for lane in (0, 1)
        ]
        rows, amount = builder.add(rows, sums[0]), builder.add(amount, sums[1])
        a, b = (
            builder.fadd(_count_as_real(builder, side), _in_every_lane(builder, l2))
            for side in (rows, builder.sub(all_rows, rows))
        )
        lead = builder.fsub(
            builder.fmul(_as_real(builder, amount), b),
            builder.fmul(_as_real(builder, builder.sub(all_amount, amount)), a),
        )
        needed = builder.fmul(_in_every_lane(builder, bar), builder.fmul(a, b))
        passes = builder.fcmp_ordered(">=", builder.fmul(lead, lead), needed)
        passes = builder.and_(passes, builder.icmp_signed(">=", rows, fewest))
        passes = builder.and_(passes, builder.icmp_signed("<=", rows, most))
        bits = builder.bitcast(passes, ir.IntType(CUTS))
        ends = [builder.extract_element(each, _LANE(CUTS - 1)) for each in sums]
        results = [builder.icmp_unsigned("!=", bits, bits.type(0)), *ends]
        return context.make_tuple(builder, signature.return_type, results)

    whole, real = types.int64, types.float64
    pair, returned = types.UniTuple(whole, 2), types.Tuple([types.boolean, whole, whole])
    return returned(groups, whole, pair, pair, pair, real, real), generate
