#include "ttl/Options.h"

#include "support/Diagnostic.h"
#include "support/Text.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace tw::ttl {
namespace {

constexpr std::string_view kAllocationStrategies =
    "multi-order-decreasing,first-fit-decreasing,best-fit-decreasing,minimum-arena";

constexpr Inert kInertOn = {.isSwitch = true, .initial = 1};
constexpr Inert kInertOff = {.isSwitch = true};
constexpr Inert kInertNumber = {};

constexpr OptionInfo kTable[] = {
    {"maximize-dst", "maximize-dst", &Options::maximizeDst,
     "Put as many tiles in a section of DST as fit. Off: one section for each tile."},
    {"fpu-binary-ops", "enable-fpu-binary-ops", &Options::fpuBinaryOps,
     "Add, subtract and multiply blocks that lie in buffers on the FPU. Off: on the SFPU. Only if "
     "the flag is given does the FPU take float32, which it cuts to TF32."},
    {"separate-output-region", "separate-output-region", &Options::separateOutputRegion,
     "Place inputs first in DST, and outputs after their footprint."},
    {"block-matmul", "use-block-matmul", &Options::blockMatmul,
     "Multiply a sub-block at a time with matmul_block. Off: matmul_tiles."},
    {"reduce-full-fp32", "reduce-full-fp32", &Options::reduceFullFp32,
     "Prefer a 32-bit DST in kernels that reduce."},
    {"matmul-full-fp32", "matmul-full-fp32", &Options::matmulFullFp32,
     "Prefer a 32-bit DST in kernels that multiply matrices."},
    {"compiler-dfbs", "compiler-dfbs", &Options::compilerBuffers,
     "Let the compiler add buffers for intermediate values. Off: an error where one is needed."},
    {"l1-budget", "l1-budget-override", &Options::l1Budget,
     "Bytes of L1 for the buffers of each node; 0 means all that the chip has free."},
    {"reuse-user-dfbs", "reuse-user-dfbs", &Options::reuseUserBuffers,
     "Let buffers share memory: those that a reset or a reconfiguration separates and, if they do "
     "not fit otherwise, those that one kernel uses at different times."},
    {"accumulation-strategy", "accumulation-strategy", &Options::accumulation,
     "Where a loop's sum of products is kept. auto and dst: in DST if it fits. l1-pack: in L1.",
     "auto,dst,l1-pack"},
    {"strict-f32-acc", "strict-f32-acc", &Options::strictF32Accumulation,
     "An error, rather than a warning, where a loop's sum is rounded to 16 bits at every step."},
    {"pipe-global-semaphores-only", "pipe-global-semaphores-only", &Options::globalSemaphoresOnly,
     "Count the arrivals of pipes in scratch memory, and leave all semaphore ids free."},

    {"dynamic-noc", "dynamic-noc", &Options::dynamicNoc,
     "Let both data-movement kernels use either NoC, if one of them calls external C++."},
    {"subblock-sync", "subblock-sync", kInertOff,
     "No effect: blocks are reserved and pushed as the program says."},
    {"auto-sync", "auto-sync", Inert{.isSwitch = true, .newerFlag = "subblock-sync"},
     "No effect: the older name of the option above."},
    {"combine-pack-tiles", "combine-pack-tiles", kInertOn,
     "No effect: a section always packs in one loop, with explicit indices."},
    {"pipe-computed-addresses", "pipe-computed-addresses", kInertOn,
     "No effect: a receiver always publishes its address, in the one word that posts the receive."},
    {"pipe-capacity-sync", "pipe-capacity-sync", kInertOn,
     "No effect: every transfer has a post of its own."},
    {"pipe-batch-tiles", "pipe-batch-tiles", kInertNumber, "No effect: transfers are not grouped."},
    {"dfb-exact-coloring-search-limit", "exact-coloring-search-limit", kInertNumber,
     "No effect: lifetimes are intervals, which need no search."},
    {"unsafe-assume-dfb-allocation-groups", "unsafe-assume-allocation-groups", kInertOff,
     "No effect: buffers are shared only where that is proven safe."},
    {"specialize-cores", "specialize-cores", kInertOff,
     "No effect: all nodes run one kernel, which finds its part from its coordinates."},
    {"auto-sync-user-dfbs", "auto-sync-user-dfbs", kInertOn,
     "No effect: a release that the program leaves out is always supplied."},
    {"memory-model", "memory-model", kInertNumber,
     "No effect: every buffer is one of Metalium's circular buffers.",
     "metal-cb,compiler-sram,compiler-l1"},
    {"sram-allocation-mode", "sram-allocation-mode", kInertNumber,
     "No effect: a buffer has one address on all nodes.", "uniform,per-node"},
    {"sram-allocation-strategy", "sram-allocation-strategy", kInertNumber,
     "No effect: buffers of different phases are placed by first fit, the largest first.",
     kAllocationStrategies},
    {"l1-allocation-strategy", "l1-allocation-strategy",
     Inert{.newerFlag = "sram-allocation-strategy"},
     "No effect: the older name of the option above.", kAllocationStrategies},
    {"sram-minimum-arena-search-limit", "sram-minimum-arena-search-limit", kInertNumber,
     "No effect: placing the buffers needs no search."},
    {"sram-allocation-report", "sram-allocation-report", kInertOff,
     "No effect: the report page shows the buffers."},
};

std::string_view keyOf(const OptionInfo& option) {
  const std::string_view newer = std::get<Inert>(option.field).newerFlag;
  return newer.empty() ? option.flag : newer;
}

void set(Options& options, const OptionInfo& option, uint32_t value) {
  if (const auto* flag = std::get_if<bool Options::*>(&option.field)) {
    options.** flag = value != 0;
    if (*flag == &Options::fpuBinaryOps)
      options.fpuFloat32 = value != 0;
  } else if (const auto* number = std::get_if<uint32_t Options::*>(&option.field)) {
    options.** number = value;
  } else {
    options.inert[keyOf(option)] = value;
  }
}

void setNumber(Options& options, const OptionInfo& option, llvm::StringRef text,
               std::string_view spelling, std::string_view origin) {
  uint32_t value = 0;
  if (!option.choices.empty()) {
    llvm::SmallVector<llvm::StringRef> choices;
    llvm::StringRef(option.choices).split(choices, ',');
    value = std::ranges::find(choices, text) - choices.begin();
    if (value == choices.size())
      throw Error(ErrorKind::Value, concat(spelling, " in ", origin, " needs one of {",
                                           option.choices, "}, not '", text.str(), "'"));
  } else if (text.getAsInteger(10, value))
    throw Error(ErrorKind::Value,
                concat(spelling, " in ", origin, " needs a whole number, not '", text.str(), "'"));
  set(options, option, value);
}

std::string suggestion(llvm::StringRef word) {
  const auto distance = [&](const OptionInfo& option) { return word.edit_distance(option.flag); };
  const OptionInfo& nearest = *std::ranges::min_element(kTable, {}, distance);
  constexpr unsigned kTypingSlip = 3;
  return distance(nearest) <= kTypingSlip ? concat("the nearest is ", nearest.usage())
                                          : "run the script with --ttl-help to list the options";
}

} // namespace

