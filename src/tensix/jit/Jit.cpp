// From a kernel's source to code in this process: Clang for riscv32, the guest lowering, the
// host's code generator, and a link against the simulator's calls and nothing else.

#include "cc/Compile.h"
#include "support/Resources.h"
#include "support/Text.h"
#include "tensix/KernelImage.h"
#include "tensix/jit/GuestLowering.h"
#include "tensix/jit/SfpuHeaders.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>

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

const std::string& apiFolder() {
  static const std::string folder = std::filesystem::canonical(resourceRoot() / "device/metalium");
  return folder;
}

cc::Invocation invocationFor(const KernelRequest& request) {
  cc::Invocation invocation = {.mainFile = request.path};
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
                          apiFolder() + '/' + request.prelude};
  for (const auto& [name, value] : request.defines)
    invocation.arguments.push_back(concat("-D", name, '=', value));

  static const std::map<std::string, std::string> headers = generatedComputeHeaders();
  for (const auto& [path, text] : headers)
    invocation.files[concat(apiFolder(), '/', path)] = text;
  invocation.files[request.path] = request.source;
  return invocation;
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

extern "C" void twCompileKernel(const KernelRequest& request, KernelImage& image) {
  Jit& jit = Jit::instance();
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = cc::compile(invocationFor(request), context);
  lowerGuestModule(*module, apiFolder(), image);
  jit.link(jit.generateCode(*module), image);
}

} // namespace tw::tensix
