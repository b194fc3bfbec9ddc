// One operation, y = x + addend on rows of words, in both of the forms that describe a program.

#include "ops/Factories.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace {

using namespace tt::tt_metal;
using namespace tt::tt_metal::experimental;
using testing::ElementsAreArray, testing::HasSubstr, testing::ThrowsMessage;
namespace ops = tw::ops;

constexpr uint32_t kRows = 5;
constexpr uint32_t kWords = 16;
constexpr uint32_t kRowBytes = kWords * sizeof(uint32_t);

int descriptions = 0;

struct Common {
  struct operation_attributes_t {
    uint32_t addend;
  };
  struct tensor_args_t {
    Tensor x;
    Tensor unused;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static void validate_on_program_cache_miss(A attributes, T) {
    TT_FATAL(attributes.addend != 13, "{} is no addend for {}", attributes.addend, "this");
  }
  static TensorSpec compute_output_specs(A, T tensors) { return tensors.x.tensor_spec(); }
  static uint64_t compute_program_hash(A, T) { return 0; }
};

constexpr const char* kByPosition = R"(
void kernel_main() {
  constexpr auto from = TensorAccessorArgs<0>();
  constexpr auto to = TensorAccessorArgs<from.next_compile_time_args_offset()>();
  const auto row = get_arg_val<uint32_t>(1);
  auto* words = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));
  noc_async_read_page(row, TensorAccessor(from, get_arg_val<uint32_t>(0)), get_write_ptr(0));
  noc_async_read_barrier();
  for (uint32_t i = 0; i < 16; ++i)
    words[i] = ckernel::load_blocking(words + i) + get_common_arg_val<uint32_t>(1);
  noc_async_write_page(row, TensorAccessor(to, get_common_arg_val<uint32_t>(0)), get_write_ptr(0));
  noc_async_write_barrier();
})";

void (*spoilDescriptor)(ProgramDescriptor&) = nullptr;

struct Described : Common {
  static ProgramDescriptor create_descriptor(A attributes, T tensors, Tensor& y) {
    ++descriptions;
    const CoreRangeSet cores = num_cores_to_corerangeset(kRows, {2, 3});
    KernelDescriptor kernel = {.kernel_source = kByPosition,
                               .source_type = KernelDescriptor::SourceType::SOURCE_CODE};
    ProgramDescriptor program = {.kernels = {kernel}}; // One without cores keeps its place.
    kernel.core_ranges = cores;
    TensorAccessorArgs(*tensors.x.buffer()).append_to(kernel.compile_time_args);
    TensorAccessorArgs(*y.buffer()).append_to(kernel.compile_time_args);
    uint32_t row = 0;
    for (const CoreCoord core : corerange_to_cores(cores))
      kernel.emplace_runtime_args(core, {tensors.x.buffer(), row++});
    kernel.emplace_common_runtime_args({y.buffer(), attributes.addend});
    program.kernels.push_back(kernel);
    program.cbs.push_back(
        {kRowBytes, cores, {{tt::CBIndex::c_0, tt::DataFormat::UInt32, kRowBytes}}});
    if (spoilDescriptor)
      spoilDescriptor(program);
    return program;
  }
};

struct Overridden : Described {
  static void override_runtime_arguments(Program& program, A attributes, T, Tensor&,
                                         const std::optional<MeshCoordinate>& = std::nullopt) {
    GetCommonRuntimeArgs(program, 1)[1] = attributes.addend;
  }
};

constexpr const char* kReader = R"(#include "api/dataflow/dataflow_buffer.h"
#include "api/dataflow/noc_semaphore.h"
// TT_KERNEL void decoy(uint32_t none)
template <uint32_t bytes>
TT_KERNEL void read(uint32_t row /* of x */) {
  DataflowBuffer rows(dfb::rows);
  Semaphore<>(sem::go).wait(7);
  rows.reserve_back(1);
  Noc().async_read(TensorAccessor(tensor::x), rows, bytes, {.page_id = row}, {});
  Noc().async_read_barrier();
  rows.push_back(1);
})";

