#include "tpc/frontend/Options.h"

#include "support/Text.h"
#include "tpc/frontend/language/Headers.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace tw::tpc::frontend {
namespace {

[[noreturn]] void refuse(std::string message, std::string hint = {}) {
  throw Error(ErrorKind::Value, std::move(message), std::move(hint));
}

/// An option and its value, as given on the command line.
struct Given {
  std::string_view name;
  std::string value;

  unsigned number(unsigned least, unsigned most) const {
    unsigned parsed = 0;
    const char* end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, parsed);
    if (error != std::errc() || stop != end || parsed < least || parsed > most)
      refuse(fmt::format("invalid value '{}' for '{}'", value, name),
             fmt::format("it takes a number from {} to {}", least, most));
    return parsed;
  }
  uint32_t kilobytes() const { return number(0, 1024) * 1024; }
};

struct Parsed : Options {
  std::optional<Language> language;
  std::string march, mtune, mcpu;

  void stopAt(Stage last) { stage = std::min(stage, last); }
};

enum class Takes : uint8_t {
  Nothing,
  Joined, ///< `-Wall`, `-march=goya`.
  Either, ///< `-Ipath` or `-I path`.
  Next,   ///< `-vlm 16` or `-vlm=16`.
};

struct Option {
  std::string_view name;
  Takes takes;
  std::string_view value, help; ///< Without help, it is not listed.
  void (*apply)(Parsed&, const Given&);
};

void ignore(Parsed&, const Given&) {}
void handOn(Parsed& to, const Given& given) {
  to.clang.push_back(std::string(given.name) + given.value);
}
void handOnApart(Parsed& to, const Given& given) {
  to.clang.insert(to.clang.end(), {std::string(given.name), given.value});
}

void addIncludeFolder(Parsed& to, const Given& given) {
  to.includeFolders.push_back(given.value);
  handOnApart(to, given);
}

void mapPrefix(Parsed& to, const Given& given) {
  const size_t equals = given.value.find('=');
  if (equals == std::string::npos)
    refuse(fmt::format("invalid value '{}' for '{}'", given.value, given.name), "it takes OLD=NEW");
  if (given.name != "-fmacro-prefix-map=")
    to.prefixMaps.emplace_back(given.value.substr(0, equals), given.value.substr(equals + 1));
  if (given.name != "-fdebug-prefix-map=")
    to.clang.push_back("-fmacro-prefix-map=" + given.value);
}

void saveTemporaries(Parsed& to, const Given& given) {
  if (!given.value.empty() && given.value != "cwd" && given.value != "obj")
    refuse(fmt::format("invalid value '{}' for '{}'", given.value, given.name),
           "it takes cwd or obj");
  to.temporaries =
      given.value == "obj" ? Options::Temporaries::BesideOutput : Options::Temporaries::Here;
}

void setWrapping(Parsed& to, const Given& given) {
  std::erase(to.clang, "-fwrapv");
  if (given.name == "-fwrapv" || given.name == "-fno-strict-overflow")
    to.clang.emplace_back("-fwrapv");
}

void keepLines(Parsed& to, const Given&) { to.sourceLines = true; }

void checkTarget(Parsed&, const Given& given) {
  if (given.value != "tpc" && !given.value.starts_with("tpc-"))
    refuse(fmt::format("the only target is 'tpc', not '{}'", given.value));
}

void setLevel(Parsed& to, const Given& given) {
  // As in Clang, a level that does not exist stands for its nearest neighbour.
  if (given.value.empty() || given.value == "g")
    to.backend.level = 1;
  else
    to.backend.level = given.value == "s" || given.value == "z" || given.value == "fast"
                           ? 2
                           : std::min(given.number(0, 3), 2U);
}

void setLanguage(Parsed& to, const Given& given) {
  if (given.value == "c")
    to.language = Language::C;
  else if (given.value == "c++")
    to.language = Language::Cxx;
  else if (given.value == "assembler")
    to.language = Language::Assembly;
  else if (given.value == "assembler-with-cpp")
    to.language = Language::AssemblyWithMacros;
  else if (given.value == "none")
    to.language.reset();
  else
    refuse(fmt::format("language not recognized: '{}'", given.value),
           "-x takes c, c++, assembler, assembler-with-cpp or none");
}

