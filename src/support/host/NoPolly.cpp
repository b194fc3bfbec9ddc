// For the wheel's LLVM. Debian's archives call a plug-in, Polly, that Tilewright never runs.

#include "llvm/Plugins/PassPlugin.h"

// NOLINTNEXTLINE(misc-use-internal-linkage)
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {.APIVersion = LLVM_PLUGIN_API_VERSION,
          .PluginName = "Polly",
          .PluginVersion = "",
          .RegisterPassBuilderCallbacks = [](llvm::PassBuilder&) {}};
}
