#include "tpc/sim/Kernel.h"

#include "support/Text.h"
#include "support/host/Cpu.h"
#include "tpc/isa/Encoding.h"
#include "tpc/isa/Sources.h"
#include "tpc/sim/Inquiry.h"
#include "tpc/sim/Printf.h"

#include <future>
#include <utility>

namespace tw::tpc::sim {
namespace {

constexpr uint64_t kBytesPerBox = 1 << 20;
constexpr uint64_t kMostBoxes = 1 << 20;
constexpr size_t kMostBundles = 1 << 20;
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

uint64_t bytesOf(const Bound& bound) {
  uint64_t bytes = 0;
  for (const Array& array : bound.arrays)
    bytes += std::min(array.bytes(), membersOf(array.sizes) * laneBytes(array.type));
  return bytes;
}

void checkTensorCount(const Bound& bound, const Code& code) {
  const bool prints = code.object.metadata && code.object.metadata->printfUsed;
  const size_t tensors = bound.arrays.size() + prints + (bound.scalars.size() > kScalarArguments);
  if (const uint32_t most = generationOf(code.arch).tensors; tensors > most)
    throw Error(ErrorKind::Value, concat("this run needs ", tensors, " tensors, and ",
                                         name(code.arch), " has ", most));
}

Cut cutFor(const RunOptions& options, uint64_t bytes, const Clock& clock) {
  const uint64_t boxes =
      options.boxes.value_or(std::clamp<uint64_t>(bytes / kBytesPerBox, 1, clock.cores));
  const Coordinates parts = options.cuts.value_or(partsFor(options.indexSpace, boxes));
  Cut cut = cutInto(options.indexSpace, options.isIndivisible ? Box{}.size : parts);
  if (cut.count > kMostBoxes)
    throw Error(ErrorKind::Value, concat("a run can have at most ", kMostBoxes, " boxes"));
  return cut;
}

class Launch {
public:
  Launch(Blocks& blocks, const TensorUse& use, const Bound& bound, const RunOptions& options)
      : blocks(blocks), code(blocks.code), use(use), bound(bound), options(options),
        cut(cutFor(options, bytesOf(bound), clockOf(code.arch))), regions(bound.arrays, use),
        sandbox(bound, regions), stopAt(cut.count), printed(cut.count) {
    for (uint64_t number = 0; number < cut.count; ++number)
      result.boxes.push_back({cut.box(number)});
    result.runsByBundle.resize(code.size());
    result.waitsByBundle.resize(code.size());
    result.iterationsByBundle.resize(code.size());
    result.hasEvents = options.keepEvents;
    limits = {.patience =
                  options.mostBundles.value_or(kPatience + kPatiencePerByte * bytesOf(bound)),
              .bundles = options.mostBundles.value_or(UINT64_MAX),
              .loopRuns = options.keepEvents ? kLoopRuns / std::max<size_t>(cut.count, 1) : 0};
  }

