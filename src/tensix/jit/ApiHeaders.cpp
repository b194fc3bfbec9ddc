#include "tensix/jit/ApiHeaders.h"

#include "support/Resources.h"
#include "support/Text.h"
#include "tensix/jit/SfpuHeaders.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <fstream>

namespace tw::tensix {
namespace {

namespace fs = std::filesystem;
using Headers = std::map<std::string, std::string>;

/// One of our headers, and the other paths by which kernels ask for it: those that Metalium has
/// now, and those that it once had.
struct OtherPaths {
  const char* ours;
  const char* current;
  const char* removed = "";
};

constexpr OtherPaths kOtherPaths[] = {
    {"api/alignment.h", "", "utils/utils.h"},
    {"api/compile_time_args.h", "", "compile_time_args.h"},
    {"api/core_local_mem.h", "", "experimental/core_local_mem.h"},
    {"api/dataflow/circular_buffer.h", "", "circular_buffer.h experimental/circular_buffer.h"},
    {"api/dataflow/dataflow_api.h", "internal/dataflow/dataflow_api_common.h",
     "dataflow_api.h dataflow_api_addrgen.h dataflow_api_common.h"},
    {"api/dataflow/dataflow_buffer.h", "", "experimental/dataflow_buffer.h"},
    {"api/dataflow/endpoints.h", "", "experimental/endpoints.h"},
    {"api/dataflow/noc.h", "", "experimental/noc.h"},
    {"api/dataflow/noc_semaphore.h", "api/semaphore.h", "experimental/noc_semaphore.h"},
    {"api/debug/assert.h", "", "debug/assert.h"},
    {"api/debug/dprint.h", "", "debug/dprint.h"},
    {"api/debug/dprint_pages.h", "", "debug/dprint_pages.h"},
    {"api/debug/dprint_tensix.h", "", "debug/dprint_tensix.h"},
    {"api/debug/dprint_tile.h", "", "debug/dprint_tile.h"},
    {"api/debug/kernel_profiler.hpp", "", "tools/profiler/kernel_profiler.hpp"},
    {"api/debug/waypoint.h", "", "debug/waypoint.h"},
    {"api/lock.h", "", "experimental/lock.h"},
    {"api/numeric/bfloat16.h", "", "utils/bfloat16.h"},
    {"api/numeric/float32.h", "", "utils/float32.h"},
    {"api/numeric/int32.h", "", "utils/int32.h"},
    {"tilewright/numeric.h", "api/numeric/bfloat16.h api/numeric/float32.h api/numeric/int32.h"},
    {"api/tensor/noc_traits.h", "", "experimental/tensor.h"},
    {"api/tensor/tensor_accessor.h", "api/tensor/page.h", "accessor/tensor_accessor.h"},
    {"api/tensor/tensor_accessor_args.h", "", "accessor/tensor_accessor_args.h"},
    {"internal/risc_attribs.h", "", "risc_attribs.h"},
    {"tilewright/base.h",
     "api/kernel_thread_globals.h dev_mem_map.h hostdevcommon/common_values.hpp "
     "internal/risc_attribs.h noc/noc_parameters.h noc_parameters.h risc_common.h "
     "ckernel.h ckernel_defs.h llk_defs.h api/tt-metalium/constants.hpp stdio.h "
     "sys/types.h stdbool.h tensix_types.h tt-metalium/circular_buffer_constants.h "
     "tt-metalium/constants.hpp"},
    {"hostdev/fabric_edm_packet_header.hpp",
     "hostdevcommon/fabric_common.h tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_utils.hpp",
     "fabric/fabric_edm_packet_header.hpp tt_metal/fabric/fabric_edm_packet_header.hpp"},
    {"tt-metalium/experimental/fabric/fabric_edm_types.hpp",
     "tt_metal/api/tt-metalium/experimental/fabric/fabric_edm_types.hpp"},
    {"tt_metal/fabric/hw/inc/linear/addrgen_api.h", "tt_metal/fabric/hw/inc/mesh/addrgen_api.h"},
    {"tt_metal/fabric/hw/inc/api_common.h",
     "tt_metal/fabric/hw/inc/tt_fabric_mux.hpp tt_metal/fabric/hw/inc/tt_fabric_mux_interface.hpp "
     "tt_metal/fabric/hw/inc/tt_fabric_status.h"},
    {"sfpi.h", "sfpi_fp16.h"},
    {"tilewright/sfpi/calls.h",
     "ckernel_addrmod.h ckernel_instr_params.h ckernel_ops.h ckernel_sfpu.h cmath_common.h lltt.h "
     "llk_assert.h llk_sfpu_types.h llk_math_eltwise_sfpu_common.h "
     "llk_math_eltwise_unary_sfpu.h llk_math_eltwise_unary_sfpu_init.h "
     "llk_math_eltwise_unary_sfpu_macros.h llk_math_eltwise_unary_sfpu_params.h "
     "llk_math_eltwise_binary_sfpu.h llk_math_eltwise_binary_sfpu_init.h "
     "llk_math_eltwise_binary_sfpu_macros.h llk_math_eltwise_binary_sfpu_params.h "
     "llk_math_eltwise_ternary_sfpu.h llk_math_eltwise_ternary_sfpu_init.h "
     "llk_math_eltwise_ternary_sfpu_macros.h llk_math_eltwise_ternary_sfpu_params.h"},
    {"std/cassert", "assert.h"},
    {"std/climits", "limits.h"},
    {"std/cmath", "math.h"},
    {"std/cstdlib", "stdlib.h"},
    {"std/cstring", "string.h"},
};

std::string textOf(const fs::path& path) { return concat(std::ifstream(path).rdbuf()); }

std::vector<std::string> headersOnDisk() {
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(apiFolder()))
    if (entry.path().extension() != ".txt" && entry.is_regular_file())
      paths.push_back(entry.path().lexically_relative(apiFolder()));
  return paths;
}

Headers generate() {
  Headers headers;
  for (const auto& [path, text] : generatedComputeHeaders())
    headers[concat(apiFolder(), '/', path)] = text;

  const auto forward = [&](std::string_view from, const std::string& text) {
    const std::string path = concat(apiFolder(), '/', from);
    if (!fs::exists(path))
      headers.try_emplace(path, text);
  };
  // Kernels also spell paths from the root of Metalium's repository.
  const auto forwardBoth = [&](std::string_view from, const std::string& text) {
    forward(from, text);
    forward(concat(from.starts_with("tools/") ? "tt_metal/" : "tt_metal/hw/inc/", from), text);
  };
  for (const auto& [ours, current, removed] : kOtherPaths) {
    for (const llvm::StringRef other : llvm::split(current, ' '))
      if (!other.empty())
        forwardBoth(other, concat("#include <", ours, ">\n"));
    for (llvm::StringRef other : llvm::split(removed, ' ')) {
      if (!other.empty())
        forwardBoth(other, removedHeader(other, ours));
      if (other.consume_front("debug/") && other != "assert.h")
        forward(other, removedHeader(other, ours));
    }
  }
  for (const std::string& path : headersOnDisk())
    if (path.starts_with("api/"))
      forwardBoth(path, concat("#include <", path, ">\n"));
  return headers;
}

/// The header that declares a function, class or macro, relative to the API's folder.
std::optional<std::string> headerOf(const std::string& name, bool standard) {
  const llvm::Regex declares(concat("(^|\n)([A-Za-z][^(\n]* ", name,
                                    "\\(|(struct|class|enum class|using|#define) ", name, "[ (])"));
  for (const std::string& path : headersOnDisk())
    if (path.starts_with("std/") == standard && declares.match(textOf(apiFolder() + '/' + path)))
      return path;
  for (const auto& [path, text] : generatedHeaders())
    if (!standard && declares.match(text))
      return path.substr(apiFolder().size() + 1);
  return std::nullopt;
}

bool isListedAsLacking(llvm::StringRef spelled) {
  const std::string newer =
      spelled.consume_front("compute_kernel_api/") ? "api/compute/" + spelled.str() : spelled.str();
  const llvm::StringRef name = newer;
  std::ifstream list(apiFolder() + "/tilewright/lacking.txt");
  for (std::string entry; list >> entry;) {
    if (entry == "#")
      std::getline(list, entry);
    else if (llvm::StringRef start = entry;
             start.consume_back("*") ? name.starts_with(start) : name == entry)
      return true;
  }
  return false;
}

std::string hintFor(const std::string& name, std::string_view header, bool inComputeKernel) {
  if (header.starts_with("std/"))
    return concat("add #include <", header.substr(header.find('/') + 1), '>');
  const bool movesData = header.ends_with("dataflow_api.h") || header.starts_with("internal/data");
  if (inComputeKernel ? movesData : header.starts_with("api/compute/"))
    return concat("only a ", inComputeKernel ? "data-movement" : "compute", " kernel has '", name,
                  '\'');
  return concat("add #include \"", header, '"',
                header.starts_with("tt_metal/fabric/")
                    ? "; most of its names are in the namespace tt::tt_fabric"
                    : "");
}

} // namespace

