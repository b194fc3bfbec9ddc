// Processors, their places in the source, and memory, as the user knows them.

#include "support/Resources.h"
#include "tensix/run/Machine.h"

namespace tw::tensix {
namespace {

std::string describeNode(Coord logical, std::optional<uint32_t> chip) {
  return concat("node (", +logical.x, ", ", +logical.y, ")",
                chip ? concat(" of chip ", *chip) : "");
}

Diagnostic diagnose(CallSite call, const std::string& message, std::string hint,
                    std::vector<Note> notes) {
  const Processor& self = *call.processor;
  const std::vector<Note> places =
      self.notesAt(call.site, concat(message, ", in ", self.describe()));
  notes.insert(notes.begin(), places.begin() + 1, places.end());
  return {.location = places.front().location,
          .message = places.front().message,
          .notes = std::move(notes),
          .hint = std::move(hint)};
}

} // namespace

const LineOrigin* Processor::originOf(uint32_t where) const {
  for (const SourceLocation& place : image->sites[where])
    if (const auto found = kernel->origins.find(place.line);
        place.file == kernel->path && found != kernel->origins.end())
      return &found->second;
  return nullptr;
}

std::vector<Note> Processor::notesAt(uint32_t where, std::string message) const {
  // The runtime of generated kernels is no more the user's than their own lines are.
  static const std::string runtime = resourceRoot() / "device/ttl/";
  std::vector<Note> notes;
  const auto add = [&](uint32_t index) {
    const LineOrigin* origin = originOf(index);
    for (const SourceLocation& place : image->sites[index])
      if ((!origin || place.file != kernel->path) && !place.file.starts_with(runtime))
        notes.push_back({place, "called from here"});
    if (origin)
      notes.push_back({origin->location, "called from here"});
  };
  add(where);
  if (where == site && callerSite != 0 && callerSite != site)
    add(callerSite);
  if (notes.empty())
    notes.push_back({machine->program.location});
  notes.front().message = std::move(message);
  return notes;
}

SourceLocation Processor::locate(uint32_t where) const {
  if (const LineOrigin* origin = originOf(where))
    return origin->location;
  return image->sites[where].empty() ? machine->program.location : image->sites[where].front();
}

std::string Core::describe() const { return describeNode(logical, chipNumber); }

std::string Processor::describe() const {
  return concat("kernel '", kernel->name, "' on ", core->describe());
}

void CallSite::fault(Check check, const std::string& message, std::string hint,
                     std::vector<Note> notes) const {
  processor->machine->options.severities.stop(
      check, diagnose(*this, message, std::move(hint), std::move(notes)));
}

void CallSite::report(Check check, const std::string& message, std::string hint,
                      std::vector<Note> notes) const {
  Machine& machine = *processor->machine;
  if (!machine.wantsFinding(check, *this))
    return;
  machine.noteFinding(check, *this);
  machine.addFinding(check, diagnose(*this, message, std::move(hint), std::move(notes)));
}

void Processor::fault(Check check, const std::string& message, std::string hint,
                      std::vector<Note> notes) const {
  CallSite(*this).fault(check, message, std::move(hint), std::move(notes));
}

void Processor::report(Check check, const std::string& message, std::string hint,
                       std::vector<Note> notes) const {
  CallSite(*this).report(check, message, std::move(hint), std::move(notes));
}

std::string Machine::describeTensor(const Buffer& tensor) const {
  const size_t index = std::ranges::find(tensors, &tensor) - tensors.begin();
  if (index < program.tensorUses.size() && !program.tensorUses[index].name.empty())
    return concat("'", program.tensorUses[index].name, "'");
  return index < tensors.size() ? concat("tensor ", index)
                                : "the tensor at " + hex(tensor.address());
}

std::string Machine::describePage(const Buffer& tensor, uint32_t page) const {
  return concat("page ", page, " of ", describeTensor(tensor));
}

std::string Machine::describeL1(uint32_t worker, uint32_t address, const Core& here) const {
  const std::string node =
      worker == here.worker ? "" : " on " + describeNode(chip.logical(worker), chipNumber);
  if (const CircularBuffer* buffer = coreOf(worker) ? coreOf(worker)->bufferAt(address) : nullptr)
    return concat("'", buffer->spec->name, "'", node);
  if (const Buffer* tensor = tensorAt(MemorySpace::L1, address)) {
    const uint32_t row = (address - tensor->address()) / tensor->pageStride();
    if (tensor->sharding())
      return concat("page ", row, " of the shard of ", describeTensor(*tensor), node);
    return describePage(*tensor, row * tensor->banks() + worker) +
           (here.chipNumber == chipNumber ? "" : node);
  }
  if (const uint32_t id = (address - layout.semaphoreAddress(0)) / abi::kSemaphoreStride;
      id < kSemaphoresPerCore)
    return concat("semaphore ", id, node);
  return concat("L1 at ", hex(address), node);
}

} // namespace tw::tensix
