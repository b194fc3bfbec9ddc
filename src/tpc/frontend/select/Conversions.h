// Conversions between lane types. Before Gaudi2 the hardware implements only a few pairs of types,
// and gets two of them wrong. All conversions saturate.
#pragma once

#include "tpc/frontend/select/Emitter.h"

namespace tw::tpc::frontend {

/// The bits of 2 to this power, as a float of 16 or 32 bits.
uint32_t powerOfTwo(Type type, unsigned exponent);

/// Emits the CONVERT that an intrinsic asks for, or an equivalent sequence if the hardware's is
/// faulty or missing.
Sources emitConvert(Emitter& emitter, Operation convert);

/// Converts a scalar or a vector between any two types of the same width.
Source convertLanes(Emitter& emitter, const Source& value, Type from, Type to, Rounding rounding);

/// Converts between types of different widths, before Gaudi2. Unless `inOrder` is set, widening
/// distributes the lanes round-robin over the result's registers, and narrowing interleaves the
/// source's.
Sources convertTuple(Emitter& emitter, const Sources& registers, Type from, Type to,
                     Rounding rounding, bool inOrder);

/// Emits one instruction that converts a whole tuple. With `inOrder`, the lanes keep their order.
Sources convertAllLanes(Emitter& emitter, Operation convert, Type from, Type to, bool inOrder);

/// Narrows two or four registers into one with a CONVERT_INT32 or one of its relatives.
Source narrowWithShift(Emitter& emitter, Op op, std::span<const Source> registers,
                       const Source& shift, Type to, Rounding rounding, bool inOrder);

} // namespace tw::tpc::frontend
