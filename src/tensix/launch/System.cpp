#include "tensix/launch/System.h"

#include "support/host/Cpu.h"
#include "support/host/Pages.h"
#include "tensix/engine/Rounds.h"
#include "tensix/launch/Observers.h"
#include "tensix/launch/Workspaces.h"
#include "tensix/run/Warnings.h"
#include "tensix/run/api/HostCalls.h"
#include "tensix/run/packets/Ethernet.h"
#include "tilewright/fabric_abi.h"

namespace tw::tensix {
namespace {

/// One thread produces all of a chip's data work, and cannot keep more than this many busy.
constexpr uint32_t kMostThreadsForAChip = 16;
constexpr uint32_t kWindowsPerPoll = 256;

const Program& programOf(const ChipProgram& chip) {
  static const Program idle;
  return chip.program ? *chip.program : idle;
}

std::vector<std::unique_lock<DeviceMutex>> holdAll(const Topology& topology,
                                                   std::span<const ChipProgram> chips) {
  if (chips.empty() || chips.size() != topology.chips() || chips.size() > Topology::kMostChips)
    throw Error(ErrorKind::Value,
                concat("a mesh of ", topology.rows, " x ", topology.columns,
                       " cannot run the programs of ", counted(chips.size(), "chip")));
  std::vector<Simulator*> devices;
  for (const ChipProgram& chip : chips)
    devices.push_back(chip.device);
  std::ranges::sort(devices); // Two launches take their devices in the same order.
  if (std::ranges::adjacent_find(devices) != devices.end())
    throw Error(ErrorKind::Value, "a device has two places in one mesh");
  std::vector<std::unique_lock<DeviceMutex>> locks;
  locks.reserve(devices.size());
  for (Simulator* device : devices)
    locks.push_back(device->hold());
  return locks;
}

} // namespace

struct System::Member {
  Member(const ChipProgram& chip, const LaunchOptions& options, std::unique_ptr<Routers> own)
      : routers(std::move(own)), workspace(borrowWorkspace(chip.device->chip())),
        machine(*chip.device, *workspace, programOf(chip),
                chip.builtAs ? *chip.builtAs : programOf(chip), chip.tensors, options,
                api::hostCalls(), routers.get()),
        observers(machine) {
    if (routers)
      ethernet.emplace(machine);
  }
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  /// Also after a fault: no command may outlive the tensors, flags and packets that it points to.
  ~Member() {
    machine.executor.finish();
    // What circular buffers hold means nothing after a launch, so chips that run in turn do not
    // keep it. Those that run together need all that memory at once anyway.
    if (machine.chipNumber && !routers)
      for (const Core& core : machine.cores())
        host::discardPages(core.l1 + machine.layout.buffersBegin,
                           core.l1 + machine.layout.buffersEnd);
  }

  /// On any thread.
  void advance(Cycles horizon, bool isLast) noexcept {
    try {
      isDue = !machine.scheduler.run(horizon);
      if (!isDue && isLast)
        machine.executor.finish();
    } catch (...) {
      failure = std::current_exception();
    }
  }