/// Appends the steps of a comma-separated list to `steps`.
void addSteps(std::vector<std::string>& steps, const Given& given) {
  const std::vector<std::string> known = stepNames();
  for (size_t start = 0; start <= given.value.size();) {
    const size_t end = std::min(given.value.find(',', start), given.value.size());
    const std::string& step = steps.emplace_back(given.value.substr(start, end - start));
    if (std::ranges::count(known, step) == 0)
      refuse(fmt::format("unknown step '{}' for '{}'", step, given.name),
             "the steps are " + joined(known, ", "));
    start = end + 1;
  }
}

void printBefore(Parsed& to, const Given& given) {
  addSteps(to.backend.printBefore, given);
  if (std::ranges::count(to.backend.printBefore, kSelectStep) != 0)
    refuse(fmt::format("there is no machine IR before the step '{}'", kSelectStep),
           "-S -emit-llvm writes the kernel's LLVM IR");
}
void printAfter(Parsed& to, const Given& given) { addSteps(to.backend.printAfter, given); }
void printAfterAll(Parsed& to, const Given&) { to.backend.printAfter = stepNames(); }

void setLlvmOption(Parsed& to, const Given& given) {
  const size_t equals = given.value.find('=');
  const size_t start = std::min(given.value.find_first_not_of('-'), given.value.size());
  const std::string name = '-' + given.value.substr(start, equals - start);
  const Given inner{name, equals == std::string::npos ? "" : given.value.substr(equals + 1)};
  const auto isOn = [&] {
    return inner.value.empty() || inner.value == "true" ||
           (inner.value != "false" && inner.number(0, 1) == 1);
  };
  if (name == "-ignore-mem-overflow")
    to.backend.ignoreMemoryOverflow = isOn();
  else if (name == "-enable-pipeliner")
    to.backend.pipelines = isOn();
  else if (name == "-loop-unswitch-threshold")
    to.unswitchThreshold = inner.number(0, 1'000'000);
  else if (name == "-tpc-default-latency")
    to.backend.defaultLatency = inner.number(1, 64);
  else if (name == "-print-before")
    printBefore(to, inner);
  else if (name == "-print-after")
    printAfter(to, inner);
  else if (name == "-print-after-all" && equals == std::string::npos)
    printAfterAll(to, inner);
  else
    refuse(fmt::format("unknown argument: '-mllvm {}'", given.value),
           "-mllvm takes -enable-pipeliner=0, -ignore-mem-overflow=1, -loop-unswitch-threshold=N, "
           "-tpc-default-latency=N, -print-before=STEP, -print-after=STEP and -print-after-all");
}

void setStandard(Parsed& to, const Given& given) {
  if (given.value != "rc99" && given.value != "rc++")
    handOn(to, given);
}

std::string help();

