// How a processor names itself and its place in the user's source.

#include "tensix/Machine.h"

namespace tw::tensix {

const LineOrigin* Processor::originOf(uint32_t where) const {
  for (const SourceLocation& place : image->sites[where])
    if (const auto found = kernel->origins.find(place.line);
        place.file == kernel->path && found != kernel->origins.end())
      return &found->second;
  return nullptr;
}

SourceLocation Processor::locate(uint32_t where) const {
  if (const LineOrigin* origin = originOf(where))
    return origin->location;
  return image->sites[where].empty() ? machine->program.location : image->sites[where].front();
}

std::string Core::describe() const { return concat("node (", +logical.x, ", ", +logical.y, ")"); }

std::string Processor::describe() const {
  return concat("kernel '", kernel->name, "' on ", core->describe());
}

void Processor::fault(const std::string& message, std::string hint, std::vector<Note> notes) const {
  throw Error({.location = locate(site),
               .message = concat(message, ", in ", describe()),
               .notes = std::move(notes),
               .hint = std::move(hint)});
}

void Processor::warn(const std::string& message, std::string hint) const {
  machine->warn({.location = locate(site),
                 .message = concat(message, ", in ", describe()),
                 .hint = std::move(hint)});
}

} // namespace tw::tensix
