// A Metalium program as plain data: what the compiler and the operations produce, and what a
// device launches. It holds everything except the addresses of a particular call's tensors.
#pragma once

#include "support/DataFormat.h"
#include "support/Diagnostic.h"
#include "support/TileShape.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tw {

/// Nodes (0, 0) to (x - 1, y - 1).
struct Grid {
  uint32_t x = 1;
  uint32_t y = 1;

  uint32_t size() const { return x * y; }
};

/// Nodes from `first` to `last`, inclusive.
struct NodeRange {
  std::array<uint32_t, 2> first;
  std::array<uint32_t, 2> last;

  bool contains(uint32_t x, uint32_t y) const {
    return first[0] <= x && x <= last[0] && first[1] <= y && y <= last[1];
  }
};

/// Some nodes of a program's grid; without ranges, all of them.
struct NodeSet {
  std::vector<NodeRange> ranges;

  bool contains(uint32_t x, uint32_t y) const {
    return ranges.empty() ||
           std::ranges::any_of(ranges, [&](const NodeRange& each) { return each.contains(x, y); });
  }
};

/// A reader runs on NCRISC, a writer on BRISC, and a compute kernel on the unpack, math and pack
/// processors.
enum class KernelRole : uint8_t { Reader, Writer, Compute };

enum class MathFidelity : uint8_t { LoFi = 1, HiFi2, HiFi3, HiFi4 }; // The number of phases.

struct ComputeConfig {
  MathFidelity fidelity = MathFidelity::HiFi4;
  bool fp32Dst = false;
  bool fullSync = false;
  bool approximate = false; ///< Kernels see it as APPROX.
  /// The fourth phase is left out only for the sake of a fault of the chip. The host's sums, which
  /// do not have that fault, keep it.
  bool avoidsFault = false;
  bool precisePack = false; ///< The packer rounds to a block float once, and not twice.

  /// Tiles in one section of DST.
  uint32_t dstCapacity() const { return 16U / (fp32Dst ? 2 : 1) / (fullSync ? 1 : 2); }
};

/// Where a line of generated C++ comes from.
struct LineOrigin {
  SourceLocation location;
  /// For a line with an ASSERT: what its failure means, where "{}" stands for the value tested. For
  /// one that waits on a semaphore: what it waits for.
  std::string failure;
};

struct Kernel {
  std::string name;
  KernelRole role = KernelRole::Reader;
  std::string path; ///< Names the source in diagnostics; it is not read.
  std::string source;
  std::map<uint32_t, LineOrigin> origins; ///< By line of `source`; empty if written by hand.
  std::map<std::string, std::string> defines;
  std::vector<uint32_t> compileTimeArgs;
  /// Indices into the launch's tensors. Each appends its accessor words to the compile-time
  /// arguments and its address to the common runtime arguments. The address of the program's
  /// scratch memory follows those.
  std::vector<uint32_t> tensors;
  std::vector<std::vector<uint32_t>> runtimeArgs; ///< By node, x fastest; may be empty.
  std::vector<uint32_t> commonRuntimeArgs;        ///< They follow the addresses.
  std::map<std::string, uint32_t> namedCompileTimeArgs;
  std::vector<std::string> includePaths;
  NodeSet nodes;
  std::optional<ComputeConfig> compute; ///< If not the program's.
  std::optional<uint8_t> noc;           ///< If not 0 for a reader and 1 for a writer.
  bool sharesNoc = false; ///< DM_DYNAMIC_NOC: the core's other kernel may use the same NoC.
  /// For a generated kernel: whether it never looks at the first, and the second, of `ttl.node`.
  std::array<bool, 2> ignoresCoordinate = {};

  uint8_t defaultNoc() const { return noc.value_or(role == KernelRole::Writer); }
};

/// A circular buffer. It has the same address on all its nodes.
struct CircularBufferSpec {
  uint32_t index = 0;
  std::string name;
  SourceLocation location;
  DataFormat format = DataFormat::BFloat16;
  uint32_t pagesPerBlock = 1;
  uint32_t blocks = 1;
  bool unpackToDst = false; ///< float32 tiles bypass SrcA, whole, and cannot feed the FPU.
  /// The kernels that push and pop, where known; a deadlock report names them.
  std::string producer;
  std::string consumer;

