// TTLANG_AUTO_PROFILE: each thread's source with its cycles, and what limits the launch.

#include "support/Text.h"
#include "trace/Format.h"
#include "trace/Verdict.h"

namespace tw::trace {
namespace {

constexpr size_t kWidth = 100;
constexpr size_t kSourceColumn = 26;
/// Lines without cycles are listed if no more than this many lie between two that have some.
constexpr uint32_t kLongestGap = 12;

class LineProfile {
public:
  LineProfile(const Report& report, const FileReader& reader, bool colour)
      : report(report), sources(reader), colour(colour), totals(report.threads.size()),
        usesByLine(report.lines.size()) {
    for (uint32_t thread = 0; thread < totals.size(); ++thread) {
      totals[thread].cycles = report.cyclesOf(thread);
      longest = std::max(longest, totals[thread].cycles.total());
    }
    for (const Line& line : report.lines)
      totals[line.thread].runs += line.runs.count;
    for (const Use& use : report.uses)
      if (use.action <= Action::Pop)
        usesByLine[use.line].push_back(&use);
  }

  std::string run() {
    uint64_t runs = 0;
    for (const Total& total : totals)
      runs += total.runs;
    print("\n{0}\nTTLANG AUTO-PROFILE REPORT\n{0}\n\n", rule);
    print("Operation: {} ({} cycles on {}; the figures below are sums over nodes)\n",
          printable(report.name), grouped(report.cycles),
          counted(report.nodes.size(), "node") + chipText(report));
    text += operationText(report);
    print("Total operations: {}\nLongest thread: {} cycles\n\n", runs, grouped(longest));
    for (uint32_t thread = 0; thread < totals.size(); ++thread)
      listThread(thread);
    if (!report.bundles) {
      summarise();
      compareWork();
    }
    giveVerdict();
    return std::move(text);
  }

private:
  struct Total {
    StateCycles cycles;
    uint64_t runs = 0;
  };

  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text), format, std::forward<Arguments>(arguments)...);
  }

  std::string painted(const std::string& words, std::string_view code) const {
    return colour && !code.empty() ? fmt::format("\033[{}m{}\033[0m", code, words) : words;
  }
  std::string bufferText(uint32_t buffer) const {
    return painted(printable(report.buffers[buffer].name), fmt::format("{}", 31 + buffer % 6));
  }
  std::string kernelText(uint32_t thread) const {
    return fmt::format("[{}]", printable(report.kernelOf(thread).name));
  }
  static double percentOf(Cycles part, Cycles whole) {
    return whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  }

  void listThread(uint32_t thread) {
    const Cycles cycles = totals[thread].cycles.total();
    print("{0}\nTHREAD: {1:<10} {2} ({3} ops, {4} cycles, {5:.1f}% of total)\n{0}\n\n", rule,
          report.threads[thread].processor, kernelText(thread), totals[thread].runs,
          grouped(cycles), percentOf(cycles, longest));
    print("LINE   %TIME   CYCLES     SOURCE\n{:-<6} {:-<7} {:-<10} {:-<70}\n", "", "", "", "");

    std::map<std::string, std::map<uint32_t, uint32_t>> files;
    for (uint32_t index = 0; index < report.lines.size(); ++index)
      if (const Line& line = report.lines[index]; line.thread == thread && line.runs.count != 0)
        files[line.location.file][line.location.line] = index;
    for (const auto& [file, lines] : files) {
      if (files.size() > 1)
        print("{:{}}{}\n", "", kSourceColumn, painted(printable(file) + ":", "1"));
      const std::vector<std::string>& source = sources.linesOf(file, report.kernelOf(thread));
      const auto sourceAt = [&](uint32_t number) {
        return number - 1 < source.size() ? printable(source[number - 1]) : "";
      };
      uint32_t next = lines.begin()->first;
      for (const auto& [number, index] : lines) {
        if (number - next > kLongestGap)
          print("...\n");
        else
          for (; next < number; ++next)
            if (const std::string code = sourceAt(next); !code.empty())
              print("{:<{}}{}\n", next, kSourceColumn, code);
        listLine(index, sourceAt(number));
        next = number + 1;
      }
    }
    print("\n");
  }

  void listLine(uint32_t index, const std::string& code) {
    const Line& line = report.lines[index];
    const Durations& runs = line.runs;
    const std::vector<const Use*>& uses = usesByLine[index];
    std::string cycles = grouped(runs.total);
    std::string remark;
    if (uses.empty() && runs.count > 1 && runs.least == runs.most) {
      cycles = grouped(runs.least);
      remark = fmt::format("(x{} = {} cycles)  ", runs.count, grouped(runs.total));
    } else if (uses.empty() && runs.count > 1) {
      cycles = grouped(runs.least) + "-" + grouped(runs.most);
      remark = fmt::format("(x{}, avg={:.1f}, total={})  ", runs.count,
                           static_cast<double>(runs.total) / static_cast<double>(runs.count),
                           grouped(runs.total));
    }
    remark += fmt::format("[busy {}, stalled {}]", grouped(line.cycles.busy()),
                          grouped(line.cycles.stalled()));
    const double share = percentOf(runs.total, totals[line.thread].cycles.total());
    const std::string row =
        fmt::format("{:<6} {:>5.1f}%  {:<10} {}", line.location.line, share, cycles, code);
    print("{}  {}\n",
          painted(row, share >= 25   ? "1;31"
                       : share >= 10 ? "33"
                                     : ""),
          painted(remark, "2"));
    const size_t indent = kSourceColumn + std::min(code.find_first_not_of(' '), code.size()) + 2;
    for (const Use* use : uses)
      print("{:{}}{} {}\n", "", indent, use == uses.back() ? "╰─" : "├─", useText(*use));
  }

  std::string useText(const Use& use) const {
    constexpr const char* kNames[] = {"cb_reserve", "cb_push", "cb_wait", "cb_pop"};
    const auto action = static_cast<size_t>(use.action);
    // A `with` statement releases at its end what its own line has acquired.
    const bool implicit =
        (use.action == Action::Push || use.action == Action::Pop) &&
        report.kernelOf(report.lines[use.line].thread).generated &&
        std::ranges::any_of(usesByLine[use.line], [&](const Use* other) {
          return other->buffer == use.buffer && static_cast<size_t>(other->action) == action - 1;
        });
    std::string words =
        fmt::format("{} {}{} (x{}) {}", grouped(use.cycles), kNames[action],
                    implicit ? " (implicit)" : "", use.calls, bufferText(use.buffer));
    const Use* other =
        report.useOf(use.buffer, use.action == Action::Wait ? Action::Push : Action::Pop);
    if (use.stalled != 0 && other) {
      const Line& line = report.lines[other->line];
      words += fmt::format(", {} of them waiting for line {} ({})", grouped(use.stalled),
                           line.location.line, printable(report.kernelOf(line.thread).name));
    }
    return words;
  }

  void summarise() {
    print("{0}\nTHREAD SUMMARY\n{0}\n", rule);
    for (uint32_t thread = 0; thread < totals.size(); ++thread) {
      const StateCycles& cycles = totals[thread].cycles;
      print("  {:<12}{:>20} {:>10} cycles ({:>3} ops) [{:>5.1f}%]  busy {}, stalled {}\n",
            report.threads[thread].processor, kernelText(thread), grouped(cycles.total()),
            totals[thread].runs, percentOf(cycles.total(), longest), grouped(cycles.busy()),
            grouped(cycles.stalled()));
    }
  }

  void compareWork() {
    print("\nROOFLINE ANALYSIS\n{}\n", rule);
    constexpr std::string_view kRow = "  {:<12} {:>10}   - {:>10}   = {:>10}\n";
    const std::string dashes(10, '-');
    print(kRow, "Thread", "Total", "Sync Waits", "Work");
    print(kRow, dashes + "--", dashes, dashes, dashes);
    struct Side {
      Cycles work = 0;
      std::string_view processor;
    } memory, compute;
    for (uint32_t thread = 0; thread < totals.size(); ++thread) {
      const StateCycles& cycles = totals[thread].cycles;
      const std::string& processor = report.threads[thread].processor;
      print(kRow, processor, grouped(cycles.total()), grouped(cycles.total() - cycles.work()),
            grouped(cycles.work()));
      if (Side& side = report.threads[thread].movesData ? memory : compute;
          cycles.work() > side.work)
        side = {cycles.work(), processor};
    }
    print("\n");
    if (memory.work != 0)
      print("  Memory:  {:>10} cycles  ({})\n", grouped(memory.work), memory.processor);
    if (compute.work != 0)
      print("  Compute: {:>10} cycles  ({})\n", grouped(compute.work), compute.processor);
    const auto [less, more] = std::minmax(memory.work, compute.work);
    if (more == 0)
      return;
    if (less == more)
      print("\n  Perfectly balanced!\n");
    else
      print("\n  {:.0f}% {} bound\n", percentOf(more - less, more),
            more == memory.work ? "memory" : "compute");
    constexpr int kScale = 39;
    const auto left = static_cast<int>(percentOf(memory.work, less + more) / 100 * kScale);
    print("  Compute ├{:─<{}}●{:─<{}}┤ Memory\n", "", left, "", kScale - left);
    print("          {} cycles{:28}{} cycles\n\n", grouped(compute.work), "", grouped(memory.work));
  }

  void giveVerdict() {
    const Verdict verdict = judge(report);
    print("VERDICT\n{}\n  {}.\n  {}\n", rule, painted(printable(verdict.headline), "1"),
          printable(verdict.reason));
    for (const std::string& advice : verdict.advice)
      print("  - {}\n", printable(advice));
    print("\n{}\n", rule);
  }

  const Report& report;
  Sources sources;
  const bool colour;
  const std::string rule = std::string(kWidth, '=');
  std::vector<Total> totals; ///< By thread.
  std::vector<std::vector<const Use*>> usesByLine;
  Cycles longest = 0;
  std::string text;
};

} // namespace

std::string lineProfile(const Report& report, const FileReader& reader, bool colour) {
  return LineProfile(report, reader, colour).run();
}

} // namespace tw::trace