  Run run() {
    const size_t wanted = options.threads ? options.threads : host::usableProcessors();
    onThreads(
        std::min<size_t>(use.needsOrder ? 1 : std::max<size_t>(wanted, 1), cut.count),
        [this] { work(); },
        [this] {
          return concat(std::min<size_t>(next, cut.count), " of ", cut.count, " boxes begun");
        });
    for (size_t box = 0; box < printed.size() && box <= stopAt; ++box)
      if (options.print && !printed[box].empty())
        options.print(printed[box]);

    std::vector<Diagnostic> warnings;
    for (auto& [box, warning] : warningsByBox)
      if (box <= stopAt)
        warnings.push_back(std::move(warning));
    const Inquiry inquiry{
        blocks, use, options, cut, evidence, sandbox, [this] { return stopAt == 0; }};
    const auto inquire = [&] {
      try {
        inquiry.hold(warnings);
      } catch (const Error& error) {
        fault = error.diagnostic();
      }
    };
    if (!fault && inquiry.isNeeded())
      onThreads(1, inquire, [] { return "checking the accesses"; });
    warn(warnings);
    if (fault)
      throw Error(std::move(*fault));
    result.cycles = giveToCores(result.boxes, clockOf(code.arch));
    return std::move(result);
  }

private:
  /// The threads are the simulator's own, so a core may change their rounding mode.
  void onThreads(size_t count, const std::function<void()>& task, const Progress& progress) {
    std::vector<std::future<void>> workers;
    try {
      while (workers.size() < count)
        workers.push_back(std::async(std::launch::async, task));
      for (std::future<void>& worker : workers) {
        while (worker.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
          if (options.poll)
            options.poll([&] { return concat(code.path, ": ", progress()); });
        worker.get();
      }
    } catch (...) {
      stopAt = 0;
      throw;
    }
  }

  void work() {
    StallModel stalls(code.arch, code.size());
    Runner runner(blocks, bound, regions, options.severities, limits, &stalls);
    for (size_t index = next++; index < stopAt; index = next++)
      runBox(runner, stalls, index);

    const std::scoped_lock lock(mutex);
    blocks.addRuns(runner.interpreter.runsByBlock, result.runsByBundle);
    for (uint32_t bundle = 0; bundle < code.size(); ++bundle) {
      result.waitsByBundle[bundle] += stalls.byBundle[bundle];
      result.iterationsByBundle[bundle] += runner.interpreter.iterationsByBundle[bundle];
    }
    result.bytesRead += runner.core.bytesRead;
    result.bytesWritten += runner.core.bytesWritten;
    evidence.footprint.add(std::move(runner.monitor.footprint));
    std::ranges::transform(evidence.doubts, runner.findings.doubts, evidence.doubts.begin(),
                           std::plus());
  }

  void runBox(Runner& runner, const StallModel& stalls, size_t index) {
    BoxRun& box = result.boxes[index];
    try {
      box.bundles = runner.run(box.box, [&] { return index >= stopAt; });
      box.waits = runner.interpreter.waits;
      box.bytesMoved = stalls.bytesMoved;
      box.loops = runner.interpreter.loopRuns;
    } catch (const Error& error) {
      fail(index, error.diagnostic());
    }
    const std::span<uint32_t> records = runner.records;
    const size_t used = formatRecords(records, printed[index]);
    if (!records.empty() && records.back() != 0)
      fail(index, {.message = concat("'", code.path, "' prints more than the ",
                                     records.size_bytes() >> 20, " MB that printf's buffer holds"),
                   .hint = "print less, or cut the index space into more boxes"});
    std::ranges::fill(records.first(used), 0);

    const std::scoped_lock lock(mutex);
    evidence.bundles += box.bundles;
    for (Diagnostic& warning : std::exchange(runner.findings.warnings, {}))
      warningsByBox.emplace(index, std::move(warning));
  }

  /// Earlier boxes go on, so which fault is reported does not depend on the threads.
  void fail(size_t index, Diagnostic diagnostic) {
    const std::scoped_lock lock(mutex);
    if (index >= stopAt)
      return;
    stopAt = index;
    const Box& box = result.boxes[index].box;
    if (result.boxes.size() > 1 && diagnostic.check != info(Check::TpcAccessPattern).name)
      diagnostic.notes.push_back({{},
                                  concat("in the box of size ", shapeText(box.size), " at ",
                                         shapeText(box.offset), " of the index space")});
    fault = std::move(diagnostic);
  }

  /// Gives the first of each check at each place.
  void warn(std::span<const Diagnostic> warnings) const {
    std::set<std::tuple<std::string, std::string, uint32_t, uint32_t>> seen;
    for (const Diagnostic& each : warnings)
      if (options.warn &&
          seen.emplace(each.check, each.location.file, each.location.line, each.location.column)
              .second)
        options.warn(each);
  }

  Blocks& blocks;
  const Code& code;
  const TensorUse& use;
  const Bound& bound;
  const RunOptions& options;
  const Cut cut;
  const Regions regions;
  const Sandbox sandbox;
  Limits limits;

  std::atomic<size_t> next = 0;
  std::atomic<size_t> stopAt;       ///< The first box that is not to run, or has failed.
  std::vector<std::string> printed; ///< By box.
  std::mutex mutex;
  std::optional<Diagnostic> fault;
  std::multimap<size_t, Diagnostic> warningsByBox;
  Evidence evidence;
  Run result;
};

} // namespace

Kernel::Kernel(Object object, const std::string& path, std::optional<Arch> arch)
    : code(codeOf(std::move(object), path, arch)), blocks(code), use(code) {}

Run Kernel::run(std::span<const Argument> arguments, const RunOptions& options) {
  return run(sim::bind(code, arguments), options);
}

Run Kernel::run(const Bound& arguments, const RunOptions& options) {
  rememberSources(code.object);
  checkTensorCount(arguments, code);
  return Launch(blocks, use, arguments, options).run();
}

} // namespace tw::tpc::sim
