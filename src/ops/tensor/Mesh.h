// Simulated cards in rows and columns, as operations see them. As in ttnn every device is a mesh,
// if only of one card: an operation is called once, and its programs run on every chip.
#pragma once

#include "tensix/launch/Simulator.h"

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace tw::tensix {
struct Topology;
enum class FabricConfig : uint8_t;
} // namespace tw::tensix

namespace tw::ops {

class Trace;

namespace detail {
class AnyProgram;
}

/// Axis 0 counts rows, and axis 1 columns.
struct MeshShape {
  uint32_t rows = 1;
  uint32_t columns = 1;

  uint32_t operator[](size_t axis) const { return axis == 0 ? rows : columns; }
  bool operator==(const MeshShape&) const = default;
};

struct MeshCoordinate {
  uint32_t row = 0;
  uint32_t column = 0;

  uint32_t operator[](size_t axis) const { return axis == 0 ? row : column; }
  bool operator==(const MeshCoordinate&) const = default;
};

/// A key is the whole description of a call and not a hash of it, so no two calls collide.
struct ProgramCache {
  std::recursive_mutex mutex; ///< Held from the look-up to the end of the launch.
  std::map<std::string, std::shared_ptr<detail::AnyProgram>> programs;
  uint64_t uses = 0;
  bool enabled = true;
  bool missesAllowed = true;
};

struct Card : tensix::Simulator {
  using tensix::Simulator::Simulator;

  std::atomic<Trace*> capture = nullptr; ///< It takes the launches, which then do not run.
};

/// What one launch runs.
struct Workload {
  /// One for all chips, or one for each. A chip with a null one is idle.
  std::vector<Program*> programs;
  bool usesFabric = false;                    ///< If not, each chip runs apart from the others.
  std::optional<tensix::FabricConfig> fabric; ///< For a mesh that was opened without one.

  Program* programOf(uint32_t index) const { return programs[programs.size() == 1 ? 0 : index]; }
};

/// Its chips are indexed row by row. A *submesh* is a rectangle of them that serves as a device of
/// its own. A *part* is those on which some of a tensor's shards lie, and still belongs to its
/// mesh.
class Mesh : public std::enable_shared_from_this<Mesh> {
public:
  static constexpr uint32_t kSignalBytes = 64;

  /// One new card.
  explicit Mesh(const tensix::Chip& chip);
  /// New cards, with links between them.
  Mesh(const tensix::Chip& chip, const tensix::Topology& topology);
  Mesh(const Mesh&) = delete;
  Mesh& operator=(const Mesh&) = delete;
  ~Mesh();

  const tensix::Chip& chip() const { return cards.front()->chip(); }
  MeshShape shape() const { return extents; } ///< A part counts as a row.
  uint32_t size() const { return cards.size(); }
  const std::shared_ptr<Card>& card(uint32_t index) const { return cards[index]; }
  /// For a part, in its mesh.
  MeshCoordinate coordinateOf(uint32_t index) const;
  /// Throws `Error` if the mesh has no such chip.
  uint32_t indexOf(MeshCoordinate coordinate) const;

  /// The fabric, which also spans the chips around a submesh or a part.
  const tensix::Topology& topology() const;
  /// A chip's place in `topology()`.
  uint32_t nodeOf(uint32_t index) const;
  /// Where every core has `kSignalBytes` of L1, zero at first, for the semaphores of collectives.
  /// A lone card has none.
  uint32_t signalsAddress() const;

  /// Throws `Error` unless the rectangle lies within the mesh.
  std::shared_ptr<Mesh> submesh(MeshShape shape, MeshCoordinate offset);
  /// The same object for as long as anything holds it, and the mesh itself for all its chips.
  std::shared_ptr<Mesh> part(const std::vector<uint32_t>& indices);
  /// Whether it has some but not all of the chips of `other`, and both belong to one mesh.
  bool isPartOf(const Mesh& other) const;
  /// The indices that its chips have in `other`, of which it is a part.
  std::vector<uint32_t> indicesIn(const Mesh& other) const;
  /// The chips keep their order, and are linked as the new shape has them.
  void reshape(MeshShape shape);

  /// A submesh leaves its cards open for the others.
  void close();
  bool isOpen() const { return open && (!parent || parent->isOpen()); }
  void requireOpen() const;

  // As those of a `tensix::Device`. Where the cards differ, the fullest one counts.
  uint32_t banks(tensix::MemorySpace space) const { return cards.front()->banks(space); }
  uint32_t alignment(tensix::MemorySpace space) const { return cards.front()->alignment(space); }
  void reserveSmallL1(uint64_t bytes);
  uint32_t l1TensorsBegin() const;
  tensix::Device::Usage usage(tensix::MemorySpace space, bool small) const;

  /// The trace that takes its launches, or null. Throws `Error` if one has only some of its chips.
  Trace* capture() const;
  bool isCapturing() const;
  /// Runs at once, on a list of tensors for each chip, and returns a report for each chip.
  std::vector<trace::Report> run(const Workload& workload,
                                 std::span<const std::vector<tensix::Buffer*>> tensors,
                                 const tensix::LaunchOptions& options) const;

  // ttnn's names, for factories that come from there.
  uint32_t num_devices() const { return size(); }
  uint32_t num_rows() const { return extents.rows; }
  uint32_t num_cols() const { return extents.columns; }
  Grid compute_with_storage_grid_size() const { return chip().workers; }
  uint32_t l1_size_per_core() const { return chip().l1Bytes; }
  /// Throws `Error` if the chip has no such core.
  tensix::Coord worker_core_from_logical_core(const auto& core) const {
    if (core.x >= chip().workers.x || core.y >= chip().workers.y)
      throw Error(ErrorKind::Value,
                  concat(chip().name, " has no core (", +core.x, ", ", +core.y, ')'));
    return chip().translated({static_cast<uint8_t>(core.x), static_cast<uint8_t>(core.y)});
  }

  /// Its user knows it as one row with a single axis, whose number is 0.
  bool hasOneAxis = false;

  /// A part has its mesh's.
  ProgramCache& programCache() { return isPart ? parent->cache : cache; }

private:
  struct Links;

  Mesh(std::shared_ptr<Mesh> parent, MeshShape shape, std::vector<uint32_t> indices, bool isPart);
  const Mesh& whole() const { return isPart ? *parent : *this; }
  void allocateSignals();

  MeshShape extents;
  std::vector<std::shared_ptr<Card>> cards;
  std::shared_ptr<Mesh> parent;
  std::vector<uint32_t> indicesInParent;
  bool isPart = false;
  std::shared_ptr<const Links> links; ///< Null for a part.
  std::vector<std::shared_ptr<tensix::Buffer>> signals;
  std::atomic<bool> open = true;
  ProgramCache cache;
  std::mutex partsMutex;
  std::map<std::vector<uint32_t>, std::weak_ptr<Mesh>> parts;
};

using Device = Mesh;
using DevicePtr = std::shared_ptr<Device>;

} // namespace tw::ops
