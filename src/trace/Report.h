// The event stream of a launch. A simulator fills it, and every profiler is a view of it.
#pragma once

#include "trace/Timeline.h"
#include "trace/Totals.h"

#include <algorithm>
#include <memory>
#include <optional>

namespace tw::trace {

/// False in a build with TTLANG_ENABLE_PERF_TRACE=OFF. Its reports have no threads, tracks or
/// timelines, nor anything that refers to them.
inline constexpr bool kEnabled = TW_PERF_TRACE;

struct Tensor {
  std::string name;
  uint32_t pageBytes = 0;
};

/// The operation that made a launch.
struct Operation {
  std::string name;            ///< As the user called it.
  std::string deviceOperation; ///< A composite operation launches several.
  std::string factory;
  std::string attributes;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  bool cacheHit = false;
  Cycles idealComputeCycles = 0;
  Cycles idealBandwidthCycles = 0;

  Cycles idealCycles() const { return std::max(idealComputeCycles, idealBandwidthCycles); }
};

/// Where a chip stands in a launch that spans chips. They are numbered row by row.
struct MeshPlace {
  uint32_t rows = 1;
  uint32_t columns = 1;
  uint32_t chip = 0;
};

struct Bundles;

struct Report {
  std::string name;
  SourceLocation location;
  std::string chip;
  std::optional<uint32_t> device; ///< The chip's number, if it is one of a mesh.
  std::optional<MeshPlace> mesh;
  Cycles cycles = 0; ///< From the launch until the last processor ends.
  double clockGhz = 1;
  uint32_t l1Bytes = 0; ///< That buffers and scratch memory take on a node.
  Floorplan floorplan;
  std::vector<Node> nodes; ///< Those that have a kernel.
  std::vector<Kernel> kernels;
  std::vector<Tensor> tensors;
  Traffic traffic;
  std::optional<Operation> operation; ///< Only for one that is registered.

  std::vector<Thread> threads;
  std::vector<Track> tracks; ///< Node by node.
  std::vector<Line> lines;
  std::vector<Site> sites;
  std::vector<Zone> zones;
  std::vector<Buffer> buffers;
  std::vector<Use> uses;
  std::vector<Link> links;
  std::vector<EthernetLink> ethernetLinks;
  std::vector<Bank> banks;
  std::vector<Place> l1Targets;           ///< The nodes whose L1 a transfer has read or written.
  std::shared_ptr<const Bundles> bundles; ///< Only of a VLIW kernel; see Bundles.h.

  bool hasTimelines = false;
  std::vector<Timeline> timelines; ///< By track.

  double seconds() const { return static_cast<double>(cycles) / (clockGhz * 1e9); }
  /// The part of the launch that these cycles are.
  double share(double part) const { return cycles == 0 ? 0 : part / static_cast<double>(cycles); }
  double load(const Bank& bank) const {
    return share(static_cast<double>(bank.bytes) / bank.bytesPerCycle);
  }
  const Kernel& kernelOf(uint32_t thread) const { return kernels[threads[thread].kernel]; }
  /// Summed over the thread's tracks.
  StateCycles cyclesOf(uint32_t thread) const;
  /// The cycles that were spent waiting in a buffer's `Reserve` or `Wait`.
  Cycles stalledOn(uint32_t buffer, Action action) const;
  /// The first use of this kind, or null.
  const Use* useOf(uint32_t buffer, Action action) const;
  std::string summary() const;
};

} // namespace tw::trace
