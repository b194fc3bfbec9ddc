// From a kernel's source to code in this process: Clang for riscv32, the guest lowering, the
// host's code generator, and a link against the simulator's calls and nothing else.

#include "cc/Compile.h"
#include "support/Text.h"
#include "tensix/KernelImage.h"
#include "tensix/jit/ApiHeaders.h"
#include "tensix/jit/GuestLowering.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>

#include <filesystem>

namespace tw::tensix {
namespace {

namespace orc = llvm::orc;

void check(llvm::Error error) {
  if (error)
    throw Error(ErrorKind::Runtime, "cannot load a kernel: " + llvm::toString(std::move(error)));
}

template <typename T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::forward<T>(*result);
}

cc::Invocation invocationFor(const KernelInput& input) {
  cc::Invocation invocation = {.mainFile = input.path, .files = generatedHeaders()};
  // 0 is an address in L1, and a spin on a plain word must not be optimised away. The sanitizers
  // catch what address checks cannot, and what the optimiser would otherwise assume away.
  const std::string sanitizers =
      "array-bounds,integer-divide-by-zero,signed-integer-overflow,shift-exponent";
  invocation.arguments = {"-triple",
                          "riscv32-unknown-elf",
                          "-target-feature",
                          "+m",
                          "-xc++",
                          "-std=c++20",
                          "-O2",
                          "-fno-unroll-loops",
                          "-ffp-contract=off",
                          "-mrelocation-model",
                          "static",
                          "-fgnuc-version=4.2.1",
                          "-fno-rtti",
                          "-fno-threadsafe-statics",
                          "-fc++-static-destructors=none",
                          "-fno-delete-null-pointer-checks",
                          "-fno-finite-loops",
                          "-fno-builtin",
                          "-relaxed-aliasing",
                          "-fsanitize=" + sanitizers,
                          "-fsanitize-trap=" + sanitizers,
                          "-debug-info-kind=line-tables-only",
                          "-fdebug-compilation-dir=/",
                          "-fsanitize-debug-trap-reasons=none",
                          "-w",
                          "-nostdsysteminc",
                          "-nobuiltininc",
                          "-I",
                          apiFolder(),
                          "-I",
                          apiFolder() + "/std",
                          "-include",
                          apiFolder() + '/' + input.prelude};
  // Metalium's compiler is GCC, which lets these pass.
  for (const char* warning : {"c++11-narrowing", "invalid-constexpr", "register",
                              "missing-template-arg-list-after-template-kw"})
    invocation.arguments.push_back(concat("-Wno-", warning));
  for (const std::string& folder : input.includePaths)
    llvm::append_values(invocation.arguments, "-I", folder);
  for (const auto& [name, value] : input.defines)
    invocation.arguments.push_back(concat("-D", name, '=', value));
  invocation.files[input.path] = input.source;
  invocation.onMissing = [&](const cc::Missing& missing, Diagnostic& error) {
    explainMissing(missing, input.defines.contains("COMPILE_FOR_TRISC"), error);
  };
  return invocation;
}

/// Notes a header of the user's, and the places where a new file would be found before it.
void noteHeader(const cc::Inclusion& header, const KernelInput& input, KernelImage& image) {
  if (isApiFile(header.path))
    return;
  namespace fs = std::filesystem;
  const fs::path found = fs::absolute(header.path);
  image.headers[found] = header.contents;
  std::vector<fs::path> folders = {fs::absolute(header.includer).parent_path()};
  llvm::append_range(folders, input.includePaths);
  for (const fs::path& folder : folders) {
    const fs::path earlier = folder / header.spelling;
    std::error_code absent;
    if (fs::is_regular_file(earlier, absent))
      break;
    image.headers[earlier] = std::nullopt;
  }
}

class Jit {
public:
  /// Never destroyed: kernels may be released in any order at exit.
  static Jit& instance() {
    static Jit& jit = *new Jit;
    return jit;
  }

  std::unique_ptr<llvm::MemoryBuffer> generateCode(llvm::Module& module) const {
    orc::JITTargetMachineBuilder machineBuilder = host;
    const std::unique_ptr<llvm::TargetMachine> machine =
        checked(machineBuilder.createTargetMachine());
    module.setTargetTriple(machine->getTargetTriple());
    module.setDataLayout(machine->createDataLayout());
    if (llvm::NamedMDNode* flags = module.getModuleFlagsMetadata())
      flags->eraseFromParent();
    std::string problems;
    llvm::raw_string_ostream stream(problems);
    if (llvm::verifyModule(module, &stream))
      throw Error(ErrorKind::Runtime,
                  concat("cannot run ", module.getSourceFileName(), ": ", problems));
    return checked(orc::SimpleCompiler(*machine)(module));
  }

  void link(std::unique_ptr<llvm::MemoryBuffer> object, KernelImage& image) {
    const std::scoped_lock lock(mutex);
    orc::JITDylib& library =
        jit->getExecutionSession().createBareJITDylib(concat("kernel", count++));
    image.code = {&library, [this](orc::JITDylib* unused) {
                    const std::scoped_lock removing(mutex);
                    llvm::consumeError(jit->getExecutionSession().removeJITDylib(*unused));
                  }};
    library.addToLinkOrder(jit->getMainJITDylib());
    check(jit->addObjectFile(library, std::move(object)));
    image.entry = checked(jit->lookup(library, kEntrySymbol)).toPtr<void(guest::Context*)>();
  }

private:
  static orc::JITTargetMachineBuilder describeHost() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    LLVMInitializeRISCVTargetInfo();
    LLVMInitializeRISCVTarget();
    LLVMInitializeRISCVTargetMC();
    orc::JITTargetMachineBuilder builder = checked(orc::JITTargetMachineBuilder::detectHost());
    builder.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
    builder.setRelocationModel(llvm::Reloc::PIC_);
    builder.setCodeModel(llvm::CodeModel::Small);
    return builder;
  }

  Jit()
      : host(describeHost()),
        jit(checked(orc::LLJITBuilder().setJITTargetMachineBuilder(host).create())) {
    // A failure also comes back from the lookup.
    jit->getExecutionSession().setErrorReporter(llvm::consumeError);
    orc::SymbolMap symbols;
    for (const HostCall& call : hostCalls())
      symbols[jit->mangleAndIntern(call.symbol)] = {orc::ExecutorAddr::fromPtr(call.address),
                                                    llvm::JITSymbolFlags::Exported};
    check(jit->getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols))));
  }

  orc::JITTargetMachineBuilder host;
  std::unique_ptr<orc::LLJIT> jit;
  std::mutex mutex;
  uint64_t count = 0;
};

} // namespace

extern "C" void twCompileKernel(const KernelInput& input, KernelImage& image) {
  Jit& jit = Jit::instance();
  cc::Invocation invocation = invocationFor(input);
  invocation.onInclude = [&](const cc::Inclusion& header) { noteHeader(header, input, image); };
  try {
    cc::onLargeStack([&] {
      llvm::LLVMContext context;
      const std::unique_ptr<llvm::Module> module = cc::compile(invocation, context);
      lowerGuestModule(*module, apiFolder(), image);
      jit.link(jit.generateCode(*module), image);
    });
  } catch (const Error& error) {
    throw Error(atUsersLine(error.diagnostic()));
  }
}

} // namespace tw::tensix
