#include "tpc/sim/Kernel.h"

#include "support/Text.h"
#include "support/host/Cpu.h"
#include "tpc/isa/Encoding.h"
#include "tpc/isa/Sources.h"
#include "tpc/sim/Printf.h"

#include <future>

namespace tw::tpc::sim {
namespace {

constexpr uint64_t kBytesPerBox = 1 << 20;
constexpr uint64_t kMostBoxes = 1 << 20;
constexpr size_t kMostBundles = 1 << 20;
constexpr uint32_t kPrintfWords = 1 << 22;
constexpr size_t kLoopRuns = 100'000;
/// A box is given this many bundles, and this many more for each byte of the arrays.
constexpr uint64_t kPatience = 200'000'000;
constexpr uint64_t kPatiencePerByte = 100;

Code codeOf(Object object, const std::string& path, std::optional<Arch> asked) {
  const std::optional<Arch> named = object.arch();
  if (named && asked && named != asked)
    throw Error(ErrorKind::Value,
                concat("'", path, "' is a kernel for ", name(*named), ", not for ", name(*asked)));
  if (!named && !asked)
    throw Error(ErrorKind::Value, concat("'", path, "' does not say which generation it is for"),
                "pass march=, which is " + namesOf(kEveryArch));
  if (object.text.size() / kBundleBytes == 0)
    throw Error(ErrorKind::Value, concat("'", path, "' holds no code"));
  if (object.text.size() / kBundleBytes > kMostBundles)
    throw Error(ErrorKind::Value, concat("'", path, "' holds ", object.text.size() / kBundleBytes,
                                         " bundles, and the simulator takes ", kMostBundles));
  return {named ? *named : *asked, std::move(object), path};
}

/// The outer dimensions are cut first, so the boxes come in the order of a nest of loops.
Coordinates cutsFor(const Coordinates& space, uint64_t boxes) {
  Coordinates cuts;
  for (size_t dim = kDims; dim-- > 0;) {
    cuts[dim] = std::clamp<uint64_t>(space[dim], 1, boxes);
    boxes /= cuts[dim];
  }
  return cuts;
}

std::vector<BoxRun> cutIntoBoxes(const Coordinates& space, const Coordinates& cuts) {
  std::vector<BoxRun> boxes(std::ranges::count(space, 0) == 0 ? 1 : 0);
  for (size_t dim = kDims; dim-- > 0;) {
    const uint64_t parts = std::min(cuts[dim], space[dim]);
    if (boxes.size() * parts > kMostBoxes)
      throw Error(ErrorKind::Value, concat("a run can have at most ", kMostBoxes, " boxes"));
    std::vector<BoxRun> smaller;
    for (const BoxRun& outer : boxes) {
      for (uint64_t part = 0; part < parts; ++part) {
        Box& box = smaller.emplace_back(outer).box;
        box.offset[dim] = part * space[dim] / parts;
        box.size[dim] = (part + 1) * space[dim] / parts - box.offset[dim];
      }
    }
    boxes = std::move(smaller);
  }
  return boxes;
}

/// Boxes that add into the same memory would round differently in another order.
bool needsOrder(const Code& code) {
  const Generation& generation = generationOf(code.arch);
  bool needs = false;
  code.forEachInstruction([&](uint32_t, const Instruction& store) {
    const uint32_t offset =
        (store.a.value - generation.mmio.descriptors) % generation.mmio.descriptorBytes;
    const bool configures =
        store.op == Op::StL && store.has(Switch::Mmio) &&
        (!store.a.isImm() || (generation.tensorAt(store.a.value) < generation.tensors &&
                              offset == MmioMap::kConfiguration));
    needs |= configures || (isStore(store.op) && store.d.present());
  });
  return needs;
}

uint32_t vectorMemoryOf(const Code& code) {
  bool looksUp = code.object.metadata && code.object.metadata->specialFunctionUsed;
  code.forEachInstruction(
      [&](uint32_t, const Instruction& instruction) { looksUp |= isLookup(instruction.op); });
  return looksUp ? kVectorMemoryBesideTables : kVectorMemoryBytes;
}

class Launch {
public:
  Launch(Blocks& blocks, Bound given, const RunOptions& options)
      : blocks(blocks), code(blocks.code), bound(std::move(given)), options(options),
        prints(code.object.metadata && code.object.metadata->printfUsed) {
    const size_t tensors = bound.arrays.size() + prints + (bound.scalars.size() > kScalarArguments);
    if (const uint32_t most = generationOf(code.arch).tensors; tensors > most)
      throw Error(ErrorKind::Value, concat("this run needs ", tensors, " tensors, and ",
                                           name(code.arch), " has ", most));
    uint64_t bytes = 0;
    for (const Array& array : bound.arrays)
      bytes += array.bytes();
    const uint64_t boxes =
        options.boxes.value_or(std::clamp<uint64_t>(bytes / kBytesPerBox, 1, kCores));
    const Coordinates cuts = options.cuts.value_or(cutsFor(options.indexSpace, boxes));
    result.boxes = cutIntoBoxes(options.indexSpace, options.isIndivisible ? Box{}.size : cuts);
    result.runsByBundle.resize(code.size());
    result.hasEvents = options.keepEvents;
    printed.resize(result.boxes.size());
    stopAt = result.boxes.size();
    limits = {.patience = options.mostBundles.value_or(kPatience + kPatiencePerByte * bytes),
              .bundles = options.mostBundles.value_or(UINT64_MAX),
              .loopRuns = options.keepEvents ? kLoopRuns / std::max<size_t>(printed.size(), 1) : 0};
  }