const std::string& apiFolder() {
  static const std::string folder = fs::canonical(resourceRoot() / "device/metalium");
  return folder;
}

bool isApiFile(std::string_view path) { return path.starts_with(apiFolder() + '/'); }

bool mentionsSfpi(std::string_view text) {
  constexpr std::string_view kWords[] = {"sfpi",   "vFloat", "vInt",    "vUInt",  "dst_reg",
                                         "_sfpu_", "SFPU_",  "TTI_SFP", "TT_SFP", "vConst"};
  return llvm::any_of(kWords, [&](std::string_view word) { return text.find(word) != text.npos; });
}

const Headers& generatedHeaders() {
  static const Headers headers = generate();
  return headers;
}

void explainMissing(const cc::Missing& missing, bool inComputeKernel, Diagnostic& error) {
  const std::string& name = missing.name;
  const auto reword = [&](std::string message, std::string hint) {
    llvm::erase_if(error.notes, [](const Note& note) { // They are about Clang's guess.
      return note.message.ends_with("declared here");
    });
    error.message = std::move(message);
    error.hint = std::move(hint);
  };
  const bool standard = missing.scope == "std";
  const bool isHeader = missing.kind == cc::Missing::Kind::Header;
  // The math processor would have had the name.
  if (!isHeader && missing.scope.empty() &&
      llvm::is_contained({"sfpi", "sfpi_inline", "vFloat", "vInt", "vUInt", "dst_reg"}, name))
    return reword(concat('\'', name, "' is not declared here"),
                  "only the math processor has SFPI: put this under #ifdef TRISC_MATH");
  // A plain lowercase word is more likely a variable of the user's.
  const bool looksLikeApi =
      name.find('_') != std::string::npos || name != llvm::StringRef(name).lower();
  if (!isHeader && (standard || (missing.scope.empty() && looksLikeApi)))
    if (const std::optional<std::string> header = headerOf(name, standard))
      return reword(concat('\'', name, "' is not declared here"),
                    hintFor(name, *header, inComputeKernel));
  if (standard && error.message.find("did you mean") == std::string::npos)
    reword(concat("Tilewright's standard headers do not have 'std::", name, '\''), "");
  else if (isHeader && (name.starts_with("ttnn/") || name.starts_with("cpp/ttnn/")))
    error.hint = "for the headers of ttnn's own kernels, set TT_METAL_HOME to a copy of tt-metal";
  else if (isListedAsLacking(name))
    reword(concat("Tilewright does not implement ", isHeader ? "the header '" : "Metalium's '",
                  name, '\''),
           "");
}

Diagnostic atUsersLine(Diagnostic error) {
  if (!isApiFile(error.location.file))
    return error;
  const auto cause = std::ranges::find_if(error.notes, [](const Note& note) {
    return note.location.known() && !isApiFile(note.location.file);
  });
  if (cause != error.notes.end()) {
    error.location = cause->location;
    error.notes.erase(error.notes.begin(), cause + 1);
    llvm::erase_if(error.notes, [](const Note& note) { return isApiFile(note.location.file); });
  }
  return error;
}

} // namespace tw::tensix
