#include "tensix/run/Machine.h"

#include "tensix/data/numerics/exact/ExactValues.h"
#include "tensix/run/Assignment.h"
#include "tensix/run/Routers.h"
#include "tensix/run/Warnings.h"

#include <algorithm>
#include <cstring>

namespace tw::tensix {
namespace {

/// What a fiber's stack keeps free for the simulator's own calls.
constexpr size_t kHostCallStack = size_t{128} * 1024;

std::vector<const Buffer*> constantsAmong(std::span<Buffer* const> tensors,
                                          std::span<const TensorUse> uses) {
  std::vector<const Buffer*> constants(tensors.begin(), tensors.end());
  for (size_t i = 0; i < tensors.size(); ++i)
    if (i >= uses.size() || uses[i].mayBeWritten)
      std::erase(constants, tensors[i]);
  return constants;
}

Arithmetic arithmeticOf(Numerics numerics, const Chip& chip) {
  if (numerics == Numerics::Chip)
    return chip.cancellationFault ? Arithmetic::Wormhole : Arithmetic::Blackhole;
  return numerics == Numerics::Fast ? Arithmetic::Fast : Arithmetic::Exact;
}

const Program* fitting(const Program& program, const Chip& chip) {
  const Grid grid = program.grid;
  if (grid.x == 0 || grid.y == 0 || grid.x > chip.workers.x || grid.y > chip.workers.y)
    throw Error(
        {.kind = ErrorKind::Value,
         .location = program.location,
         .message = concat("a grid of ", grid.x, " x ", grid.y, " does not fit the ",
                           chip.workers.x, " x ", chip.workers.y, " nodes of ", chip.name)});
  return &program;
}

} // namespace

Machine::Machine(Device& device, Workspace& workspace, const Program& program,
                 const Program& builtAs, std::span<Buffer* const> tensors,
                 const LaunchOptions& options, std::span<const HostCall> calls, Routers* routers)
    : chip(device.chip()), program(*fitting(program, chip)), tensors(tensors), options(options),
      layout(chip, program, tensors, device.l1TensorsBegin()), executor(workspace.executor),
      routers(routers), chipNumber(device.number), noc(chip), device(device), workspace(workspace),
      constants(constantsAmong(tensors, program.tensorUses)), coreOfWorker(chip.workers.size()),
      nodes(program.grid.size()) {
  mapNoc();
  for (uint32_t node = 0; node < nodes.size(); ++node)
    setUp(nodes[node], node);
  startKernels(builtAs, calls);
  if (options.numerics == Numerics::Exact)
    keepExactValues();
}

Machine::~Machine() = default;

ExactValues& Machine::keepExactValues() {
  exact = std::make_unique<ExactValues>(
      ExactValues::Memories{.cores = chip.workers.size(),
                            .l1 = l1(0),
                            .l1Bytes = chip.l1Bytes,
                            .tensorsBegin = layout.tensorsBegin,
                            .registers = workspace.registerMemory.data(),
                            .registerBytes = sizeof(Registers)});
  return *exact;
}

void Machine::refuse(std::string message, std::string hint) const {
  throw Error({.kind = ErrorKind::Value,
               .location = program.location,
               .message = std::move(message),
               .hint = std::move(hint)});
}

void Machine::setUp(Core& core, uint32_t node) {
  core.node = node;
  core.id = nodeId(routers ? routers->chip : 0, node);
  core.chipNumber = chipNumber;
  core.worker = node / program.grid.x * chip.workers.x + node % program.grid.x;
  core.logical = chip.logical(core.worker);
  core.router = chip.physical(core.logical);
  core.l1 = device.l1(core.worker);
  core.log = &executor.logOf(core.worker);
  coreOfWorker[core.worker] = &core;

  for (size_t i = 0; i < program.buffers.size(); ++i) {
    const CircularBufferSpec& spec = program.buffers[i];
    if (!spec.nodes.contains(core.logical.x, core.logical.y))
      continue;
    core.buffers.resize(std::max<size_t>(core.buffers.size(), spec.index + 1));
    if (core.buffers[spec.index].spec)
      refuse(concat(core.describe(), " has two circular buffers with index ", spec.index));
    core.buffers[spec.index] = {.spec = &spec,
                                .number = static_cast<uint32_t>(i),
                                .address = layout.places[i].first,
                                .pageBytes = spec.pageBytes(),
                                .pages = spec.pages(),
                                .limit = layout.places[i].second,
                                .handovers = std::vector<Handover>(spec.pages()),
                                .handoverOf =
                                    std::vector<uint32_t>(spec.pages(), spec.pages() - 1)};
  }
  for (const SemaphoreSpec& semaphore : program.semaphores)
    if (semaphore.nodes.contains(core.logical.x, core.logical.y))
      std::memcpy(core.l1 + layout.semaphoreAddress(semaphore.id), &semaphore.initial,
                  sizeof(uint32_t));
  std::byte* scratch = core.l1 + layout.scratchAddress();
  std::ranges::copy(std::as_bytes(std::span(program.scratchTables)),
                    std::fill_n(scratch, layout.signalBytes, std::byte{0}));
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

void Machine::startKernels(const Program& builtAs, std::span<const HostCall> calls) {
  const std::vector<Assignment> assignments = assignProcessors(program);
  std::vector<KernelRequest> requests;
  requests.reserve(assignments.size());
  for (const Assignment& assignment : assignProcessors(builtAs)) {
    requests.push_back(requestFor(assignment, builtAs, chip, tensors));
    requests.back().input.keepsVariables = options.keepsVariables;
    if (routers && assignment.kernel->role != KernelRole::Compute)
      routers->layout.describe(requests.back().input.defines);
    if (!options.printCores.empty())
      requests.back().input.defines["DEBUG_PRINT_ENABLED"] = "1";
  }
  images = loadKernels(requests, calls);
  for (size_t i = 0; i < images.size(); ++i)
    for (const Diagnostic& refusal : images[i]->cardRefusals)
      addFinding(Check::Card, throughOrigins(refusal, *requests[i].kernel));

  for (const Kernel& kernel : program.kernels) {
    std::vector<uint32_t>& words = commonArguments.emplace_back();
    for (const uint32_t index : kernel.tensors)
      words.push_back(tensors[index]->address());
    if (program.scratchBytes != 0)
      words.push_back(layout.scratchAddress());
    words.insert(words.end(), kernel.commonRuntimeArgs.begin(), kernel.commonRuntimeArgs.end());
  }

  for (Core& core : nodes) {
    for (size_t i = 0; i < assignments.size(); ++i) {
      const Kernel& kernel = *assignments[i].kernel;
      if (!kernel.nodes.contains(core.logical.x, core.logical.y))
        continue;
      Processor& processor = core.processor(assignments[i].processor);
      if (processor.kernel)
        refuse(concat("kernels '", processor.kernel->name, "' and '", kernel.name,
                      "' need the same processor of ", core.describe()));
      processor.core = &core;
      processor.kind = assignments[i].processor;
      spawn(processor, kernel, *images[i]);
    }
  }
}

void Machine::spawn(Processor& processor, const Kernel& kernel, const KernelImage& image) {
  processor.machine = this;
  processor.scheduler = &scheduler;
  processor.timing = &chip.timing;
  processor.kernel = &kernel;
  processor.image = &image;
  processor.number = processor.core->node * kProcessorsPerCore + processor.lane();
  processor.variableValues.resize(image.variables.size());
  processor.variables = processor.variableValues.data();
  processor.vectorClock.own[processor.lane()] = 1;

  Core& core = *processor.core;
  if (core.node < kernel.runtimeArgs.size())
    processor.arguments[0] = kernel.runtimeArgs[core.node];
  processor.arguments[1] = commonArguments[&kernel - program.kernels.data()];
  if (kernel.role == KernelRole::Compute) {
    ComputeUnit& unit = core.compute;
    unit.config = program.configOf(kernel);
    unit.arithmetic = arithmeticOf(options.numerics, chip);
    unit.capacity = unit.config.dstCapacity();
    unit.sectionCount = unit.config.fullSync ? 1 : 2;
    unit.registers = reinterpret_cast<Registers*>(workspace.registerMemory.data()) + core.worker;
    std::ranges::fill(unit.registers->vectors, std::byte{0}); // Another chip may have had them.
  }
  for (uint32_t i = 0; i < processor.ports.size(); ++i) {
    processor.ports[i].owner = &processor;
    processor.ports[i].noc = i;
  }

  std::byte* stack = workspace.stacks.stack(stacksInUse);
  processor.hostStackLimit = stack + kHostCallStack;
  processor.local = workspace.localMemory.data() + stacksInUse++ * guest::kLocalBytes;
  std::ranges::copy(image.statics, processor.local);
  processor.stackPointer = guest::kLocalBase + guest::kLocalBytes;
  processor.stackLimit = guest::kLocalBase + image.statics.size();
  processor.deadline = kQuantum;

  scheduler.spawn(processor.task, stack, [&processor] {
    processor.image->entry(&processor);
    processor.machine->noteEffect();
    processor.notify(event::KernelEnded{});
  });
}

Buffer* Machine::tensorAt(MemorySpace space, uint32_t address) const {
  const auto holds = [&](const Buffer* buffer) {
    return address - buffer->address() < buffer->bankBytes() && buffer->space() == space;
  };
  if (const auto found = std::ranges::find_if(tensors, holds); found != tensors.end())
    return *found;
  Buffer* unlisted = device.tensorAt(space, address);
  if (unlisted && reachesUnlisted)
    reachesUnlisted(*unlisted);
  return unlisted;
}

void Machine::addFinding(Check check, Diagnostic finding) {
  if (const std::optional<Diagnostic> warning = options.severities.judge(check, std::move(finding)))
    addIfNew(warningsSoFar, *warning);
}

std::string Machine::describeProgress() const {
  Cycles reached = 0;
  uint32_t kernels = 0;
  uint32_t ended = 0;
  for (const Core& core : nodes) {
    for (const Processor& processor : core.processors) {
      reached = std::max<Cycles>(reached, processor.clock);
      kernels += processor.kernel != nullptr;
      ended += processor.kernel && processor.task.done();
    }
  }
  return concat(program.name, ": cycle ", reached, ", ", ended, " of ", kernels,
                " processors done");
}

void Machine::start(Observer& watching, uint32_t threads) {
  observer = &watching;
  for (Core& core : nodes)
    for (Processor& processor : core.processors)
      processor.observer = observer;
  executor.start(
      threads, {l1(0) + layout.buffersBegin, chip.l1Bytes, layout.buffersEnd - layout.buffersBegin},
      exact.get());
}

std::optional<Stop> Machine::takeStop() {
  if (stoppedAt)
    executor.join();
  return std::exchange(stoppedAt, std::nullopt);
}

Core& Machine::coreWithId(NodeId id) {
  return chipOf(id) == chipOf(nodes.front().id) ? nodes[nodeOf(id)] : routers->visitors.at(id).core;
}

} // namespace tw::tensix
