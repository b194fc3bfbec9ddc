#include "tensix/observe/Deadlock.h"

#include "tensix/observe/FarEnds.h"
#include "tensix/run/Routers.h"

#include <algorithm>
#include <cstring>

namespace tw::tensix {
namespace {

constexpr size_t kNodesExplained = 4;

using Cores = std::vector<const Core*>;

bool blocked(const Processor& processor) { return processor.kernel && !processor.task.done(); }

bool waitsForWord(const Processor& processor) {
  return blocked(processor) && processor.waiting.kind >= Wait::Kind::Semaphore;
}

/// Rather than for another of unpack, math and pack.
bool waitsForKernel(const Processor& processor) {
  return waitsForWord(processor) || (blocked(processor) && processor.waiting.buffer);
}

const Processor& processorOf(const Core& core, ProcessorKind kind) {
  return core.processors[static_cast<size_t>(kind)];
}

/// The one processor that could end this one's wait, or null if none is known.
const Processor* awaitedBy(const Processor& processor) {
  const Core& core = *processor.core;
  const Wait& wait = processor.waiting;
  switch (wait.kind) {
  case Wait::Kind::SourceFilled:
    return &processorOf(core, ProcessorKind::Unpack);
  case Wait::Kind::SourceFree:
  case Wait::Kind::DstCommitted:
    return &processorOf(core, ProcessorKind::Math);
  case Wait::Kind::DstFree:
    return &processorOf(core, ProcessorKind::Pack);
  case Wait::Kind::Semaphore:
  case Wait::Kind::Spin:
    return nullptr;
  case Wait::Kind::Reserve:
  case Wait::Kind::Front:
    break;
  }
  const bool needsPush = wait.kind == Wait::Kind::Front;
  if (const Processor* owner = (needsPush ? wait.buffer->producer : wait.buffer->consumer).owner)
    return owner;
  const std::string& name = needsPush ? wait.buffer->spec->producer : wait.buffer->spec->consumer;
  const ProcessorKind computeSide = needsPush ? ProcessorKind::Pack : ProcessorKind::Unpack;
  for (const ProcessorKind kind : {ProcessorKind::Reader, ProcessorKind::Writer, computeSide}) {
    const Processor& other = processorOf(core, kind);
    if (other.kernel && other.kernel->name == name)
      return &other;
  }
  return nullptr;
}

/// "1 of 2 blocks", or in tiles where the count is no whole number of blocks.
std::string occupancy(const CircularBuffer& buffer) {
  const uint32_t block = buffer.spec->pagesPerBlock;
  if (buffer.filled % block == 0)
    return concat(buffer.filled / block, " of ", counted(buffer.spec->blocks, "block"));
  return concat(buffer.filled, " of ", counted(buffer.pages, "tile"));
}

uint32_t heldValue(const Processor& processor) {
  uint32_t word = 0;
  std::memcpy(&word, processor.core->l1 + processor.waiting.address, sizeof(word));
  return word;
}

/// The wait in words, without the node.
std::string describeWait(const Processor& processor) {
  const Wait& wait = processor.waiting;
  if (wait.kind == Wait::Kind::Spin)
    return "spins in an endless loop: nothing that it reads will change";
  if (wait.kind == Wait::Kind::Semaphore) {
    const Core& core = *processor.core;
    const LineOrigin* origin = processor.originOf(processor.site);
    if (!origin && processor.callerSite != 0) // A long kernel makes its calls through functions.
      origin = processor.originOf(processor.callerSite);
    std::string text =
        origin && !origin->failure.empty()
            ? origin->failure
            : concat("waits for ", processor.machine->describeL1(core.worker, wait.address, core),
                     wait.atLeast ? " to reach {}" : " to equal {}");
    if (const size_t hole = text.find("{}"); hole != std::string::npos)
      text.replace(hole, 2, concat(wait.value, ", and it holds ", heldValue(processor)));
    return text;
  }
  if (!wait.buffer) {
    constexpr const char* kWhat[] = {"math to take the tiles that it unpacked",
                                     "unpack to provide tiles", "pack to release DST",
                                     "math to commit DST"};
    return concat("waits for ",
                  kWhat[static_cast<int>(wait.kind) - static_cast<int>(Wait::Kind::SourceFree)]);
  }
  const bool needsPush = wait.kind == Wait::Kind::Front;
  std::string text = concat(needsPush ? "waits for data in '" : "waits for room in '",
                            wait.buffer->spec->name, "', which holds ", occupancy(*wait.buffer));
  const char* action = needsPush ? "push" : "pop";
  const Processor* other = awaitedBy(processor);
  if (!other)
    return concat(text, "; no kernel will ", action);
  return concat(text, "; it needs '", other->kernel->name, "' to ", action,
                other->task.done() ? ", which has ended" : "");
}

/// The blocked processors of a core, each followed by the one that it waits for. Where buffers are
/// involved, the waits between unpack, math and pack only follow from those, and are left out.
std::vector<const Processor*> waitOrder(const Core& core) {
  std::vector<const Processor*> order;
  for (const Processor& start : core.processors) {
    const Processor* next = &start;
    for (; next && blocked(*next) && std::ranges::count(order, next) == 0; next = awaitedBy(*next))
      order.push_back(next);
  }
  if (std::ranges::any_of(core.processors, waitsForKernel))
    std::erase_if(order, [](const Processor* member) { return !waitsForKernel(*member); });
  return order;
}

/// Nodes that are stuck in the same way.
struct Pattern {
  std::string signature;
  std::vector<const Processor*> members; ///< On the first such node.
  Cores others;
};

std::vector<Pattern> findPatterns(const Cores& cores) {
  std::vector<Pattern> patterns;
  for (const Core* core : cores) {
    Pattern pattern = {.members = waitOrder(*core)};
    if (pattern.members.empty())
      continue;
    for (const Processor* member : pattern.members)
      pattern.signature += concat(member->kernel->name, member->site, describeWait(*member));
    const auto known = std::ranges::find(patterns, pattern.signature, &Pattern::signature);
    if (known == patterns.end())
      patterns.push_back(std::move(pattern));
    else
      known->others.push_back(core);
  }
  // Many nodes that wait alike usually wait for the few that differ.
  std::ranges::sort(patterns, {}, [](const Pattern& each) {
    return std::pair(each.others.size(), each.members.front()->core->id);
  });
  return patterns;
}

std::string hintFor(const Cores& cores) {
  for (const Core* core : cores) {
    for (const Processor& processor : core->processors) {
      if (!waitsForWord(processor))
        continue;
      const Wait& wait = processor.waiting;
      if (wait.kind == Wait::Kind::Semaphore && !wait.atLeast && heldValue(processor) > wait.value)
        return "a wait for equality can miss its value: wait for at least the value instead "
               "(noc_semaphore_wait_min, wait_ge)";
      if (const Program& program = processor.machine->program;
          program.pipes.empty() && program.mesh.nets.empty())
        return wait.kind == Wait::Kind::Spin ? "" : "no kernel is left that could signal it";
      return "a pipe stores nothing, so each send needs a receive on every destination: give all "
             "its nodes the same number of transfers, and post before sending, or send and "
             "receive in different kernels";
    }
  }
  return "each buffer needs as many pushes as waits, and a block_count large enough for the "
         "blocks that are pushed before the first is popped";
}

void add(std::vector<Note>& notes, CallSite call, const std::string& what) {
  const Processor& processor = *call.processor;
  std::vector<Note> more = processor.notesAt(call.site, concat(processor.describe(), ' ', what));
  // Unpack and pack may wait at one line for one thing.
  if (notes.empty() || notes.back().message != more.front().message ||
      notes.back().location != more.front().location)
    std::ranges::move(more, std::back_inserter(notes));
}

/// Nodes of the same chip are only counted. Other chips are named.
std::string describeOthers(const Pattern& pattern) {
  const uint32_t chip = chipOf(pattern.members.front()->core->id);
  std::vector<std::string> named;
  uint32_t latest = chip;
  for (const Core* core : pattern.others)
    if (std::exchange(latest, chipOf(core->id)) != latest && named.size() < kNodesExplained)
      named.push_back(core->describe());
  if (const size_t rest = pattern.others.size() - named.size())
    named.push_back(counted(rest, "other node"));
  return joined(named, ", and on ");
}

/// The far side of a wait for another chip.
void addLatestPacket(std::vector<Note>& notes, const Processor& waiter) {
  const auto word = waiter.core->words.find(waiter.waiting.address);
  if (waiter.waiting.kind != Wait::Kind::Semaphore || word == waiter.core->words.end())
    return;
  const CallSite packet = word->second.latestPacket;
  if (!packet.processor)
    return;
  const NodeId id = packet.processor->core->id;
  const Processor& sender = waiter.machine->routers->machines[chipOf(id)]
                                ->cores()[nodeOf(id)]
                                .processors[packet.processor->lane()];
  add(notes, packet, concat("signalled it last here", sender.task.done() ? ", and has ended" : ""));
}

/// Returns whether the processor waits at a pipe between chips.
bool addFarEnds(std::vector<Note>& notes, const Processor& waiter) {
  const std::vector<const Processor*> others = farEndsOf(waiter);
  for (const Processor* other : others) {
    if (blocked(*other))
      add(notes, CallSite(*other), "is at the pipe's other end, and " + describeWait(*other));
    else
      notes.push_back(
          {.message = other->describe() + " is at the pipe's other end, and has ended"});
  }
  return !others.empty();
}

/// A signal that nobody waits for has often gone to the wrong chip, node or word.
void addStrayPackets(std::vector<Note>& notes, const Cores& cores) {
  size_t shown = 0;
  for (const Core* core : cores) {
    const SyncWord* stray = nullptr;
    for (const auto& [address, word] : core->words) {
      const auto awaits = [&](const Processor& each) {
        return waitsForWord(each) && each.waiting.address == address;
      };
      if (word.latestPacket.processor && word.hasNews() &&
          std::ranges::none_of(core->processors, awaits) && (!stray || address < stray->address))
        stray = &word;
    }
    if (!stray || shown++ >= kNodesExplained)
      continue;
    const Processor& visitor = *stray->latestPacket.processor;
    add(notes, stray->latestPacket,
        concat("signals ", visitor.machine->describeL1(core->worker, stray->address, *visitor.core),
               " here, and nothing there has waited for that"));
  }
}

/// Who waits for whom, unless every processor has ended.
std::optional<Diagnostic> findDeadlock(const Cores& cores) {
  const std::vector<Pattern> patterns = findPatterns(cores);
  if (patterns.empty())
    return std::nullopt;

  std::vector<Note> notes;
  uint32_t unexplained = 0;
  for (size_t i = 0; i < patterns.size(); ++i) {
    const Pattern& pattern = patterns[i];
    if (i >= kNodesExplained) {
      unexplained += 1 + pattern.others.size();
      continue;
    }
    for (const Processor* member : pattern.members) {
      add(notes, CallSite(*member), describeWait(*member));
      if (!addFarEnds(notes, *member))
        addLatestPacket(notes, *member);
    }
    if (!pattern.others.empty())
      notes.push_back({.message = "the same holds on " + describeOthers(pattern)});
  }
  if (unexplained != 0)
    notes.push_back({.message = concat("not shown: ", counted(unexplained, "more stuck node"))});
  if (patterns.front().members.front()->machine->program.mesh.nets.empty())
    addStrayPackets(notes, cores); // The far ends of pipes have said more.

  return Diagnostic{.location = notes.front().location,
                    .message = "deadlock: " + notes.front().message,
                    .notes = {notes.begin() + 1, notes.end()},
                    .hint = hintFor(cores)};
}

} // namespace

void DeadlockCheck::on(const event::LaunchSettled&) const {
  if (machine.routers && machine.routers->chip != 0) // The first chip looks at them all.
    return;
  Cores cores;
  for (const Machine* each :
       machine.routers ? machine.routers->machines : std::vector<const Machine*>{&machine})
    for (const Core& core : each->cores())
      cores.push_back(&core);
  if (std::optional<Diagnostic> deadlock = findDeadlock(cores))
    machine.options.severities.stop(Check::Deadlock, std::move(*deadlock));
}

} // namespace tw::tensix