  uint32_t rawPageBytes = 0; ///< If set, a page is this many bytes rather than a tile.
  /// If set, the ring is not allocated, but lies this far into each node's shard of a tensor.
  struct Backing {
    uint32_t tensor;
    uint32_t offset;
  };
  std::optional<Backing> backing;
  /// If set, the ring shares the memory of this earlier entry of `Program::buffers`.
  std::optional<uint32_t> aliasOf;
  NodeSet nodes;
  bool reusesPages = false; ///< Its producer pushes a page again if that still holds what is due.
  TileShape tile;

  uint32_t tileBytes() const { return tile.bytes(format); }
  uint32_t pages() const { return pagesPerBlock * blocks; }
  uint32_t pageBytes() const { return rawPageBytes != 0 ? rawPageBytes : tileBytes(); }
  uint64_t bytes() const { return uint64_t{pages()} * pageBytes(); }
};

/// One edge of the pipe graph.
struct PipeSpec {
  std::array<uint32_t, 2> source;
  NodeRange destinations;
  std::vector<std::string> receivingBuffers;
  /// Where receivers await arrivals. Ids from `kSemaphoresPerCore` up are words of scratch memory.
  std::vector<uint32_t> semaphores;
  uint32_t mailbox = 0; ///< The word of the source's scratch memory from which receivers post.
};

/// Pipes between chips that are served together.
struct MeshNetSpec {
  /// A chip, by its row-major place in the mesh, and a node's x and y.
  using Place = std::array<uint32_t, 3>;

  std::vector<std::array<Place, 2>> pipes; ///< Each one's source and destination.
  /// Each node numbers its ends of pipes. Those of this net count up from these, in its order.
  uint32_t firstSend = 0;
  uint32_t firstReceive = 0;
  std::vector<KernelRole> senders;
  std::vector<KernelRole> receivers;
  std::vector<std::string> receivingBuffers;
  std::vector<uint32_t> semaphores;
};

/// Of a program that runs on the chips of a mesh together; device/ttl/layout.h has the arguments
/// that a launch must add for each chip.
struct MeshSpec {
  std::vector<uint32_t> shape; ///< Empty for a program that knows only its own chip.
  std::vector<uint32_t> chips; ///< Those that run it.
  std::vector<MeshNetSpec> nets;
  uint32_t depth = 1; ///< The most receives of one pipe that are outstanding at once.
};

inline constexpr uint32_t kSemaphoresPerCore = 16;

struct SemaphoreSpec {
  uint32_t id = 0;
  uint32_t initial = 0;
  NodeSet nodes;
};

/// The most runtime arguments of a kernel on one node, its own and the common ones together.
inline constexpr uint32_t kMostRuntimeArguments = 4094;

/// What is known of one of the launch's tensors.
struct TensorUse {
  std::string name;
  bool mayBeWritten = true;
  /// It is an operation's result: what is only moved to it from an empty tensor stays unwritten.
  bool inheritsUnwritten = false;
};

struct Program {
  std::string name;
  SourceLocation location;
  Grid grid;
  ComputeConfig compute;
  std::vector<Kernel> kernels;
  std::vector<CircularBufferSpec> buffers;
  /// The rings that kernels lay over the memory of `buffers` as they go, and under their indices.
  /// The kernels know where; these only name them in reports.
  std::vector<CircularBufferSpec> laterBuffers;
  std::vector<SemaphoreSpec> semaphores;
  uint32_t scratchBytes = 0; ///< Of L1 on each node, set before the launch.
  /// The last words of scratch memory: what is too large for a processor's own. The words before
  /// them start as zero.
  std::vector<uint32_t> scratchTables;
  std::vector<PipeSpec> pipes;
  MeshSpec mesh;
  std::vector<TensorUse> tensorUses; ///< In the order of the launch's tensors; may be shorter.

  const ComputeConfig& configOf(const Kernel& kernel) const {
    return kernel.compute ? *kernel.compute : compute;
  }
};

} // namespace tw
