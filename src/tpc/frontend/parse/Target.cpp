#include "tpc/frontend/parse/Target.h"

#include "tpc/frontend/language/Types.h"

#include <clang/Basic/Builtins.h>
#include <clang/Basic/MacroBuilder.h>

namespace tw::tpc::frontend {
namespace {

class Target : public clang::TargetInfo {
public:
  Target(const clang::TargetInfo& stock, const Options& options)
      : TargetInfo(stock), options(options) {
    // For a machine that it does not know, Clang passes vectors as they are.
    const_cast<llvm::Triple&>(getTriple()) = llvm::Triple("tpc");
    resetDataLayout("e-p:32:32-p3:64:64-i64:32-n32");
    LongLongAlign = 32;
    // `double` has the format of `float`, so an unsuffixed literal behaves as a float.
    DoubleWidth = DoubleAlign = LongDoubleWidth = LongDoubleAlign = 32;
    DoubleFormat = LongDoubleFormat = &llvm::APFloat::IEEEsingle();
    BFloat16Width = BFloat16Align = 16;
    BFloat16Format = &llvm::APFloat::BFloat();
    HasBFloat16 = HasFullBFloat16 = has(options.arch, Feature::Bfloat16);
    HasFloat16 = HasFastHalfType = HalfArgsAndReturns = has(options.arch, Feature::SmallTypes);
    MaxAtomicPromoteWidth = MaxAtomicInlineWidth = 0;
    TLSSupported = false;
  }

  void getTargetDefines(const clang::LangOptions&, clang::MacroBuilder& macros) const override {
    for (const char* name : {"__TPC__", "__tpc__", "__tpc", "tpc"})
      macros.defineMacro(name);
    const Generation& generation = generationOf(options.arch);
    for (const llvm::StringRef name : llvm::split(generation.macros, ' '))
      macros.defineMacro(name);
    if (generation.has(Feature::Bfloat16))
      macros.defineMacro("_BFloat16", "__bf16");
    macros.defineMacro("MAX_TENSORS", llvm::Twine(options.maxTensors()));
    macros.defineMacro("__X_TENSORS", llvm::Twine(options.maxTensors()));
    macros.defineMacro("MAX_SLM", llvm::Twine(generation.scalarMemoryBytes));
    macros.defineMacro("MAX_VLM", llvm::Twine(kVectorMemoryBytes));
    macros.defineMacro("VERSION2DEC(a,b,c)", "((a) * 65536 + (b) * 256 + (c))");
    // These are the versions of the vendor's open compiler, 0.13.0 and 47.0.0. Kernels test them.
    macros.defineMacro("__HABANA_TOOL_VERSION", "3328");
    macros.defineMacro("__TPC_DROP_VERSION", "3080192");
    // The type of an object decides which local memory it is in.
    macros.defineMacro("__local", "");
    macros.defineMacro("__local__", "__local");
    macros.defineMacro("__global",
                       "__attribute__((address_space(" + llvm::Twine(kGlobalAddressSpace) + ")))");
    macros.defineMacro("__global__", "__global");
  }

  uint64_t getPointerWidthV(clang::LangAS space) const override {
    return space == clang::getLangASFromTargetAS(kGlobalAddressSpace) ? 64 : 32;
  }
  uint64_t getPointerAlignV(clang::LangAS space) const override { return getPointerWidthV(space); }
  bool useFP16ConversionIntrinsics() const override { return false; }
  bool hasBitIntType() const override { return true; }

  bool validateAsmConstraint(const char*& name, ConstraintInfo& info) const override {
    info.setAllowsRegister();
    return llvm::StringRef("svSW").contains(*name); // Dialect renames `V`.
  }
  llvm::SmallVector<clang::Builtin::InfosShard> getTargetBuiltins() const override { return {}; }
  BuiltinVaListKind getBuiltinVaListKind() const override { return VoidPtrBuiltinVaList; }
  std::string_view getClobbers() const override { return ""; }
  llvm::ArrayRef<const char*> getGCCRegNames() const override { return {}; }
  llvm::ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }

private:
  const Options& options;
};

} // namespace

llvm::IntrusiveRefCntPtr<clang::TargetInfo> makeTarget(const clang::TargetInfo& stock,
                                                       const Options& options) {
  return llvm::makeIntrusiveRefCnt<Target>(stock, options);
}

} // namespace tw::tpc::frontend
