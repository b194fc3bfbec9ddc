#include "support/host/Cpu.h"

#include "support/Text.h"

#include <cpuid.h>
#include <sched.h>

namespace tw::host {

bool hasWideVectors() { return __builtin_cpu_supports("avx2"); }

std::string instructionSet() {
  std::string text;
  for (const unsigned leaf : {1, 7}) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid_count(leaf, 0, &a, &b, &c, &d);
    text += concat(a, ' ', leaf == 1 ? 0 : b, ' ', c, ' ', d, '\n'); // That word names the core.
  }
  return text;
}

uint32_t usableProcessors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
    return CPU_SETSIZE; // There are more than the set can describe.
  return CPU_COUNT(&allowed);
}

} // namespace tw::host
