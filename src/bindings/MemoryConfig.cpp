// A memory config passes to and from tilewright.ttnn._memory as plain tuples, with nothing lost.

#include "bindings/MemoryConfig.h"

#include "ops/tensor/MemoryConfig.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using ops::MemoryConfig, ops::NdShardSpec;
using tensix::MemorySpace;

using Shards = std::tuple<std::vector<std::array<uint32_t, 4>>, ops::Shape, uint8_t, uint8_t>;

constexpr std::array<std::string_view, 5> kLayouts = {
    "INTERLEAVED", "HEIGHT_SHARDED", "WIDTH_SHARDED", "BLOCK_SHARDED", "ND_SHARDED"};

NdShardSpec specOf(const Shards& shards) {
  const auto& [corners, shape, orientation, distribution] = shards;
  NdShardSpec spec = {shape,
                      {},
                      static_cast<ops::ShardOrientation>(orientation),
                      static_cast<ops::ShardDistribution>(distribution)};
  for (const auto [left, top, right, bottom] : corners)
    spec.grid.push_back({{left, top}, {right, bottom}});
  return spec;
}

nb::object tupleOf(const NdShardSpec& spec) {
  nb::list corners;
  for (const auto& [first, last] : spec.grid)
    corners.append(nb::make_tuple(first[0], first[1], last[0], last[1]));
  return nb::make_tuple(nb::tuple(corners), nb::tuple(nb::cast(spec.shape)),
                        static_cast<int>(spec.orientation), static_cast<int>(spec.distribution));
}

void construct(MemoryConfig* self, std::string_view layout, std::string_view space,
               const std::optional<Shards>& flat, const std::optional<Shards>& nd) {
  new (self) MemoryConfig{.space = space == "DRAM" ? MemorySpace::Dram : MemorySpace::L1,
                          .layout = static_cast<ops::TensorMemoryLayout>(
                              std::ranges::find(kLayouts, layout) - kLayouts.begin()),
                          .small = space == "L1_SMALL"};
  if (flat) {
    const NdShardSpec spec = specOf(*flat);
    self->shardSpec = {spec.grid, {spec.shape.at(0), spec.shape.at(1)}, spec.orientation};
  }
  if (nd)
    self->ndShardSpec = specOf(*nd);
}

nb::tuple partsOf(const MemoryConfig& memory) {
  const std::optional<ops::ShardSpec>& flat = memory.shardSpec;
  return nb::make_tuple(
      kLayouts.at(static_cast<size_t>(memory.layout)),
      memory.small ? "L1_SMALL" : nameOf(memory.space),
      flat ? tupleOf({{flat->shape[0], flat->shape[1]}, flat->grid, flat->orientation})
           : nb::none(),
      memory.ndShardSpec ? tupleOf(*memory.ndShardSpec) : nb::none());
}

} // namespace

void bindMemoryConfig(nb::module_& module) {
  nb::class_<MemoryConfig>(module, "MemoryConfig")
      .def("__init__", construct, "layout"_a, "space"_a, "shards"_a.none(), "nd_shards"_a.none())
      .def_prop_ro("parts", partsOf);
}

} // namespace tw::bindings
