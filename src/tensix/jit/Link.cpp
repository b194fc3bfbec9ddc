// Brings a kernel's object into this process, linked against the simulator's calls and nothing
// else.

#include "support/Text.h"
#include "tensix/jit/Checked.h"
#include "tensix/jit/KernelImage.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/TargetSelect.h>

namespace tw::tensix {
namespace {

namespace orc = llvm::orc;

class Linker {
public:
  explicit Linker(std::span<const HostCall> calls) {
    llvm::InitializeNativeTarget();
    jit = checked(orc::LLJITBuilder().create());
    // A failure also comes back from the lookup.
    jit->getExecutionSession().setErrorReporter(llvm::consumeError);
    orc::SymbolMap symbols;
    for (const HostCall& call : calls)
      symbols[jit->mangleAndIntern(call.symbol)] = {orc::ExecutorAddr::fromPtr(call.address),
                                                    llvm::JITSymbolFlags::Exported};
    check(jit->getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols))));
  }

  void link(KernelImage& image) {
    const std::scoped_lock lock(mutex);
    orc::JITDylib& library =
        jit->getExecutionSession().createBareJITDylib(concat("kernel", count++));
    image.code = {&library, [this](orc::JITDylib* unused) {
                    const std::scoped_lock removing(mutex);
                    llvm::consumeError(jit->getExecutionSession().removeJITDylib(*unused));
                  }};
    library.addToLinkOrder(jit->getMainJITDylib());
    check(jit->addObjectFile(library, llvm::MemoryBuffer::getMemBufferCopy(image.object)));
    image.entry = checked(jit->lookup(library, kEntrySymbol)).toPtr<void(guest::Context*)>();
  }

private:
  std::unique_ptr<orc::LLJIT> jit;
  std::mutex mutex;
  uint64_t count = 0;
};

} // namespace

extern "C" void twLinkKernel(KernelImage& image, std::span<const HostCall> calls) {
  // Never destroyed: kernels are released in any order at exit.
  static Linker& linker = *new Linker(calls);
  linker.link(image);
}

} // namespace tw::tensix