using enum Takes;
using P = Parsed&;
using G = const Given&;
// A name comes before any shorter name that it begins with.
// clang-format off
constexpr Option kOptions[]{
    {"-c", Nothing, "", "Write an object (the default)", ignore},
    {"-S", Nothing, "", "Write assembly", [](P to, G) { to.stopAt(Stage::Assembly); }},
    {"-emit-llvm", Nothing, "", "With -S, write LLVM IR", [](P to, G) { to.emitIr = true; }},
    {"-E", Nothing, "", "Only preprocess", [](P to, G) { to.stopAt(Stage::Preprocess); }},
    {"-fsyntax-only", Nothing, "", "Only check", [](P to, G) { to.stopAt(Stage::Check); }},
    {"-o", Either, " FILE", "Write to FILE; - is standard output",
     [](P to, G given) { to.output = given.value; }},
    {"-x", Either, " LANGUAGE", "Read what follows as c, c++, assembler or assembler-with-cpp", setLanguage},
    {"-march=", Joined, "NAME", "goya (the default), gaudi, gaudi2 or gaudi3",
     [](P to, G given) { parseArch(to.march = given.value); }},
    {"-mtune=", Joined, "", "", [](P to, G given) { to.mtune = given.value; }},
    {"-mcpu=", Joined, "", "", [](P to, G given) { to.mcpu = given.value; }},
    {"-O", Joined, "LEVEL", "2 (the default); 1: no hardware loops; 0: no bundling", setLevel},
    {"-I", Either, " FOLDER", "Look for headers there", addIncludeFolder},
    {"-D", Either, " NAME[=VALUE]", "Define a macro", handOnApart},
    {"-U", Either, " NAME", "Undefine a macro", handOnApart},
    {"-include", Next, " FILE", "Read FILE before the source", handOnApart},
    {"-imacros", Next, "", "", handOnApart},
    {"-isystem", Either, "", "", addIncludeFolder},
    {"-iquote", Either, "", "", addIncludeFolder},
    {"-idirafter", Either, "", "", addIncludeFolder},
    {"-std=", Joined, "", "", setStandard},
    {"-W", Joined, "WARNING", "As in Clang: -Wall, -Werror, -Wno-unused and so on", handOn},
    {"-w", Nothing, "", "Give no warnings", [](P to, G given) { to.warn = false; handOn(to, given); }},
    {"-pedantic", Nothing, "", "", handOn},
    {"-pedantic-errors", Nothing, "", "", handOn},
    {"-ferror-limit=", Joined, "", "", [](P to, G given) { handOnApart(to, {"-ferror-limit", given.value}); }},
    {"-Rpass", Joined, "", "Give a remark on each loop", [](P to, G) { to.remarks = true; }},
    {"-MD", Nothing, "", "Also write the headers used, as a rule for make",
     [](P to, G) { to.writeDependencies = true; }},
    {"-MMD", Nothing, "", "", [](P to, G) { to.writeDependencies = true; }},
    {"-MM", Nothing, "", "", [](P to, G) { to.stopAt(Stage::Dependencies); }},
    {"-MP", Nothing, "", "", handOn},
    {"-MF", Either, " FILE", "Write that rule to FILE",
     [](P to, G given) { to.dependencyFile = given.value; }},
    {"-MT", Either, " TARGET", "Name its target",
     [](P to, G given) { to.dependencyTargets.push_back(given.value); }},
    {"-M", Nothing, "", "", [](P to, G) { to.stopAt(Stage::Dependencies); }},
    {"-P", Nothing, "", "", handOn},
    {"-dM", Nothing, "", "With -E, list the macros", handOn},
    {"-ffp-contract=", Joined, "on", "Let a * b + c be one MAC", handOn},
    {"-fno-unroll-loops", Nothing, "", "Unroll only the loops that have a pragma",
     [](P to, G) { to.unroll = false; }},
    {"-funroll-loops", Nothing, "", "", [](P to, G) { to.unroll = true; }},
    {"-fwrapv", Nothing, "", "Signed overflow wraps", setWrapping},
    {"-fno-wrapv", Nothing, "", "", setWrapping},
    {"-fno-strict-overflow", Nothing, "", "", setWrapping},
    {"-fstrict-overflow", Nothing, "", "", setWrapping},
    {"-funsigned-char", Nothing, "", "",
     [](P, G) { refuse("'-funsigned-char' is not supported: the intrinsics take a signed char"); }},
    {"-g0", Nothing, "", "Leave the source and its line numbers out of the object",
     [](P to, G) { to.sourceLines = false; }},
    {"-g", Nothing, "", "", keepLines},
    {"-g1", Nothing, "", "", keepLines},
    {"-g2", Nothing, "", "", keepLines},
    {"-g3", Nothing, "", "", keepLines},
    {"-ggdb", Joined, "", "", [](P to, G given) { to.sourceLines = given.value != "0"; }},
    {"-gdwarf", Joined, "", "", keepLines},
    {"-gline-tables-only", Nothing, "", "", keepLines},
    {"-ffile-prefix-map=", Joined, "A=B", "Record paths that begin with A as beginning with B", mapPrefix},
    {"-fdebug-prefix-map=", Joined, "", "", mapPrefix},
    {"-fmacro-prefix-map=", Joined, "", "", mapPrefix},
    {"-save-temps=", Joined, "", "", saveTemporaries},
    {"-save-temps", Nothing, "[=obj]", "Keep the .i, .ll and .s files, here or beside the output", saveTemporaries},
    {"--save-temps=", Joined, "", "", saveTemporaries},
    {"--save-temps", Nothing, "", "", saveTemporaries},
    {"-v", Nothing, "", "Print the version, and the arguments that Clang gets",
     [](P to, G) { to.verbose = true; }},
    {"-target", Next, "", "", checkTarget},
    {"--target", Next, "", "", checkTarget},
    {"-max-tensors", Next, " N", "Allow N tensors, not 8 on Goya or 16 on Gaudi",
     [](P to, G given) { to.tensorLimit = given.number(0, 16); }},
    {"-vlm", Next, " KB", "Vector local memory, not 80, or 16 with a lookup",
     [](P to, G given) { to.backend.vectorLocalBytes = given.kilobytes(); }},
    {"-slm", Next, " KB", "Scalar local memory, not 1, or 16 from Gaudi2 on",
     [](P to, G given) { to.backend.scalarLocalBytes = given.kilobytes(); }},
    {"-spill-vlm", Next, " KB", "How much vector local memory spills may take",
     [](P to, G given) { to.backend.vectorSpillBytes = given.kilobytes(); }},
    {"-main-function", Next, " NAME", "The entry function, not main",
     [](P to, G given) { to.entry = given.value; }},
    {"-all-loops-taken", Nothing, "", "Every loop runs at least once",
     [](P to, G) { to.backend.allLoopsTaken = true; }},
    {"-use-printf", Nothing, "", "Enable printf, and reserve its tensor",
     [](P to, G) { to.usePrintf = true; }},
    {"-reg-mem-count", Nothing, "", "Print the registers and local memory used",
     [](P to, G) { to.countRegisters = true; }},
    {"-disable-lut-warn", Nothing, "", "Do not warn when tables overflow the lookup cache",
     [](P to, G) { to.warnOfTables = false; }},
    {"-print-before", Next, "=STEP", "Print the machine IR before each STEP[,STEP]", printBefore},
    {"-print-after-all", Nothing, "", "Print the machine IR after every step", printAfterAll},
    {"-print-after", Next, "=STEP", "Print the machine IR after each STEP[,STEP]", printAfter},
    {"-mllvm", Next, " OPTION", "A -print option above, -enable-pipeliner=0, "
                                "-ignore-mem-overflow=1, "
                                "-loop-unswitch-threshold=N or -tpc-default-latency=N", setLlvmOption},
    // These options ask for behaviour that is always on.
    {"-no-instr-compress", Nothing, "", "Keep every bundle whole, also at -O2", [](P to, G) { to.backend.mayCompress = false; }},
    {"-tpc-special", Nothing, "", "", ignore},
    {"--print-header=", Joined, "NAME", "Print tpc-defs.h or tpc-intrinsics.h",
     [](P to, G given) { to.answer += generatedHeader(given.value); }},
    {"--tpcversion", Nothing, "", "Print the version",
     [](P to, G) { to.answer += "tilewright " TW_VERSION "\n"; }},
    {"--version", Nothing, "", "",
     [](P to, G) { to.answer += versionText(); }},
    {"--help", Nothing, "", "Print this", [](P to, G) { to.answer += help(); }},
    {"-h", Nothing, "", "", [](P to, G) { to.answer += help(); }}};
