// Operation.h, and the types of the factories that ttnn writes now: `create_program_artifacts` and
// `create_descriptor`. docs/reference/factories.md lists them.
#pragma once

#include "hostdevcommon/kernel_structs.h"
#include "ops/Operation.h"
#include "ops/descriptors/ProgramDescriptor.h"
#include "ops/descriptors/ProgramSpec.h"

// A factory that comes from ttnn finds the names in the namespaces where it looks for them.
namespace tt {
using namespace tw::metal;
using DataFormat = tw::metal::MetaliumFormat;

namespace constants {
inline constexpr uint32_t TILE_HEIGHT = tw::kTileSide, TILE_WIDTH = tw::kTileSide,
                          TILE_HW = tw::kTileElements, FACE_HEIGHT = tw::kFaceSide,
                          FACE_WIDTH = tw::kFaceSide, FACE_HW = FACE_HEIGHT * FACE_WIDTH;
} // namespace constants

namespace tt_metal {
using namespace tw::metal;
namespace experimental {
using namespace tw::metal;
using SemaphoreSpec = tw::metal::Semaphore;
} // namespace experimental
} // namespace tt_metal
} // namespace tt

namespace ttnn {
using namespace tw::metal;
namespace device_operation {
using tw::metal::ProgramArtifacts;
} // namespace device_operation
} // namespace ttnn
