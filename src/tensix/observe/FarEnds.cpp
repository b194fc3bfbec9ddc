// Reads the kernel's arguments and the mailboxes as device/ttl/layout.h lays them out.

#include "tensix/observe/FarEnds.h"

#include "device/ttl/layout.h"
#include "tensix/run/Routers.h"

#include <cstring>

namespace tw::tensix {
namespace {

using Place = MeshNetSpec::Place;

constexpr uint32_t kWordBytes = sizeof(uint32_t);
constexpr uint32_t kMailboxBytes = kWordBytes * ttlang::kSignalWords;

/// 0 for an argument that the kernel does not have.
uint32_t meshArgument(const Kernel& kernel, uint32_t node, uint32_t index) {
  if (const auto first = kernel.defines.find("TTL_MESH_ARGUMENT"); first != kernel.defines.end())
    index += std::stoul(first->second);
  return node < kernel.runtimeArgs.size() && index < kernel.runtimeArgs[node].size()
             ? kernel.runtimeArgs[node][index]
             : 0;
}

uint32_t placeInMesh(const Program& program) {
  return meshArgument(program.kernels.front(), 0, ttlang::kChip);
}

const Core* coreAt(const Routers& routers, const Place& place) {
  for (const Machine* machine : routers.machines)
    if (!machine->program.kernels.empty() && placeInMesh(machine->program) == place[0])
      return &machine->cores()[place[2] * machine->program.grid.x + place[1]];
  return nullptr;
}

/// Whether one of the mailboxes holds a post that names the semaphore which `waiter` waits for.
bool holdsPostOf(const Core& source, uint32_t mailboxes, const Processor& waiter) {
  for (uint32_t turn = 0; turn < waiter.machine->program.mesh.depth; ++turn) {
    uint32_t post = 0;
    std::memcpy(&post, source.l1 + mailboxes + turn * kMailboxBytes, sizeof(post));
    const uint32_t semaphore = (post >> ttlang::kPostSemaphoreShift) - kSemaphoresPerCore;
    const uint32_t word = ttlang::kStagingWords + ttlang::kSignalWords * semaphore;
    if (post != 0 &&
        waiter.waiting.address == waiter.machine->layout.scratchAddress() + kWordBytes * word)
      return true;
  }
  return false;
}

} // namespace

std::vector<const Processor*> farEndsOf(const Processor& waiter) {
  const Machine& machine = *waiter.machine;
  const MeshSpec& mesh = machine.program.mesh;
  std::vector<const Processor*> found;
  if (waiter.waiting.kind != Wait::Kind::Semaphore || !machine.routers)
    return found;
  const Place own = {placeInMesh(machine.program), waiter.core->logical.x, waiter.core->logical.y};
  for (const MeshNetSpec& net : mesh.nets) {
    std::array nextEnds = {net.firstSend, net.firstReceive};
    for (const auto& [source, destination] : net.pipes) {
      const bool sends = source == own;
      if (!sends && destination != own)
        continue;
      const uint32_t first = ttlang::kFirstEnd + ttlang::kEndArguments * nextEnds[!sends]++;
      const uint32_t mailboxes =
          meshArgument(*waiter.kernel, waiter.core->node, first + ttlang::kMailbox);
      const Core* far = coreAt(*machine.routers, sends ? destination : source);
      if (mailboxes == 0 || !far ||
          !(sends ? waiter.waiting.address - mailboxes < mesh.depth * kMailboxBytes
                  : holdsPostOf(*far, mailboxes, waiter)))
        continue;
      for (const Processor& other : far->processors)
        if (other.kernel &&
            std::ranges::count(sends ? net.receivers : net.senders, other.kernel->role) != 0)
          found.push_back(&other);
    }
  }
  return found;
}

} // namespace tw::tensix
