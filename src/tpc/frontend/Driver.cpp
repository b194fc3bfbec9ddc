#include "tpc/frontend/Driver.h"

#include "cc/Compile.h"
#include "support/Text.h"
#include "tpc/asm/Assembler.h"
#include "tpc/asm/Disassembler.h"
#include "tpc/frontend/LookupCache.h"
#include "tpc/frontend/Paths.h"
#include "tpc/frontend/optimize/Optimize.h"
#include "tpc/frontend/parse/Parse.h"
#include "tpc/frontend/select/Select.h"

#include <filesystem>
#include <fmt/format.h>
#include <iostream>
#include <llvm/Support/CommandLine.h>

namespace tw::tpc {
namespace frontend {
namespace {

namespace fs = std::filesystem;

Language languageOf(const Options::File& file) {
  if (file.language)
    return *file.language;
  const std::string extension = fs::path(file.path).extension();
  if (llvm::is_contained({".c", ".i", ".h"}, extension) || file.path == "-")
    return Language::C;
  if (llvm::is_contained({".cpp", ".cc", ".cxx", ".C", ".ii", ".hpp"}, extension))
    return Language::Cxx;
  if (llvm::is_contained({".s", ".tpcasm"}, extension))
    return Language::Assembly;
  if (llvm::is_contained({".S", ".sx"}, extension))
    return Language::AssemblyWithMacros;
  throw Error(ErrorKind::Value, fmt::format("the language of '{}' is not known", file.path),
              "name it .c, .cpp, .s, .S or .tpcasm, or give -x; nothing is linked");
}

void read(Job& job, const Options::File& file) {
  job.path = file.path == "-" ? "<stdin>" : file.path;
  job.language = languageOf(file);
  job.text = readFile(file.path);
}

unsigned scalarsOf(const Kernel& kernel) {
  return kernel.parameters.size() - kernel.declaredTensors;
}

void checkHiddenTensors(const Kernel& kernel, const Options& options) {
  std::vector<std::string> hidden;
  if (kernel.prints)
    hidden.emplace_back("printf");
  if (scalarsOf(kernel) > kScalarArguments)
    hidden.push_back(fmt::format("the scalar arguments after the first {}", kScalarArguments));
  if (kernel.declaredTensors + hidden.size() > options.maxTensors())
    fail(kernel.location,
         fmt::format("too many tensors are declared: the limit is {}, with one for {}",
                     options.maxTensors(), joined(hidden, " and one for ")));
}

/// For -save-temps. It never replaces the input.
void keepTemporary(const Job& job, const char* extension, llvm::function_ref<std::string()> text) {
  const Options& options = job.options;
  if (options.temporaries == Options::Temporaries::None || options.stage == Stage::Check)
    return;
  fs::path path =
      (job.path == "<stdin>" ? "stdin" : fs::path(job.path).stem().string()) + extension;
  if (options.temporaries == Options::Temporaries::BesideOutput)
    path = fs::path(options.output).parent_path() / path;
  if (std::error_code absent; !fs::equivalent(path, job.path, absent))
    writeFile(path, text());
}

std::string textOf(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

std::string written(Object object, const Job& job) {
  const Options& options = job.options;
  if (!options.sourceLines) {
    object.files.clear();
    object.lines.clear();
  }
  if (job.isStored)
    detachFromFolders(object, job);
  const auto listing = [&] {
    return disassemble(options.arch, object, {.sourceDirectives = true});
  };
  if (options.stage == Stage::Assembly)
    return listing();
  if (job.language <= Language::Cxx)
    keepTemporary(job, ".s", listing);
  // Only these options are recorded, so that the output path does not change the object.
  object.commandLine =
      fmt::format("tpc-clang -march={} -O{}", name(options.arch), options.backend.level);
  return writeObject(object);
}

std::string compileSource(Job& job) {
  const Options& options = job.options;
  if (options.stage <= Stage::Preprocess)
    return preprocess(job);
  keepTemporary(job, job.language == Language::Cxx ? ".ii" : ".i", [&] {
    Job first = job; // The second reading repeats its warnings.
    try {
      return preprocess(first);
    } catch (const LoggedError&) {
      job.log = std::move(first.log);
      throw;
    }
  });
  llvm::LLVMContext context;
  Kernel kernel = parse(job, context);
  optimize(kernel, job);
  checkHiddenTensors(kernel, options);
  keepTemporary(job, ".ll", [&] { return textOf(*kernel.module); });
  std::string ir = options.emitIr ? textOf(*kernel.module) : "";
  // Many errors are found only by legalisation and selection, so -fsyntax-only runs them too.
  legalize(kernel, options.arch);
  const mir::Function function = selectInstructions(kernel, job);
  if (options.warnOfTables)
    warnOfLookupMisses(function, job);
  if (options.stage == Stage::Check || options.emitIr)
    return ir;

  GeneratedCode code = generate(function, options.backend, job.log);
  for (const auto& warning : code.warnings)
    job.warn(warning.location, warning.message, warning.hint);
  if (options.remarks)
    for (const Note& remark : code.remarks)
      job.remark(remark);
  if (options.countRegisters)
    job.log += code.usage;
  code.object.name = fs::path(job.path).stem();
  code.object.parameters = kernel.parameters;
  Metadata& metadata = *code.object.metadata;
  metadata.paramsNum = scalarsOf(kernel);
  metadata.printfUsed = kernel.prints;
  metadata.printfTensorID = kernel.prints ? kernel.declaredTensors : 0;
  return written(std::move(code.object), job);
}

std::string assembleSource(Job& job) {
  if (job.options.emitIr)
    throw Error(ErrorKind::Value, job.path + " is assembly, and has no LLVM IR");
  const bool hasMacros = job.language == Language::AssemblyWithMacros;
  std::string text = job.text;
  if (hasMacros)
    cc::onLargeStack([&] { text = preprocess(job); });
  if (job.options.stage <= Stage::Preprocess)
    return text;
  if (hasMacros)
    keepTemporary(job, ".s", [&] { return text; });
  return written(assemble(job.options.arch, text, job.path, job.options.backend.compresses()), job);
}

/// Runs the job, and returns the contents of its output file.
std::string translate(Job& job) {
  if (job.language >= Language::Assembly)
    return assembleSource(job);
  std::string output;
  cc::onLargeStack([&] { output = compileSource(job); });
  return output;
}

std::string outputOf(const Options& options, const std::string& input) {
  if (!options.output.empty())
    return options.output;
  if (options.stage <= Stage::Preprocess || (input == "-" && options.stage == Stage::Assembly))
    return "-";
  const char* extension = options.stage != Stage::Assembly ? ".o" : options.emitIr ? ".ll" : ".s";
  return fs::path(input).stem().string() + extension;
}

void runJob(Job& job, const Options::File& file) {
  const Options& options = job.options;
  const std::string output = outputOf(options, file.path);
  const bool namesTarget = options.stage > Stage::Preprocess && output != "-";
  job.target = namesTarget ? output : fs::path(file.path).stem().string() + ".o";
  std::error_code absent;
  if (options.stage != Stage::Check && fs::is_regular_file(output, absent) &&
      fs::equivalent(file.path, output, absent))
    throw Error(ErrorKind::Value,
                fmt::format("the output would overwrite the input '{}'", file.path));
  read(job, file);
  const std::string result = translate(job);
  std::string rule = options.dependencyFile;
  if (rule.empty() && options.stage == Stage::Dependencies)
    rule = output;
  else if (rule.empty())
    rule = fs::path(job.target).replace_extension(".d");
  if (options.stage != Stage::Check && options.stage != Stage::Dependencies)
    writeFile(output, result);
  if (!job.dependencies.empty() &&
      (options.writeDependencies || options.stage == Stage::Dependencies))
    writeFile(rule, job.dependencies);
}

/// Replaces each `@FILE` with the words in that file.
std::vector<std::string> withResponseFiles(const std::vector<std::string>& arguments) {
  llvm::SmallVector<const char*> words;
  for (const std::string& argument : arguments)
    words.push_back(argument.c_str());
  llvm::BumpPtrAllocator storage;
  llvm::cl::ExpansionContext expansion(storage, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = expansion.expandResponseFiles(words))
    throw Error(ErrorKind::Value, llvm::toString(std::move(error)));
  return {words.begin(), words.end()};
}

std::string banner(const Options& options) {
  return options.verbose ? concat(versionText(), "Target: tpc (", name(options.arch), ")\n") : "";
}

} // namespace
} // namespace frontend

Compiled compileFile(const std::string& path, const std::string& march,
                     const std::vector<std::string>& options) {
  using namespace frontend;
  std::vector<std::string> arguments{"-march=" + march};
  llvm::append_range(arguments, options);
  arguments.emplace_back("-"); // This placeholder input receives the language of any -x.
  const Options parsed = parseOptions(withResponseFiles(arguments));
  if (parsed.inputs.size() != 1 || parsed.stage != Stage::Object || !parsed.output.empty() ||
      !parsed.answer.empty() || parsed.writeDependencies)
    throw Error(ErrorKind::Value, "the options name another file, or ask for no object",
                "run tpc-clang for that");
  Job job{.options = parsed, .isStored = false, .log = banner(parsed)};
  read(job, {path, parsed.inputs.front().language});
  try {
    std::string object = translate(job);
    return {std::move(object), std::move(job.log)};
  } catch (const LoggedError&) {
    throw;
  } catch (const Error& error) {
    if (job.log.empty() ||
        (parsed.backend.printBefore.empty() && parsed.backend.printAfter.empty()))
      throw;
    // The caller gets no messages after an error, so the IR that it asked for goes into a note.
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.notes.push_back({{}, "the compiler printed this before the error:\n" + job.log});
    throw Error(std::move(diagnostic));
  }
}

int runCompiler(const std::vector<std::string>& arguments) try {
  using namespace frontend;
  const Options options = parseOptions(withResponseFiles(arguments));
  if (!options.answer.empty()) {
    writeFile("-", options.answer);
    return 0;
  }
  std::cerr << banner(options);
  if (options.inputs.empty() && !options.verbose)
    throw Error(ErrorKind::Value, "no input files", "--help lists the options");
  if (options.inputs.size() > 1 && !options.output.empty())
    throw Error(ErrorKind::Value, "cannot specify -o with several inputs: nothing is linked");
  int status = 0;
  for (const Options::File& file : options.inputs) {
    Job job{options};
    try {
      runJob(job, file);
    } catch (const LoggedError&) {
      status = 1;
    } catch (const Error& error) {
      job.log += job.render(error.diagnostic()) + '\n';
      status = 1;
    }
    std::cerr << job.log;
  }
  return status;
} catch (const Error& error) {
  std::cerr << "tpc-clang: " << error.what() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "tpc-clang: internal error: " << error.what() << '\n';
  return 1;
}

} // namespace tw::tpc
