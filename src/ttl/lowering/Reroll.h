// Makes loops again of code that the front end has unrolled.
//
//   noc_async_read_page(7, ...); cb_push_back(...)
//   noc_async_read_page(2, ...); cb_push_back(...)   =>   for (i) { noc_async_read_page(table[i],
//   ...)
//   ...                                                             cb_push_back(...) }
//
// Runs of statements are iterations of one loop if they come from the same lines, differ only in
// integer constants, and pass no value to one another or to what follows.
#pragma once

#include "ttl/lowering/Passes.h"

namespace tw::ttl {

void reroll(mlir::func::FuncOp kernel);

} // namespace tw::ttl
