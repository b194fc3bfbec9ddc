// ttnn.clone. The copy itself is the framework's.

#include "ops/Operation.h"

namespace tw::ops {
namespace {

void registerAll() {
  register_operation("ttnn.clone", "A copy of a tensor, in memory of its own.",
                     {overload(clone, {"input_tensor|input"})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