constexpr const char* kWriter = R"(
void kernel_main() {
  Scratchpad<volatile uint32_t> sums(scratch::sums);
  cb_wait_front(dfb::in, 1);
  const auto* words = reinterpret_cast<volatile uint32_t*>(get_read_ptr(dfb::in));
  for (uint32_t i = 0; i < sums.size(); ++i)
    sums[i] = words[i] + get_arg(args::addend) + get_common_vararg(0) - 100;
  cb_pop_front(dfb::in, 1);
  Noc().async_write(sums, TensorAccessor(tensor::y), sums.size_in_bytes(), {}, {.page_id = get_vararg(1)});
  Noc().async_write_barrier();
})";

void (*spoilArtifacts)(ProgramArtifacts&) = nullptr;

struct Specified : Common {
  static ProgramArtifacts create_program_artifacts(A attributes, T tensors, Tensor& y) {
    ++descriptions;
    const CoreRangeSet cores = {CoreRange({1, 0}, {2, 1}), CoreRange(CoreCoord(0, 3))};
    ProgramSpec spec = {
        .kernels = {{.unique_id = "reader",
                     .source = KernelSpec::SourceCode{kReader},
                     .dfb_bindings = {ProducerOf("rows", "rows")},
                     .semaphore_bindings = {{"go", "go"}},
                     .tensor_bindings = {{"unused", "first"}, {"x", "x"}},
                     .compile_time_args = {{"bytes", kRowBytes}},
                     .runtime_arg_schema = {{"spare", "row"}},
                     .hw_config = create_reader_datamovement_config()},
                    {.unique_id = "writer",
                     .source = KernelSpec::SourceCode{kWriter},
                     .dfb_bindings = {ConsumerOf("rows", "in")},
                     .scratchpad_bindings = {{"sums", "sums"}},
                     .tensor_bindings = {{"y", "y"}},
                     .runtime_arg_schema = {{"spare"}, {"addend"}},
                     .hw_config = create_writer_datamovement_config(),
                     .advanced_options = {2, 1}}},
        .dataflow_buffers = {{"rows", kRowBytes, 2}},
        .semaphores = {SemaphoreSpec{"other", cores}, SemaphoreSpec{"go", cores, {7}}},
        .scratchpads = {{"sums", kRowBytes}},
        .tensor_parameters = {{"x", y.tensor_spec()},
                              {"unused", y.tensor_spec()},
                              {"y", y.tensor_spec()}},
        .work_units = {{"all", {"reader", "writer"}, cores}}};
    KernelRunArgs reader = {"reader"};
    KernelRunArgs writer = {"writer", {}, {{"addend", attributes.addend}}, {{}, {100}}};
    uint32_t row = 0;
    for (const CoreCoord core : corerange_to_cores(cores)) {
      AddRuntimeArgsForNode(reader.runtime_arg_values, core, {{"row", row}, {"spare", 99}});
      AddRuntimeArgsForNode(writer.runtime_arg_values, core, {{"spare", 98}});
      writer.advanced_options.runtime_varargs[core] = {97, row++};
    }
    ProgramArtifacts artifacts = {
        spec, {{reader, writer}, {{"x", tensors.x}, {"unused", tensors.unused}, {"y", y}}}};
    if (spoilArtifacts)
      spoilArtifacts(artifacts);
    return artifacts;
  }
};

struct Updated : Specified {
  static ProgramRunArgs override_runtime_arguments(A attributes, T, Tensor&) {
    return {{{"writer", {}, {{"addend", attributes.addend}}}}};
  }
};

class FactoryForms : public testing::Test {
protected:
  void TearDown() override {
    spoilDescriptor = nullptr;
    spoilArtifacts = nullptr;
  }

  static std::vector<uint32_t> countingFrom(uint32_t first) {
    std::vector<uint32_t> words(size_t{kRows} * kWords);
    std::iota(words.begin(), words.end(), first);
    return words;
  }