// clang-format on

/// Clang's flags that build systems pass, and that change nothing here: each asks for what is
/// always so, allows a liberty that is not taken, or concerns a linker or a terminal. A name stands
/// for its
/// `-fno-` form too, and for any value after `=`.
constexpr std::string_view kWithoutEffect =
    " -pipe -nostdinc -nostdlib -nostdinc++ -Qunused-arguments -no-canonical-prefixes -fsigned-char"
    " -ffreestanding -fbuiltin -fcommon -fexceptions -frtti -fthreadsafe-statics -fident -faddrsig"
    " -fPIC -fpic -fPIE -fpie -fplt -fvisibility -fvisibility-inlines-hidden -ffunction-sections"
    " -fdata-sections -fomit-frame-pointer -funwind-tables -fasynchronous-unwind-tables"
    " -fstrict-aliasing -fdelete-null-pointer-checks -finline -finline-functions -fvectorize"
    " -fslp-vectorize -ftree-vectorize -fjump-tables -ffast-math -fmath-errno -ftrapping-math"
    " -ffinite-math-only -funsafe-math-optimizations -fsigned-zeros -fcolor-diagnostics"
    " -fdiagnostics-color -fansi-escape-codes -fdiagnostics-show-option -fmessage-length"
    " -fdebug-compilation-dir -ffile-compilation-dir -frandom-seed ";

