#include "tensix/print/Printer.h"

namespace tw::tensix {

Printer::Printer(Machine&) {}

void Printer::flush() {}

} // namespace tw::tensix