bool OptionInfo::isSwitch() const {
  const auto* inert = std::get_if<Inert>(&field);
  return inert ? inert->isSwitch : std::holds_alternative<bool Options::*>(field);
}

uint32_t OptionInfo::valueIn(const Options& options) const {
  if (const auto* member = std::get_if<bool Options::*>(&field))
    return options.**member;
  if (const auto* member = std::get_if<uint32_t Options::*>(&field))
    return options.**member;
  const auto given = options.inert.find(keyOf(*this));
  return given == options.inert.end() ? std::get<Inert>(field).initial : given->second;
}

std::string OptionInfo::usage() const {
  if (!choices.empty())
    return concat("--ttl-", flag, " {", choices, '}');
  return isSwitch() ? concat("--ttl-", flag, ", --no-ttl-", flag) : concat("--ttl-", flag, " N");
}

std::string OptionInfo::defaultText() const {
  if (!choices.empty())
    return std::string(choices.substr(0, choices.find(',')));
  const uint32_t value = valueIn(Options());
  if (isSwitch())
    return value != 0 ? "on" : "off";
  return concat(value);
}

std::span<const OptionInfo> optionTable() { return kTable; }

void applyFlags(Options& options, std::span<const std::string> words, std::string_view origin,
                Unknown unknown) {
  for (size_t i = 0; i < words.size(); ++i) {
    auto [name, value] = llvm::StringRef(words[i]).split('=');
    const bool hasValue = name.size() != words[i].size();
    const bool negated = name.consume_front("--no-ttl-");
    const bool ours = negated || name.consume_front("--ttl-");
    const auto* option = std::ranges::find(kTable, std::string_view(name), &OptionInfo::flag);
    if (!ours || option == std::end(kTable) || (negated && !option->isSwitch())) {
      if (unknown == Unknown::Ignore)
        continue;
      throw Error(ErrorKind::Value, concat("unknown compiler option '", words[i], "' in ", origin),
                  suggestion(name));
    }
    if (!option->isSwitch()) {
      if (!hasValue && i + 1 < words.size())
        value = words[++i];
      setNumber(options, *option, value, concat("--ttl-", option->flag), origin);
    } else if (hasValue) {
      throw Error(ErrorKind::Value, concat("'", words[i], "' in ", origin, " takes no value"),
                  "write one of " + option->usage());
    } else {
      set(options, *option, !negated);
    }
  }
}

void applyPipelineOption(Options& options, std::string_view name, std::string_view value) {
  const auto* option = std::ranges::find(kTable, name, &OptionInfo::pipelineName);
  if (option == std::end(kTable))
    throw Error(ErrorKind::Value, concat("the pipeline has no option '", name, "'"));
  if (!option->isSwitch())
    setNumber(options, *option, value, name, "the pipeline");
  else if (value.empty() || value == "true" || value == "1" || value == "false" || value == "0")
    set(options, *option, value != "false" && value != "0");
  else
    throw Error(ErrorKind::Value, concat(name, " must be true or false, not '", value, "'"));
}

std::string optionHelp() {
  std::string text =
      "TT-Lang compiler options. The command line overrides TTLANG_COMPILER_OPTIONS,\n"
      "which overrides options=\"...\".\n\n";
  for (const OptionInfo& option : kTable)
    text += concat("  ", option.usage(), "  (default: ", option.defaultText(), ")\n      ",
                   option.help, '\n');
  return text + "  --ttl-help, --ttl-version\n      Print this list, or the version, and exit.\n";
}

} // namespace tw::ttl
