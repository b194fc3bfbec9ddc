// What both forms of description need to become a `Program`. An `owner` names the part of the
// description in an error, as in "KernelSpec 'reader'".
#pragma once

#include "ops/descriptors/Metalium.h"

namespace tw::metal {

/// Also grows the program's grid to hold the cores. Refuses those that the chip does not have.
NodeSet placeOn(const CoreRangeSet& cores, Program& program, const tensix::Chip& chip,
                const std::string& owner);

/// A relative path is sought as `loadKernel` does, and then as `ttnn.generic_op` does.
Kernel kernelOf(const std::string& source, bool isCode,
                const std::vector<std::string>& includePaths, const std::string& owner);

void configure(Kernel& kernel, const DataMovementConfigDescriptor& config);

CircularBufferSpec ringOf(uint32_t index, std::string name, DataFormat format, uint32_t pageBytes,
                          uint32_t pages, const std::optional<TileDescriptor>& tile,
                          const std::string& owner);

/// `choices` are those of the compute kernels on the buffer's cores.
void setUnpackToDst(CircularBufferSpec& ring, const std::set<bool>& choices,
                    const std::string& owner);

/// The place of a core's words in `Kernel::runtimeArgs`. Refuses a core that the kernel is not on.
size_t nodeOf(CoreCoord core, const Kernel& kernel, Grid grid);

} // namespace tw::metal
