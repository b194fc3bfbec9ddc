// tilewright._program: programs put together from hand-written kernels.

#include "support/Program.h"
#include "bindings/Convert.h"

namespace tw::bindings {

namespace nb = nanobind;

NB_MODULE(_program, module) { nb::module_::import_("tilewright._runtime"); }

} // namespace tw::bindings
