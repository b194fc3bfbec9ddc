#include "ttl/emit/Helpers.h"

#include "support/Resources.h"
#include "support/Text.h"

#include <llvm/ADT/StringExtras.h>

namespace tw::ttl {
namespace {

using llvm::StringRef;

struct Header {
  StringRef file;
  StringRef helpers; ///< Those that kernels call.
  bool usesScratch = false;
};

constexpr Header kHeaders[] = {
    {"arithmetic.h", "floor_div float_bits nearest_bfloat16"},
    {"barriers.h",
     "barrier_enter barrier_strays barrier_leave reset_buffer find_overlay overlay_address "
     "install_buffer",
     true},
    {"local_accessor.h", "local_accessor"},
    {"l1.h", "load8 load16 load32 store8 store16 store32"},
    {"links.h", "close_links", true},
    {"mesh.h", "device_index"},
    {"mesh_pipes.h",
     "mesh_post mesh_post_slice mesh_post_ahead mesh_send mesh_take mesh_give mesh_write_page "
     "mesh_signal",
     true},
    {"noc.h", "read_row write_row copy_local finish_signals"},
    {"pipes.h", "pipe_post pipe_post_slice pipe_send pipe_take pipe_give pipe_signal", true},
    {"posts.h", "pipe_wait pipe_ready pipe_expect pipe_expect_nothing offered_page", true},
    {"print.h", "print_buffer print_buffer_on print_tiles_on print_tiles_at print_pages"},
    {"print_dst.h", "print_dst"},
    {"print_tensor.h", "print_tensor", true},
    {"scratch.h", "table_entry", true},
    {"semaphores.h",
     "semaphore_wait_eq semaphore_wait_ge semaphore_set semaphore_inc_remote semaphore_set_remote",
     true},
};

std::string pipeMacros(const PipeGraph& graph) {
  std::string text =
      concat("#define TTL_PIPE_COUNT ", graph.pipes.size(), "\n#define TTL_PIPE_DEPTH ",
             graph.depth, "\n#define TTL_FIRST_TABLE ", graph.scratchWords, '\n');
  if (!graph.isLocal())
    return concat(text, "#define TTL_FIRST_COUNTER ", graph.firstCounter, '\n');
  text += "// The source, the first and the last destination, and the mailbox.\n#define TTL_PIPES";
  for (const PipeSpec& pipe : graph.pipes)
    text += concat(
        " \\\n    {", joined(pipe.source, ", "), ", ", joined(pipe.destinations.first, ", "), ", ",
        joined(pipe.destinations.last, ", "), ", ", pipe.mailbox / ttlang::kSignalWords, "},");
  return text + '\n';
}

} // namespace

std::optional<StringRef> headerOfHelper(StringRef name) {
  for (const Header& header : kHeaders)
    if (llvm::is_contained(llvm::split(header.helpers, ' '), name))
      return header.file;
  return std::nullopt;
}

std::string includeHelpers(const std::set<StringRef>& headers, const PipeGraph& graph,
                           size_t scratchArgument) {
  std::string text;
  if (llvm::any_of(kHeaders, [&](const Header& header) {
        return header.usesScratch && headers.contains(header.file);
      }))
    text += concat("#define TTL_SCRATCH_ARGUMENT ", scratchArgument, '\n');
  if (headers.contains("pipes.h"))
    text += pipeMacros(graph);
  if (headers.contains("links.h"))
    text += concat("#define TTL_MESH_DEPTH ", graph.mesh.depth, "\n#define TTL_FIRST_TURN ",
                   graph.firstTurn, "\n#define TTL_FIRST_TICKET ", graph.firstTicket, '\n');
  for (const StringRef file : headers)
    text += concat("#include \"ttl/", file.str(), "\"\n");
  return StringRef(text).rtrim().str();
}

std::string helperSearchPath() { return resourceRoot() / "device"; }

} // namespace tw::ttl
