// Conversions between the types of lanes. The hardware has few of the pairs, and gets two wrong.
// All saturate.
#pragma once

#include "tpc/frontend/select/Emitter.h"

namespace tw::tpc::frontend {

/// A CONVERT as an intrinsic asks for it, with a stand-in where the hardware's is faulty or absent.
Sources emitConvert(Emitter& emitter, Operation convert);

/// Any two types of one width, scalars or vectors.
Source convertLanes(Emitter& emitter, const Source& value, Type from, Type to, Rounding rounding);

/// Widening deals the lanes across the registers of the result, and narrowing interleaves those of
/// the source, unless `inOrder`.
Sources convertTuple(Emitter& emitter, const Sources& registers, Type from, Type to,
                     Rounding rounding, bool inOrder);

/// Narrows two or four registers into one with a CONVERT_INT32 or one of its relatives.
Source narrowWithShift(Emitter& emitter, Op op, std::span<const Source> registers,
                       const Source& shift, Type to, Rounding rounding, bool inOrder);

} // namespace tw::tpc::frontend