  std::unique_ptr<Routers> routers;
  std::shared_ptr<Workspace> workspace;
  Machine machine;
  LaunchObservers observers;
  std::optional<Ethernet> ethernet;
  bool isDue = true; ///< It has something to do before the horizon.
  std::exception_ptr failure;
};

System::System(const Topology& shape, std::span<const ChipProgram> programs,
               const LaunchOptions& options)
    : topology(shape), options(options) {
  if (topology.config != FabricConfig::Disabled)
    fabric = std::make_unique<FabricLayout>(programs[0].device->chip(), topology);
  for (const ChipProgram& program : programs)
    members.push_back(std::make_unique<Member>(
        program, options, fabric ? std::make_unique<Routers>(*fabric, members.size()) : nullptr));
  if (fabric)
    for (const auto& member : members)
      for (const auto& other : members)
        member->routers->machines.push_back(&other->machine);
}

System::~System() = default;

Machine& System::machine(uint32_t chip) { return members[chip]->machine; }

bool System::callsFabric() const {
  std::set<const KernelImage*> images;
  for (const auto& member : members)
    for (const auto& image : member->machine.kernelImages())
      images.insert(image.get());
  // An object names the calls that it makes.
#define TW_NAME(Result, name, ...) std::string_view(#name),
  static constexpr std::string_view kCalls[] = {TW_FABRIC_CALLS(TW_NAME)};
#undef TW_NAME
  return std::ranges::any_of(images, [](const KernelImage* image) {
    return std::ranges::any_of(kCalls, [&](std::string_view call) {
      return image->object.find(call) != std::string::npos;
    });
  });
}

std::vector<trace::Report> System::run() {
  try {
    for (const auto& member : members)
      member->observers.on(event::LaunchBegins{});
    runToEnd();
    for (const auto& member : members)
      member->observers.on(event::LaunchSettled{});
  } catch (...) {
    end(false);
    throw;
  }
  end(true);
  std::vector<trace::Report> reports;
  for (const auto& member : members) {
    reports.push_back(std::move(member->observers.report));
    if (members.size() > 1)
      reports.back().mesh = {topology.rows, topology.columns, uint32_t(reports.size() - 1)};
    if (member->ethernet)
      reports.back().ethernetLinks = member->ethernet->loads();
  }
  return reports;
}

void System::runToEnd() {
  const uint32_t threads = options.threads != 0 ? options.threads : host::usableProcessors();
  const uint32_t used = std::min<size_t>(threads, members.size());
  const uint32_t forEach = threads / used;
  for (const auto& member : members)
    member->machine.start(member->observers,
                          options.threads != 0 ? forEach : std::min(forEach, kMostThreadsForAChip));

  Cycles horizon = fabric && callsFabric() ? fabric->spec.latency : kNoTime;
  const auto advance = [&](uint32_t chip) {
    if (members[chip]->isDue)
      members[chip]->advance(horizon, horizon == kNoTime);
  };
  Rounds rounds(used, members.size(), advance);
  const auto countDue = [&] { return std::ranges::count(members, true, &Member::isDue); };

  for (uint64_t window = 1;; ++window) {
    for (size_t due = countDue(); due != 0;) {
      if (due == 1 || used == 1)
        for (uint32_t chip = 0; chip < members.size(); ++chip)
          advance(chip);
      else
        rounds.run();
      for (const auto& member : members) {
        if (member->failure)
          std::rethrow_exception(member->failure);
        if (const std::optional<Stop> stop = member->machine.takeStop(); stop && options.stopped)
          options.stopped(*stop);
      }
      due = countDue();
      if (due != 0)
        poll();
    }
    if (horizon == kNoTime)
      return;
    if (window % kWindowsPerPoll == 0)
      poll();
    // When nothing is left, a last round without a horizon ends the chips' data work.
    const Cycles next = exchange();
    horizon = next == kNoTime ? kNoTime : next + fabric->spec.latency;
    for (const auto& member : members)
      member->isDue = next == kNoTime || member->machine.scheduler.nextTime() < horizon;
  }
}

void System::poll() const {
  if (!options.poll)
    return;
  const auto due = std::ranges::find(members, true, &Member::isDue);
  const Machine& machine = (due == members.end() ? members.front() : *due)->machine;
  options.poll([&] { return machine.describeProgress(); });
}

Cycles System::exchange() {
  for (const auto& member : members) {
    for (Crossing& crossing : member->ethernet->sent) {
      Ethernet& far = *members[crossing.chip]->ethernet;
      far.receive(std::move(crossing));
    }
    member->ethernet->sent.clear();
  }
  Cycles next = kNoTime;
  for (const auto& member : members)
    next = std::min(next, member->machine.scheduler.nextTime());
  return next;
}

void System::end(bool succeeded) {
  std::vector<Diagnostic> warnings;
  for (const auto& member : members) {
    member->observers.on(event::LaunchEnded{succeeded});
    for (const Diagnostic& warning : member->machine.warnings())
      addIfNew(warnings, warning);
  }
  if (options.warn)
    std::ranges::for_each(warnings, options.warn);
}

std::vector<trace::Report> launchTogether(const Topology& topology,
                                          std::span<const ChipProgram> chips,
                                          const LaunchOptions& options) {
  const auto locks = holdAll(topology, chips);
  return System(topology, chips, options).run();
}

bool callsFabric(const Topology& topology, std::span<const ChipProgram> chips,
                 const LaunchOptions& options) {
  const auto locks = holdAll(topology, chips);
  return System(topology, chips, options).callsFabric();
}

} // namespace tw::tensix
