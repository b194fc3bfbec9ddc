// Meshes in C++: allocation in lockstep, and operations with a program for each chip.

#include "ops/Operation.h"
#include "ops/tensor/Trace.h"
#include "tensix/fabric/Topology.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace tw::ops {
namespace {

using tensix::FabricConfig, tensix::MemorySpace;
using testing::ElementsAre;

DevicePtr meshOf(uint32_t rows, uint32_t columns, FabricConfig config = FabricConfig::Disabled) {
  return std::make_shared<Mesh>(tensix::chipNamed("wormhole"),
                                tensix::Topology{rows, columns, config});
}

TensorSpec rowOf(uint32_t words) { return {{1, words}, DataFormat::UInt32, Layout::RowMajor}; }

/// Each chip's first word.
std::vector<uint32_t> firstWords(const Tensor& tensor) {
  std::vector<uint32_t> first;
  first.reserve(tensor.chips());
  for (uint32_t chip = 0; chip < tensor.chips(); ++chip) {
    std::vector<uint32_t> words(tensor.spec().elements());
    tensor.onChip(chip).read(std::as_writable_bytes(std::span(words)));
    first.push_back(words.front());
  }
  return first;
}

/// Adds `step` to a global semaphore, and gives its new value. The result goes by way of `parked`.
template <typename Factory>
struct Count {
  struct operation_attributes_t {};
  struct tensor_args_t {
    Scratch parked;
    std::vector<GlobalSemaphore> counters;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using program_factory_t = std::variant<Factory>;

  static void validate_on_program_cache_miss(const operation_attributes_t&, const tensor_args_t&) {}
  static TensorSpec compute_output_specs(const operation_attributes_t&, const tensor_args_t&) {
    return rowOf(8);
  }

  static Program counting(uint32_t step, const tensor_args_t& tensors, const Tensor& output) {
    return {.kernels = {{.name = "count",
                         .path = "/count.cpp",
                         .source = R"(void kernel_main() {
  constexpr auto first = TensorAccessorArgs<0>();
  const auto parked = TensorAccessor(first, get_common_arg_val<uint32_t>(0));
  const auto out = TensorAccessor(TensorAccessorArgs<first.next_compile_time_args_offset()>(),
                                  get_common_arg_val<uint32_t>(1));
  auto* counter = reinterpret_cast<volatile uint32_t*>(get_common_arg_val<uint32_t>(2));
  auto* row = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));
  *counter = *counter + get_common_arg_val<uint32_t>(3);
  for (uint32_t i = 0; i < 8; ++i)
    row[i] = *counter;
  noc_async_write(get_write_ptr(0), parked.get_noc_addr(0), 32);
  noc_async_write_barrier();
  noc_async_read(parked.get_noc_addr(0), get_write_ptr(0) + 32, 32);
  noc_async_read_barrier();
  noc_async_write(get_write_ptr(0) + 32, out.get_noc_addr(0), 32);
  noc_async_write_barrier();
})",
                         .tensors = {launchIndexOf(tensors.parked.tensor), launchIndexOf(output)},
                         .commonRuntimeArgs = {tensors.counters[0].address(), step}}},
            .buffers = {byteBuffer(0, "row", 64, 1)}};
  }
};

struct AtEachPlace {
  using Op = Count<AtEachPlace>;
  static Program create_at(const Op::operation_attributes_t&, const MeshCoordinate& place,
                           const Op::tensor_args_t& tensors, Tensor& output) {
    return Op::counting(10 * place[0] + place[1] + 1, tensors, output);
  }
};

struct AllAtOnce {
  using Op = Count<AllAtOnce>;
  static MeshWorkload create(const Op::operation_attributes_t&, const Op::tensor_args_t& tensors,
                             Tensor& output) {
    MeshWorkload workload = {.fabric = FabricConfig::Mesh};
    for (uint32_t chip = 0; chip < output.chips(); ++chip) {
      const MeshCoordinate place = output.device()->coordinateOf(chip);
      workload.programs.push_back(Op::counting(10 * place.row + place.column + 1, tensors, output));
    }
    return workload;
  }
};

template <typename Factory>
class MeshFactory : public testing::Test {};
using Factories = testing::Types<AtEachPlace, AllAtOnce>;
TYPED_TEST_SUITE(MeshFactory, Factories);

TYPED_TEST(MeshFactory, GivesEachChipItsProgramAlsoFromTheCacheAndInATrace) {
  const DevicePtr parent = meshOf(3, 3, FabricConfig::Line);
  for (const DevicePtr& mesh : {meshOf(2, 2), parent->submesh({2, 2}, {1, 1})}) {
    const GlobalSemaphore counter = GlobalSemaphore::onEveryCore(mesh, 100);
    const auto count = [&] {
      return launch<Count<TypeParam>>({}, {{Tensor(rowOf(8), mesh)}, {counter}});
    };
    EXPECT_THAT(firstWords(count()), ElementsAre(101, 102, 111, 112));
    EXPECT_THAT(firstWords(count()), ElementsAre(102, 104, 122, 124));
    EXPECT_EQ(mesh->programCache().programs.size(), 1);

    Trace trace(mesh);
    const Tensor result = count();
    trace.end();
    for (int replay = 0; replay < 2; ++replay)
      trace.replay({}, [](const Reports& reports) { EXPECT_EQ(reports.size(), 4); });
    EXPECT_THAT(firstWords(result), ElementsAre(104, 108, 144, 148));
  }
}

/// Against a search of every aligned place.
TEST(Lockstep, ATensorTakesTheFirstPlaceThatIsFreeOnAllItsChips) {
  constexpr uint32_t kUnit = 64;
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const bool inL1 = seed % 2 == 0;
    const MemoryConfig memory = {inL1 ? MemorySpace::L1 : MemorySpace::Dram};
    const DevicePtr mesh = meshOf(1, 4);
    const uint32_t start = Tensor(rowOf(kUnit / 4), mesh, memory).buffer()->address();
    std::vector<std::pair<Tensor, std::vector<uint32_t>>> live;
    for (int step = 0; step < 60; ++step) {
      if (!live.empty() && random() % 3 == 0)
        live.erase(live.begin() + random() % live.size());
      std::vector<uint32_t> chips;
      for (uint32_t chip = 0, mask = random() % 15 + 1; chip < 4; ++chip)
        if ((mask >> chip & 1) != 0)
          chips.push_back(chip);
      std::set<uint32_t> taken;
      for (const auto& [other, on] : live)
        if (std::ranges::find_first_of(on, chips) != on.end())
          for (uint32_t offset = 0; offset < other.pageBytes(); offset += kUnit)
            taken.insert(other.buffer()->address() + offset);
      const uint32_t bytes = kUnit * (random() % 5 + 1);
      uint32_t expected = inL1 ? start + kUnit - bytes : start;
      while (taken.lower_bound(expected) != taken.lower_bound(expected + bytes))
        expected = inL1 ? expected - kUnit : expected + kUnit;

      const Tensor tensor(rowOf(bytes / 4), mesh->part(chips), memory);
      for (uint32_t chip = 0; chip < chips.size(); ++chip)
        ASSERT_EQ(tensor.sharedBuffer(chip)->address(), expected) << "seed " << seed;
      live.emplace_back(tensor, chips);
    }
  }
}

} // namespace
} // namespace tw::ops
