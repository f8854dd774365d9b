"""Compute the innermost step of DTW, on 16 frames at once.

numba vectorises a loop this short poorly, and keeps its sums in memory. Written with LLVM's own
portable vectors, they stay in a register, which halves the time of a warp.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FAST = ("nnan", "ninf", "nsz", "arcp", "contract", "afn")


@intrinsic
def block_cost(_typing: Any, query: Any, n: Any, blocks: Any, b: Any, cost: Any) -> Any:
    """Set cost[m] = Σ_s Σ_j v · u[m] · distance, for query[n] and the frames of blocks[b].

    The arrays are contiguous float32: frames × sensors × joints × 4, and blocks × joints × 4 × 16.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        query, blocks, cost = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 2, 4)
        )
        _, sensors, joints, _ = cgutils.unpack_tuple(builder, query.shape)
        root = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{LANES}f32"
        )
        lanes = builder.bitcast(blocks.data, _VECTOR.as_pointer())
        total = cgutils.alloca_once_value(builder, _VECTOR(None))

        def four(start: Any, row: Any, joint: Any) -> list[Any]:
            first = builder.mul(builder.add(builder.mul(row, joints), joint), joint.type(4))
            places = (builder.add(first, first.type(k)) for k in range(4))
            return [builder.load(builder.gep(start, [place]), align=4) for place in places]

        def spread(value: Any) -> Any:
            vector = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
            zeros = ir.VectorType(ir.IntType(32), LANES)(None)
            return builder.shuffle_vector(vector, vector, zeros)

        with cgutils.for_range(builder, sensors) as s, cgutils.for_range(builder, joints) as j:
            row = builder.add(builder.mul(values[1], sensors), s.index)
            *here, v = map(spread, four(query.data, row, j.index))
            *there, u = four(lanes, values[3], j.index)
            squared = _VECTOR([1e-30] * LANES)
            for a, b in zip(here, there, strict=True):
                gap = builder.fsub(a, b, flags=_FAST)
                squared = builder.fadd(squared, builder.fmul(gap, gap, flags=_FAST), flags=_FAST)
            # w·x/√x, since processors find a reciprocal root much sooner than a root
            weighted = builder.fmul(builder.fmul(u, v, flags=_FAST), squared, flags=_FAST)
            term = builder.fdiv(
                weighted, builder.call(root, [squared], fastmath=_FAST), flags=_FAST
            )
            builder.store(builder.fadd(builder.load(total), term, flags=_FAST), total)
        builder.store(builder.load(total), builder.bitcast(cost.data, lanes.type), align=4)

    return types.void(query, types.intp, blocks, types.intp, cost), generate
