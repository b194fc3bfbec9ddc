// From a kernel's source to an object for the host: Clang for riscv32, the guest lowering, and the
// host's code generator.

#include "cc/Compile.h"
#include "support/Text.h"
#include "tensix/jit/ApiHeaders.h"
#include "tensix/jit/CardBuild.h"
#include "tensix/jit/Checked.h"
#include "tensix/jit/GuestLowering.h"
#include "tensix/jit/KernelImage.h"
#include "tensix/jit/Measure.h"
#include "tensix/jit/VectorLoops.h"

#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace tw::tensix {
namespace {

namespace orc = llvm::orc;

std::string preludePath() { return apiFolder() + "/tilewright/prelude.h"; }

cc::Invocation invocationFor(const KernelInput& input) {
  cc::Invocation invocation = {.mainFile = input.path, .files = generatedHeaders()};
  // 0 is an address in L1, and a spin on a plain word must not be optimised away. The sanitizers
  // catch what address checks cannot, and what the optimiser would otherwise assume away.
  const std::string sanitizers =
      "array-bounds,integer-divide-by-zero,signed-integer-overflow,shift-exponent";
  const std::string prelude = preludePath();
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
                          input.keepsVariables ? "-debug-info-kind=limited"
                                               : "-debug-info-kind=line-tables-only",
                          "-fdebug-compilation-dir=/",
                          "-fsanitize-debug-trap-reasons=none",
                          "-nostdsysteminc",
                          "-nobuiltininc",
                          "-I",
                          apiFolder(),
                          "-I",
                          apiFolder() + "/std",
                          "-include",
                          prelude};
  // What a system header includes is one too, so no time goes into warnings about the API.
  invocation.files[prelude] =
      concat("#pragma clang system_header\n#include <", input.prelude, ">\n");
  // Metalium's compiler is GCC, which lets these pass.
  for (const char* warning : {"invalid-constexpr", "missing-template-arg-list-after-template-kw"})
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

/// On a card the math processor has SFPI without asking. Its headers take long to read, so they are
/// added only if the kernel does not compile without them, and one of its files seems to want them.
std::unique_ptr<llvm::Module> compileKernel(const KernelInput& input, cc::Invocation invocation,
                                            llvm::LLVMContext& context, CompiledKernel& image) {
  try {
    return compileAsForCard(invocation, context, image.cardRefusals);
  } catch (const Error&) {
    const auto wantsSfpi = [](const auto& file) { return mentionsSfpi(file.second.value_or("")); };
    if (!input.defines.contains("TRISC_MATH") ||
        !(mentionsSfpi(input.source) || llvm::any_of(image.files, wantsSfpi)))
      throw;
  }
  image.cardRefusals.clear();
  invocation.files[preludePath()] += "#include <tilewright/sfpi/calls.h>\n";
  return compileAsForCard(invocation, context, image.cardRefusals);
}

orc::JITTargetMachineBuilder describeHost() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  LLVMInitializeRISCVTargetInfo();
  LLVMInitializeRISCVTarget();
  LLVMInitializeRISCVTargetMC();
  LLVMInitializeRISCVAsmPrinter();
  LLVMInitializeRISCVAsmParser();
  orc::JITTargetMachineBuilder builder = checked(orc::JITTargetMachineBuilder::detectHost());
  builder.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  builder.setRelocationModel(llvm::Reloc::PIC_);
  builder.setCodeModel(llvm::CodeModel::Small);
  return builder;
}

std::string generateCode(llvm::Module& module, orc::JITTargetMachineBuilder host) {
  const std::unique_ptr<llvm::TargetMachine> machine = checked(host.createTargetMachine());
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  if (llvm::NamedMDNode* flags = module.getModuleFlagsMetadata())
    flags->eraseFromParent();
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream))
    throw Error(ErrorKind::Runtime,
                concat("cannot run ", module.getSourceFileName(), ": ", problems));
  return checked(orc::SimpleCompiler(*machine)(module))->getBuffer().str();
}

} // namespace

extern "C" void twCompileKernel(const KernelInput& input, CompiledKernel& image) {
  static const orc::JITTargetMachineBuilder host = describeHost();
  cc::Invocation invocation = invocationFor(input);
  invocation.onLookup = [&](const std::string& path, std::optional<std::string_view> contents) {
    if (!isApiFile(path))
      image.files.emplace(path, contents);
  };
  try {
    cc::onLargeStack([&] {
      llvm::LLVMContext context;
      const std::unique_ptr<llvm::Module> module = compileKernel(input, invocation, context, image);
      const std::unique_ptr<llvm::Module> forCard = llvm::CloneModule(*module);
      markVectorLoops(*module);
      lowerGuestModule(*module, apiFolder(), image);
      image.footprint = measureKernel(*forCard);
      image.object = generateCode(*module, host);
    });
  } catch (const Error& error) {
    throw Error(atUsersLine(error.diagnostic()));
  }
}

} // namespace tw::tensix
