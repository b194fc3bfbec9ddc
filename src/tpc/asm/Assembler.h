// Assembly text to an object. The language is described in docs/reference/tpc-assembly.md.
#pragma once

#include "tpc/isa/Object.h"

namespace tw::tpc {

/// `path` names the source in errors and in the line table. Throws an `Error` with line and
/// column; if there are several, the others are its notes. `compresses` counts only where the
/// generation has compression.
Object assemble(Arch arch, std::string_view source, const std::string& path,
                bool compresses = false);

/// One instruction with no label in it, such as "add.f32 V0, V1, S2, !SP3". Without a slot it takes
/// the first of SPU, VPU, LOAD and STORE that has the form. Throws `Error`.
Instruction parseInstruction(Arch arch, std::string_view text, std::optional<Slot> slot = {});

} // namespace tw::tpc
