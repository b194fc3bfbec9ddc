#include "tpc/isa/Generation.h"

#include "support/Diagnostic.h"
#include "support/Text.h"

#include <vector>

namespace tw::tpc {

Arch parseArch(std::string_view name) {
  for (const Generation& generation : kGenerations)
    if (name == generation.name || (!name.empty() && name == generation.olderName))
      return generation.arch;
  throw Error(ErrorKind::Value,
              name == "gaudib" || name == "greco" || name == "goya2"
                  ? concat("the TPC generation '", name, "' is not supported")
                  : concat("unknown TPC generation '", name, '\''),
              "choose " + namesOf(kEveryArch));
}

std::string namesOf(Archs archs) {
  std::vector<std::string> names;
  for (const Arch arch : kArchs)
    if (archs.has(arch))
      names.emplace_back(name(arch));
  if (names.size() < 2)
    return joined(names, "");
  const std::string last = names.back();
  names.pop_back();
  return joined(names, ", ") + " or " + last;
}

} // namespace tw::tpc