  /// All stay alive, so that each has a new address.
  Tensor make(uint32_t first) {
    kept.emplace_back(TensorSpec{{kRows, kWords}, DataType::UINT32, ops::Layout::RowMajor}, device);
    const std::vector<uint32_t> words = countingFrom(first);
    kept.back().write(std::as_bytes(std::span(words)));
    return kept.back();
  }

  template <typename Op>
  std::vector<uint32_t> run(uint32_t addend, const Tensor& x, const Tensor& unused) {
    kept.push_back(ops::launch<Op>({addend}, {x, unused}));
    std::vector<uint32_t> words(size_t{kRows} * kWords);
    kept.back().read(std::as_writable_bytes(std::span(words)));
    return words;
  }

  /// Returns how often the factory was asked.
  template <typename Op>
  int runThrice() {
    descriptions = 0;
    const size_t programs = device->programCache().programs.size();
    for (uint32_t call = 1; call <= 3; ++call)
      EXPECT_THAT(run<Op>(call, make(1000 * call), make(0)),
                  ElementsAreArray(countingFrom(1001 * call)));
    EXPECT_EQ(device->programCache().programs.size(), programs + 1);
    return descriptions;
  }

  template <typename Op>
  void expectRefusal(const char* reason, uint32_t addend = 1) {
    const auto call = [&] { run<Op>(addend, make(0), make(0)); };
    EXPECT_THAT(call, ThrowsMessage<tw::Error>(HasSubstr(reason)));
  }

  ops::DevicePtr device = std::make_shared<ops::Device>(tw::tensix::chipNamed("wormhole"));
  std::vector<Tensor> kept;
};

TEST_F(FactoryForms, AHitHasTheNewTensorsAndAttributes) {
  EXPECT_EQ(runThrice<Described>(), 3);
  EXPECT_EQ(runThrice<Overridden>(), 1);
  EXPECT_EQ(runThrice<Specified>(), 3);
  EXPECT_EQ(runThrice<Updated>(), 1);
}

struct Swapped : Overridden {
  static ProgramDescriptor create_descriptor(A attributes, T tensors, Tensor& y) {
    return Described::create_descriptor(attributes, {tensors.unused, tensors.x}, y);
  }
};

TEST_F(FactoryForms, TensorsThatWereOneOnTheMissAreToldApartOnAHit) {
  const Tensor both = make(5);
  EXPECT_THAT(run<Swapped>(1, both, both), ElementsAreArray(countingFrom(6)));
  EXPECT_THAT(run<Swapped>(2, both, make(70)), ElementsAreArray(countingFrom(72)));
}

#define SPOILT(change, reason) {[](Whole& it) { change; }, reason}

TEST_F(FactoryForms, ABadDescriptorIsRefused) {
  using Whole = ProgramDescriptor;
  const std::pair<void (*)(Whole&), const char*> cases[] = {
      SPOILT(it.kernels.pop_back(), "has no kernel on any core"),
      SPOILT(it.kernels[1].source_type = {}, "KernelDescriptor 1: there is no kernel"),
      SPOILT(it.kernels[1].core_ranges = CoreCoord(8, 0),
             "reach to (8, 0), but wormhole has 8 x 8"),
      SPOILT(it.kernels[1].emplace_runtime_args({1, 2}, {1}), "core (1, 2), where it does not run"),
      SPOILT(it.kernels[1].emplace_runtime_args({0, 0}, {1}), "two lists of runtime arguments"),
      SPOILT(it.kernels.push_back(it.kernels[1]), "need the same processor"),
      SPOILT(it.cbs[0].total_size += 4, "CBDescriptor 0: its 68 bytes are not whole pages of 64"),
      SPOILT(it.cbs[0].format_descriptors[0].tile = TileDescriptor{24}, "no tile of 24 x 32"),
      SPOILT(it.cbs.push_back(it.cbs[0]), "two circular buffers with index 0"),
      SPOILT(it.cbs[0].buffer = it.kernels[1].buffer_bindings[0].buffer, "within a shard"),
  };
  for (const auto& [change, reason] : cases) {
    spoilDescriptor = change;
    expectRefusal<Described>(reason);
  }
  expectRefusal<Described>("13 is no addend for this", 13);
}