bool isWithoutEffect(std::string_view argument) {
  const std::string_view name = argument.substr(0, argument.find('='));
  const std::string word =
      name.starts_with("-fno-") ? fmt::format(" -f{} ", name.substr(5)) : fmt::format(" {} ", name);
  return name == "-fno-stack-protector" ||
         (name != "-fno-signed-char" && kWithoutEffect.find(word) != std::string_view::npos);
}

std::string help() {
  std::string text = "usage: tpc-clang [options] FILE...\n\n"
                     "Compiles TPC-C (.c, .cpp) and assembles .s, .S and .tpcasm files.\n\n";
  for (const Option& option : kOptions)
    if (!option.help.empty())
      text +=
          fmt::format("  {:<23}{}\n", fmt::format("{}{}", option.name, option.value), option.help);
  text += "\nThe machine IR is printed to standard error. The steps, in order:";
  constexpr size_t kStepsPerLine = 6;
  const std::vector<std::string> steps = stepNames();
  for (size_t i = 0; i < steps.size(); ++i)
    text += (i % kStepsPerLine == 0 ? "\n  " : " ") + steps[i];
  return text + '\n';
}

bool matches(const Option& option, std::string_view argument) {
  if (!argument.starts_with(option.name))
    return false;
  argument.remove_prefix(option.name.size());
  return argument.empty() || option.takes == Joined || option.takes == Either ||
         (option.takes == Next && argument.starts_with('='));
}

} // namespace

std::string versionText() { return "TPC C/C++ compiler version " TW_VERSION " (Tilewright)\n"; }

Options parseOptions(const std::vector<std::string>& arguments) {
  Parsed parsed;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (!argument->starts_with('-') || *argument == "-") {
      parsed.inputs.push_back({*argument, parsed.language});
      continue;
    }
    if (isWithoutEffect(*argument))
      continue;
    const Option* option = std::ranges::find_if(
        kOptions, [&](const Option& candidate) { return matches(candidate, *argument); });
    if (option == std::end(kOptions))
      refuse(fmt::format("unknown argument: '{}'", *argument), "--help lists the options");
    Given given{option->name, argument->substr(option->name.size())};
    if (given.value.empty() && option->takes >= Either) {
      if (++argument == arguments.end())
        refuse(fmt::format("argument to '{}' is missing", option->name));
      given.value = *argument;
    } else if (option->takes == Next) {
      given.value.erase(0, 1);
    }
    option->apply(parsed, given);
  }
  for (const std::string* name : {&parsed.march, &parsed.mtune, &parsed.mcpu})
    if (!name->empty()) {
      parsed.arch = parseArch(*name);
      break;
    }
  if (parsed.emitIr && parsed.stage == Stage::Object)
    refuse("'-emit-llvm' needs '-S': LLVM IR is written as text only");
  return std::move(parsed);
}

} // namespace tw::tpc::frontend
