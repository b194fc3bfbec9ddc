#include "tensix/observe/Recorder.h"

#include "support/Text.h"

namespace tw::tensix {
namespace {

struct ProcessorText {
  const char* name;
  const char* role;
  const char* advice; ///< For when it is the bottleneck.
};

constexpr const char* kMoverAdvice =
    "Share the copies between the two data-movement kernels, which run side by side.";

/// In the order of `ProcessorKind`.
constexpr std::array<ProcessorText, kProcessorsPerCore> kProcessors = {{
    {"NCRISC", "reader", kMoverAdvice},
    {"BRISC", "writer", kMoverAdvice},
    {"TRISC_0", "unpacker",
     "Unpack fewer bytes: use a narrower format, larger blocks in a matmul, and one fused "
     "expression instead of several stores."},
    {"TRISC_1", "math engine",
     "Give it less to do: lower math_fidelity where precision allows, avoid float32 operands, and "
     "use larger blocks, so that each init serves more tiles."},
    {"TRISC_2", "packer",
     "Pack fewer bytes: use a narrower format, and keep intermediate results and sums in DST "
     "instead of storing them."},
}};

/// The order in which data passes through a core.
constexpr ProcessorKind kTrackOrder[] = {ProcessorKind::Reader, ProcessorKind::Unpack,
                                         ProcessorKind::Math, ProcessorKind::Pack,
                                         ProcessorKind::Writer};

trace::Place placeOf(Coord coord) { return {coord.x, coord.y}; }

bool hasKernel(const Core& core) {
  return std::ranges::any_of(core.processors, &Processor::kernel);
}

trace::Route routeOf(const event::Transferred& transfer) {
  const bool reads = transfer.kind == TransferKind::Read;
  if (transfer.remote.dramBank != Endpoint::kNotDram)
    return reads ? trace::Route::DramRead : trace::Route::DramWrite;
  if (transfer.toRouter)
    return trace::Route::Fabric;
  if (transfer.signal || transfer.kind == TransferKind::Atomic)
    return trace::Route::Signal;
  if (transfer.multicast)
    return trace::Route::Multicast;
  return reads ? trace::Route::L1Read : trace::Route::L1Write;
}

[[maybe_unused]] uint32_t bufferAt(const Core& core, uint32_t address) {
  const CircularBuffer* buffer = core.bufferAt(address);
  return buffer ? buffer->number : trace::kNone;
}

uint8_t workerAt(const Chip& chip, Coord router) {
  const auto column = std::ranges::find(chip.workerColumns, router.x) - chip.workerColumns.begin();
  const auto row = std::ranges::find(chip.workerRows, router.y) - chip.workerRows.begin();
  return row * chip.workers.x + column;
}

} // namespace

void Recorder::on(const event::LaunchBegins&) {
  describeProgram();
  if constexpr (trace::kEnabled)
    addTracks();
}

void Recorder::describeProgram() {
  const Program& program = machine.program;
  const Chip& chip = machine.chip;
  report.name = program.name;
  report.location = program.location;
  report.chip = chip.name;
  report.device = machine.chipNumber;
  report.clockGhz = chip.clockGhz;
  report.l1Bytes = machine.layout.buffersEnd - machine.layout.buffersBegin + program.scratchBytes;
  report.floorplan.size = placeOf(chip.nocSize);
  for (uint32_t worker = 0; worker < chip.workers.size(); ++worker)
    report.floorplan.workers.push_back(placeOf(chip.physical(chip.logical(worker))));
  for (const DramBank& bank : chip.dramBanks)
    report.banks.push_back(
        {{placeOf(bank.physical[0]), placeOf(bank.physical[1])}, chip.timing.dramBytesPerCycle});
  for (const Core& core : machine.cores())
    if (hasKernel(core))
      report.nodes.push_back({placeOf(core.logical), placeOf(core.router),
                              core.logical.x * program.grid.y + core.logical.y});
  for (const Kernel& kernel : program.kernels)
    report.kernels.push_back({kernel.name, kernel.path, kernel.source, !kernel.origins.empty()});
  for (size_t i = 0; i < machine.tensors.size(); ++i) {
    const bool named = i < program.tensorUses.size() && !program.tensorUses[i].name.empty();
    report.tensors.push_back({named ? program.tensorUses[i].name : concat("tensor ", i),
                              machine.tensors[i]->pageStride()});
  }
  const auto describeBuffer = [&](const CircularBufferSpec& spec) {
    const auto nodes = std::ranges::count_if(report.nodes, [&](const trace::Node& node) {
      return spec.nodes.contains(node.logical.x, node.logical.y);
    });
    report.buffers.push_back({spec.index, spec.name, spec.location, spec.pages(),
                              spec.pagesPerBlock, spec.pageBytes(), static_cast<uint32_t>(nodes)});
  };
  std::ranges::for_each(program.buffers, describeBuffer);
  std::ranges::for_each(program.laterBuffers, describeBuffer);
}

void Recorder::addTracks() {
  report.hasTimelines = machine.options.keepEvents;
  cursors.resize(machine.processorCount());
  targets.resize(machine.chip.workers.size());

  std::map<std::pair<const Kernel*, ProcessorKind>, uint32_t> threads;
  for (const Core& core : machine.cores()) {
    for (const Processor& processor : core.processors) {
      if (!processor.kernel || threads.contains({processor.kernel, processor.kind}))
        continue;
      const ProcessorText& text = kProcessors[static_cast<size_t>(processor.kind)];
      threads[{processor.kernel, processor.kind}] = collector.addThread(
          {.processor = text.name,
           .role = text.role,
           .kernel = static_cast<uint32_t>(processor.kernel - machine.program.kernels.data()),
           .movesData = processor.kernel->role != KernelRole::Compute,
           .advice = text.advice},
          processor.image->sites.size());
    }
  }
  uint32_t node = 0;
  for (const Core& core : machine.cores()) {
    for (const ProcessorKind kind : kTrackOrder)
      if (const Processor& processor = core.processors[static_cast<size_t>(kind)]; processor.kernel)
        cursors[processor.number] =
            collector.addTrack(node, threads.at({processor.kernel, kind}), processor.clock);
    node += hasKernel(core);
  }
}

void Recorder::describeSite(const Processor& processor, uint32_t site) {
  const std::vector<SourceLocation>& places = processor.image->sites[site];
  const auto own = std::ranges::find_if(places, [&](const SourceLocation& place) {
    return place.file == processor.kernel->path &&
           (processor.kernel->origins.empty() || processor.kernel->origins.contains(place.line));
  });
  const trace::Cursor& cursor = cursors[processor.number];
  collector.describe(cursor, cursor.sites[site], processor.locate(site),
                     own == places.end() ? 0 : own->line);
}

void Recorder::on(const Processor& issuer, const event::Transferred& transfer) {
  trace::Transfer event = {.issued = transfer.issued,
                           .arrived = transfer.arrived,
                           .bytes = transfer.bytes,
                           .route = routeOf(transfer)};
  trace::Flow& flow = report.traffic[event.route];
  ++flow.transfers;
  flow.bytes += transfer.bytes;
  if constexpr (!trace::kEnabled)
    return;

  uint8_t single = 0;
  std::span<const uint8_t> workers = transfer.workers;
  if (transfer.remote.dramBank != Endpoint::kNotDram) {
    report.banks[transfer.remote.dramBank].bytes += transfer.bytes;
  } else if (event.route == trace::Route::L1Read || event.route == trace::Route::L1Write) {
    single = workerAt(machine.chip, transfer.remote.router);
    workers = {&single, 1};
    targets[single] = true;
  }
  const trace::Cursor& cursor = cursors[issuer.number];
  if (cursor.timeline) {
    const trace::SiteTally& site = siteOf(issuer, transfer.site);
    event.line = site.line;
    if (const auto found = std::ranges::find(machine.tensors, transfer.tensor);
        found != machine.tensors.end())
      event.tensor = found - machine.tensors.begin();
    if (!workers.empty()) {
      event.buffer = site.target;
      event.first = {UINT8_MAX, UINT8_MAX};
    }
    for (const uint8_t worker : workers) {
      const Coord node = machine.chip.logical(worker);
      event.first = {std::min(event.first[0], node.x), std::min(event.first[1], node.y)};
      event.last = {std::max(event.last[0], node.x), std::max(event.last[1], node.y)};
      event.reachesSender |= worker == issuer.core->worker;
    }
  }
  collector.transferred(cursor, transfer.noc, event);
}

void Recorder::on(const event::LaunchEnded& event) {
  if (!event.succeeded)
    return;
  for (const Core& core : machine.cores())
    for (const Processor& processor : core.processors)
      report.cycles = std::max(report.cycles, processor.clock);
  if constexpr (!trace::kEnabled)
    return;

  const trace::Place size = report.floorplan.size;
  for (const Noc::LinkLoad& link : machine.noc.linkLoads()) {
    trace::Place to = placeOf(link.from);
    uint32_t& along = link.alongY ? to.y : to.x;
    const uint32_t ring = link.alongY ? size.y : size.x;
    along = (along + (link.noc == 0 ? 1 : ring - 1)) % ring;
    report.links.push_back({link.noc, placeOf(link.from), to, link.busy});
  }
  for (uint32_t worker = 0; worker < targets.size(); ++worker)
    if (targets[worker])
      report.l1Targets.push_back(placeOf(machine.chip.logical(worker)));
  collector.finish();
}

#if TW_PERF_TRACE

void Recorder::on(const Processor& self, const event::Stalls& event) {
  using trace::State;
  static constexpr State kStates[] = {State::Room,   State::Data,    State::Read,
                                      State::Write,  State::Network, State::Signal,
                                      State::Engine, State::Engine,  State::Engine};
  const auto cause = static_cast<uint32_t>(event.cause);
  const State state = kStates[cause];
  uint32_t subject = 0;
  if (state == State::Engine) {
    const uint32_t lane =
        static_cast<uint32_t>(ProcessorKind::Unpack) + cause - static_cast<uint32_t>(Stall::Unpack);
    subject = cursors[self.number - self.lane() + lane].thread;
  } else if (state == State::Room || state == State::Data) {
    subject = event.buffer->number;
  }
  trace::Collector::stalled(cursors[self.number], latestSite(self), self.clock, event.until, state,
                            subject);
}

void Recorder::on(const Processor& self, const event::CalledBuffer& event) {
  using enum trace::Action;
  static constexpr trace::Action kActions[] = {Reserve, Push, Wait, Pop};
  collector.stepped(cursors[self.number], latestSite(self),
                    kActions[static_cast<size_t>(event.call)],
                    self.core->buffers[event.index].number, event.pages, event.begin);
}

/// What is dropped counts as popped, so that the buffer's level is right from here on.
void Recorder::on(const Processor& self, const event::EmptiesBuffer& event) {
  trace::Cursor& cursor = cursors[self.number];
  if (event.buffer.filled > 0)
    collector.stepped(cursor, latestSite(self), trace::Action::Pop, event.buffer.number,
                      event.buffer.filled, cursor.mark);
}

void Recorder::on(const Processor& self, const event::CalledTransfer& event) {
  using enum trace::Action;
  if (const uint32_t buffer = bufferAt(*self.core, event.local); buffer != trace::kNone)
    collector.issued(cursors[self.number], latestSite(self),
                     event.kind == TransferKind::Read ? Read : Write, buffer);
}

void Recorder::on(const Processor& self, const event::CalledBarrier& event) {
  using enum trace::Action;
  collector.passedBarrier(cursors[self.number], latestSite(self),
                          event.kind == TransferKind::Read ? ReadBarrier : WriteBarrier,
                          event.begin);
}

void Recorder::on(const Processor& self, const event::CalledZone& event) {
  using enum event::CalledZone::Call;
  trace::Cursor& cursor = cursors[self.number];
  if (event.call == End) {
    collector.leaveZone(cursor);
    return;
  }
  const uint32_t zone = collector.zoneNamed(cursor, latestSite(self), event.name);
  event.call == Begin ? collector.enterZone(cursor, zone)
                      : collector.mark(cursor, zone, event.value);
}

void Recorder::on(const Processor& self, const event::AimsAt& event) {
  if (!cursors[self.number].timeline)
    return;
  const Machine::Target target = machine.targetAt(event.destination);
  const Core* core =
      target.kind == Machine::Target::Kind::Worker ? machine.coreOf(target.index) : nullptr;
  latestSite(self).target =
      core ? bufferAt(*core, static_cast<uint32_t>(event.destination)) : trace::kNone;
}

void Recorder::on(const Processor& self, const event::KernelEnded&) {
  trace::Collector::returned(cursors[self.number], siteOf(self, self.site), self.clock);
  collector.ended(cursors[self.number]);
}

#endif

} // namespace tw::tensix