TEST_F(FactoryForms, BadArtifactsAreRefused) {
  using Whole = ProgramArtifacts;
  const std::pair<void (*)(Whole&), const char*> cases[] = {
      SPOILT(it.spec.kernels[1].unique_id = "reader", "more than one KernelSpec 'reader'"),
      SPOILT(it.spec.work_units[0].kernels.pop_back(), "'writer': no WorkUnitSpec puts it"),
      SPOILT(it.spec.work_units.push_back(it.spec.work_units[0]), "has some of its cores"),
      SPOILT(it.spec.kernels[0].hw_config = {}, "'hw_config' names no processor"),
      SPOILT(it.spec.kernels[1].hw_config = ComputeHardwareConfig(), "'data_format_metadata'"),
      SPOILT(it.spec.kernels[1].dfb_bindings.clear(), "'rows': it has no consumer on core (0, 3)"),
      SPOILT(it.spec.kernels[1].dfb_bindings[0].endpoint_type = {}, "more than once as PRODUCER"),
      SPOILT(it.spec.dataflow_buffers.clear(), "has no DataflowBufferSpec 'rows'"),
      SPOILT(it.spec.kernels[0].compile_time_args["a b"] = 1, "'a b' is not a name in C++"),
      SPOILT(it.spec.kernels[0].compile_time_args["row"] = 1, "two things named args::row"),
      SPOILT(it.spec.kernels[0].compile_time_args.clear(), "no member named 'bytes'"),
      SPOILT(it.spec.kernels[0].semaphore_bindings.clear(), "<KernelSpec 'reader'>:7:"),
      SPOILT(it.spec.tensor_parameters[0].spec.shape[0] = 9, "'x': its spec is"),
      SPOILT(it.spec.kernels[0].tensor_bindings[0].tensor_parameter_name = "x",
             "no kernel binds it"),
      SPOILT(it.run_params.tensor_args.erase("y"), "'tensor_args' has no tensor for it"),
      SPOILT(it.run_params.kernel_run_args.pop_back(), "not given 'spare' for core (0, 3)"),
      SPOILT(it.run_params.kernel_run_args[0].common_runtime_arg_values["row"] = 1,
             "not among its"),
      SPOILT(it.spec.kernels[1].advanced_options.num_runtime_varargs = 3, "2 varargs, and takes 3"),
  };
  for (const auto& [change, reason] : cases) {
    spoilArtifacts = change;
    expectRefusal<Specified>(reason);
  }
}

TEST(SplitWork, GivesEachUnitOnceAndTheSurplusToTheFirstCores) {
  std::mt19937 random(0); // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 300; ++round) {
    const CoreCoord grid(1 + random() % 9, 1 + random() % 9);
    const uint32_t units = 1 + random() % 200;
    const bool rowWise = random() % 2 != 0;
    const auto [count, all, busier, others, more, fewer] =
        split_work_to_cores(grid, units, rowWise);
    ASSERT_EQ(count, std::min<size_t>(units, grid.x * grid.y));
    ASSERT_EQ(all.num_cores(), count);
    ASSERT_EQ(busier.num_cores() * more + others.num_cores() * fewer, units);
    for (uint32_t i = 0; i < count; ++i) {
      const CoreCoord core =
          rowWise ? CoreCoord(i % grid.x, i / grid.x) : CoreCoord(i / grid.y, i % grid.y);
      ASSERT_TRUE(all.contains(core));
      ASSERT_EQ(busier.contains(core), i < busier.num_cores());
      ASSERT_NE(busier.contains(core), others.contains(core));
    }
  }
}

} // namespace
