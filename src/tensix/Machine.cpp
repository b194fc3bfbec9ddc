#include "tensix/Machine.h"

#include "tensix/Deadlock.h"
#include "tensix/Launch.h"
#include "tensix/api/HostCalls.h"

#include <algorithm>
#include <cstring>
#include <sched.h>

namespace tw::tensix {
namespace {

/// What a fiber's stack keeps free for the simulator's own calls.
constexpr size_t kHostCallStack = size_t{128} * 1024;

/// One thread produces all the work, and cannot keep more than this many busy.
constexpr uint32_t kMostUsefulThreads = 16;

uint32_t defaultThreads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
    return kMostUsefulThreads; // More processors than the set can describe.
  return std::min<uint32_t>(CPU_COUNT(&allowed), kMostUsefulThreads);
}

} // namespace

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

std::string Processor::describe() const {
  return concat("kernel '", kernel->name, "' on node (", +core->logical.x, ", ", +core->logical.y,
                ")");
}

void Processor::fault(const std::string& message, std::string hint, std::vector<Note> notes) const {
  throw Error({.location = locate(site),
               .message = concat(message, ", in ", describe()),
               .notes = std::move(notes),
               .hint = std::move(hint)});
}

Machine::Machine(Device& device, const Program& program, std::span<Buffer* const> tensors,
                 const LaunchOptions& options)
    : chip(device.chip()), program(program), tensors(tensors), executor(*device.executor),
      noc(chip), device(device), options(options),
      tensorsBegin(device.l1Tensors.allocator.lowest()) {
  checkGrid();
  const std::vector<CircularBuffer> buffers = placeBuffers();
  mapNoc();

  cores = std::vector<Core>(program.grid.size());
  for (uint32_t node = 0; node < cores.size(); ++node) {
    Core& core = cores[node];
    core.node = node;
    core.worker = node / program.grid.x * chip.workers.x + node % program.grid.x;
    core.logical = chip.logical(core.worker);
    core.router = chip.physical(core.logical);
    core.l1 = device.l1(core.worker);
    core.buffers = buffers;
    clearSemaphores(core);
    core.compute.config = program.compute;
    core.compute.capacity = program.compute.dstCapacity();
    core.compute.sectionCount = program.compute.fullSync ? 1 : 2;
    core.compute.registers =
        reinterpret_cast<Registers*>(device.registerMemory.data()) + core.worker;
  }
  coreOfWorker.resize(chip.workers.size());
  for (Core& core : cores)
    coreOfWorker[core.worker] = &core;
  startKernels();
}

// Also after a fault: no command may outlive the tensors that it points into.
Machine::~Machine() { executor.finish(); }

void Machine::checkGrid() const {
  const Grid grid = program.grid;
  if (grid.x == 0 || grid.y == 0 || grid.x > chip.workers.x || grid.y > chip.workers.y)
    throw Error(
        {.kind = ErrorKind::Value,
         .location = program.location,
         .message = concat("a grid of ", grid.x, " x ", grid.y, " does not fit the ",
                           chip.workers.x, " x ", chip.workers.y, " nodes of ", chip.name)});
}

std::vector<CircularBuffer> Machine::placeBuffers() {
  if (program.semaphores.size() > kSemaphoresPerCore)
    throw Error(ErrorKind::Value,
                concat("a program can have at most ", kSemaphoresPerCore, " semaphores"));
  std::vector<CircularBuffer> buffers;
  uint64_t address = chip.l1Base;
  for (const CircularBufferSpec& spec : program.buffers) {
    if (spec.index >= chip.circularBuffers)
      throw Error(
          {.kind = ErrorKind::Value,
           .location = spec.location,
           .message = concat("'", spec.name, "' has index ", spec.index, ", but ", chip.name,
                             " has ", chip.circularBuffers, " circular buffers")});
    address += spec.backing ? 0 : alignUp(spec.bytes(), chip.dramReadAlignment);
  }
  address += program.scratchBytes;
  if (address > tensorsBegin) {
    Diagnostic error = {.kind = ErrorKind::Value,
                        .location = program.location,
                        .message = concat("the buffers of '", program.name, "' need ",
                                          address - chip.l1Base, " bytes of L1, but only ",
                                          tensorsBegin - chip.l1Base, " are free; L1 tensors take ",
                                          chip.l1Bytes - tensorsBegin, " on every node"),
                        .hint = "use smaller or fewer blocks, or move tensors to DRAM"};
    for (const CircularBufferSpec& spec : program.buffers)
      error.notes.push_back({spec.location, concat("'", spec.name, "': ", spec.bytes(), " bytes")});
    throw Error(std::move(error));
  }

  buffersEnd = chip.l1Base;
  for (const CircularBufferSpec& spec : program.buffers) {
    buffers.resize(std::max<size_t>(buffers.size(), spec.index + 1));
    buffers[spec.index] = {.spec = &spec,
                           .address = spec.backing ? placeOnTensor(spec) : buffersEnd,
                           .pageBytes = spec.pageBytes(),
                           .pages = spec.pages(),
                           .changedAt = std::vector<Cycles>(spec.pages())};
    buffersEnd += spec.backing ? 0 : alignUp(spec.bytes(), chip.dramReadAlignment);
  }
  return buffers;
}