  Run run() {
    const size_t wanted = options.threads ? options.threads : host::usableProcessors();
    const size_t threads =
        std::min(needsOrder(code) ? 1 : std::max<size_t>(wanted, 1), printed.size());
    std::vector<std::future<void>> workers;
    try {
      while (workers.size() < threads)
        workers.push_back(std::async(std::launch::async, [this] { work(); }));
      for (std::future<void>& worker : workers) {
        while (worker.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
          if (options.poll)
            options.poll([&] {
              return concat(code.path, ": ", std::min<size_t>(next, printed.size()), " of ",
                            printed.size(), " boxes begun");
            });
        worker.get();
      }
    } catch (...) {
      stopAt = 0;
      throw;
    }
    for (size_t box = 0; box < printed.size() && box <= stopAt; ++box)
      if (options.print && !printed[box].empty())
        options.print(printed[box]);
    if (fault)
      throw Error(std::move(*fault));
    for (const BoxRun& box : result.boxes)
      result.cycles = std::max(result.cycles, box.bundles);
    return std::move(result);
  }

private:
  /// A worker's thread is its own, so the core may change its rounding mode.
  void work() {
    std::vector<Array> arrays = bound.arrays;
    // Pages that are never printed to are never mapped.
    const std::unique_ptr<uint32_t, decltype(&std::free)> buffer(
        static_cast<uint32_t*>(std::calloc(prints ? kPrintfWords : 1, sizeof(uint32_t))),
        std::free);
    if (!buffer)
      throw std::bad_alloc();
    const std::span records(buffer.get(), prints ? kPrintfWords : 0);
    if (prints)
      arrays.push_back({.name = "printf's buffer",
                        .data = std::as_writable_bytes(records).data(),
                        .sizes = {1, kPrintfWords, 1, 1, 1},
                        .writable = true});
    if (bound.scalars.size() > kScalarArguments)
      arrays.push_back(
          {.name = "the scalar arguments",
           .data = reinterpret_cast<std::byte*>(&bound.scalars[kScalarArguments]),
           .sizes = {static_cast<uint32_t>(bound.scalars.size() - kScalarArguments), 1, 1, 1, 1},
           .checkedDims = 1});

    Core core(code.arch, blocks.steps.constants, vectorMemoryOf(code), arrays);
    Interpreter interpreter(blocks, core, limits);
    for (size_t index = next++; index < stopAt; index = next++) {
      BoxRun& box = result.boxes[index];
      core.reset(box.box, bound.scalars);
      try {
        box.bundles = interpreter.run([&] { return index >= stopAt; });
        box.loops = interpreter.loopRuns;
      } catch (const Error& error) {
        fail(index, error.diagnostic());
      }
      const size_t used = formatRecords(records, printed[index]);
      if (prints && records.back() != 0)
        fail(index,
             {.message = concat("'", code.path, "' prints more than the ",
                                records.size_bytes() >> 20, " MB that printf's buffer holds"),
              .hint = "print less, or cut the index space into more boxes"});
      std::ranges::fill(records.first(used), 0);
    }
    const std::scoped_lock lock(mutex);
    blocks.addRuns(interpreter.runsByBlock, result.runsByBundle);
    result.bytesRead += core.bytesRead;
    result.bytesWritten += core.bytesWritten;
  }

  /// Earlier boxes go on, so which fault is reported does not depend on the threads.
  void fail(size_t index, Diagnostic diagnostic) {
    const std::scoped_lock lock(mutex);
    if (index >= stopAt)
      return;
    stopAt = index;
    const Box& box = result.boxes[index].box;
    if (result.boxes.size() > 1)
      diagnostic.notes.push_back({{},
                                  concat("in the box of size ", shapeText(box.size), " at ",
                                         shapeText(box.offset), " of the index space")});
    fault = std::move(diagnostic);
  }

  Blocks& blocks;
  const Code& code;
  Bound bound;
  const RunOptions& options;
  const bool prints;
  Limits limits;

  std::atomic<size_t> next = 0;
  std::atomic<size_t> stopAt = 0;   ///< The first box that is not to run, or has failed.
  std::vector<std::string> printed; ///< By box.
  std::mutex mutex;
  std::optional<Diagnostic> fault;
  Run result;
};

} // namespace

Kernel::Kernel(Object object, const std::string& path, std::optional<Arch> arch)
    : code(codeOf(std::move(object), path, arch)), blocks(code) {}

Run Kernel::run(std::span<const Argument> arguments, const RunOptions& options) {
  return run(sim::bind(code, arguments), options);
}

Run Kernel::run(Bound arguments, const RunOptions& options) {
  rememberSources(code.object);
  return Launch(blocks, std::move(arguments), options).run();
}

} // namespace tw::tpc::sim