uint32_t Machine::placeOnTensor(const CircularBufferSpec& spec) {
  const Buffer* tensor = tensors[spec.backing->tensor];
  if (!tensor->sharding() || spec.backing->offset + spec.bytes() > tensor->bankBytes())
    throw Error(
        {.kind = ErrorKind::Value,
         .location = spec.location,
         .message = concat("the ", spec.bytes(), " bytes of '", spec.name, "' at offset ",
                           spec.backing->offset, " do not lie within a shard of its tensor")});
  backingTensors.push_back(tensor);
  return tensor->address() + spec.backing->offset;
}

void Machine::clearSemaphores(const Core& core) const {
  for (uint32_t id = 0; id < program.semaphores.size(); ++id)
    std::memcpy(core.l1 + semaphoreAddress(id), &program.semaphores[id], sizeof(uint32_t));
  std::memset(core.l1 + scratchAddress(), 0, program.scratchBytes);
}

void Machine::mapNoc() {
  const auto add = [&](std::vector<uint64_t>& addresses, Target::Kind kind, Coord translated) {
    const uint64_t address = abi::nocAddress(translated.x, translated.y, 0);
    targets[address >> abi::kNocOffsetBits] = {kind, static_cast<uint8_t>(addresses.size())};
    addresses.push_back(address);
  };
  for (uint32_t worker = 0; worker < chip.workers.size(); ++worker)
    add(l1Addresses, Target::Kind::Worker, chip.translated(chip.logical(worker)));
  for (const DramBank& bank : chip.dramBanks)
    add(dramAddresses, Target::Kind::Dram, bank.translated);
}

void Machine::startKernels() {
  const std::vector<Assignment> assignments = assignProcessors(program);
  std::vector<KernelRequest> requests;
  requests.reserve(assignments.size());
  for (const Assignment& assignment : assignments)
    requests.push_back(requestFor(assignment, program, chip, tensors));
  images = loadKernels(requests);

  for (Core& core : cores) {
    for (size_t i = 0; i < assignments.size(); ++i) {
      Processor& processor = core.processor(assignments[i].processor);
      processor.core = &core;
      processor.kind = assignments[i].processor;
      start(processor, *assignments[i].kernel, *images[i]);
    }
  }
}

void Machine::start(Processor& processor, const Kernel& kernel, const KernelImage& image) {
  processor.machine = this;
  processor.scheduler = &scheduler;
  processor.timing = &chip.timing;
  processor.kernel = &kernel;
  processor.image = &image;
  for (uint32_t i = 0; i < processor.ports.size(); ++i) {
    processor.ports[i].owner = &processor;
    processor.ports[i].noc = i;
  }

  std::byte* stack = device.stacks->stack(stacksInUse);
  processor.hostStackLimit = stack + kHostCallStack;
  processor.local = device.localMemory.data() + stacksInUse++ * guest::kLocalBytes;
  std::ranges::copy(image.statics, processor.local);
  processor.stackPointer = guest::kLocalBase + guest::kLocalBytes;
  processor.stackLimit = guest::kLocalBase + image.statics.size();
  processor.deadline = api::kQuantum;

  scheduler.spawn(processor.task, stack, [&processor] {
    processor.image->entry(&processor);
    api::checkExit(processor);
  });
}

Buffer* Machine::tensorAt(MemorySpace space, uint32_t address) const {
  const auto holds = [&](const Buffer* buffer) {
    return address - buffer->address() < buffer->bankBytes() && buffer->space() == space;
  };
  if (const auto found = std::ranges::find_if(tensors, holds); found != tensors.end())
    return *found;
  const auto& all = device.memoryOf(space).buffers;
  const auto after = all.upper_bound(address);
  return after != all.begin() && holds(std::prev(after)->second) ? std::prev(after)->second
                                                                 : nullptr;
}

trace::Report Machine::run() {
  executor.start(options.threads != 0 ? options.threads : defaultThreads());
  scheduler.run(options.poll);
  checkForDeadlock(cores);

  report.name = program.name;
  report.chip = chip.name;
  report.clockGhz = chip.clockGhz;
  report.nodes = cores.size();
  for (const Core& core : cores)
    for (const Processor& processor : core.processors)
      report.cycles = std::max(report.cycles, processor.clock);
  for (const Kernel& kernel : program.kernels)
    report.sources[kernel.name] = kernel.source;
  return report;
}

} // namespace tw::tensix
