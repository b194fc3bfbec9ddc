#include "ttl/emit/Identifiers.h"

#include "support/Text.h"
#include "support/TileFunctions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/raw_ostream.h>

namespace tw::ttl {
namespace {

using llvm::StringRef;

constexpr StringRef kReservedWords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await "
    "co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator "
    "or or_eq private protected public register reinterpret_cast requires return short signed "
    "sizeof static static_assert static_cast struct switch template this thread_local throw true "
    "try typedef typeid typename typeof union unsigned using virtual void volatile while xor "
    "xor_eq "
    "tt_l1_ptr tt_reg_ptr offsetof uint tw unary_bcast matmul_block copy_dest_values "
    "TensorAccessor "
    "TensorAccessorArgs BroadcastType DataFormat PoolType ReduceDim SrcOrder "
    "DeviceZoneScopedN hash zone ttlang"; // The profiler's macro declares two of these.

/// The shapes that the names of the API's calls, types and macros have.
bool looksLikeApi(StringRef name) {
  static const llvm::Regex pattern(
      "^(shared_call_|cb_(wait|pop|reserve|push)_|noc_(async|semaphore)|get_|tile_regs_|pack_|"
      "reconfig_|"
      "compute_kernel_)|(_t|_init|_uninit|_init_short|_bitcast)$|_tiles_bcast_|^(add|sub|mul|"
      "matmul)_tiles$|"
      "^[A-Z][A-Z0-9_]{3,}$");
  return pattern.match(name);
}

bool isReserved(StringRef name) {
  if (llvm::is_contained(llvm::split(kReservedWords, ' '), name) || looksLikeApi(name))
    return true;
  return name == "copy_tile" || name == "fill_tile" || name == "reduce_tile" ||
         name == "transpose_tile" ||
         llvm::any_of(tileFunctions(), [&](const TileFunction& function) {
           return name == StringRef(function.call);
         });
}

} // namespace

std::string identifierFor(StringRef name) {
  std::string identifier;
  for (const char c : name.ltrim('_')) {
    if (llvm::isAlnum(c) || c == '_')
      identifier += c;
    else
      identifier += llvm::isASCII(c) ? "_" : concat('x', llvm::toHex(StringRef(&c, 1), true));
  }
  if (identifier.empty() || llvm::isDigit(identifier[0]))
    identifier.insert(0, identifier.empty() ? "step" : "v");
  return isReserved(identifier) ? concat("my_", identifier, '_') : identifier;
}

std::string quotedText(StringRef text) {
  std::string literal;
  llvm::raw_string_ostream(literal).write_escaped(text);
  // Metalium's compiler takes two question marks for the start of a trigraph.
  for (size_t at = 0; (at = literal.find("??", at)) != std::string::npos;)
    literal.insert(++at, "\\");
  return concat('"', literal, '"');
}

void Identifiers::reserveParts(StringRef name) {
  llvm::SmallVector<StringRef> parts;
  llvm::SplitString(name, parts, ":<>, ");
  for (const StringRef part : parts)
    reserve(part);
}

std::string Identifiers::claim(StringRef name) {
  const std::string stem = identifierFor(name);
  std::string identifier = stem;
  for (int suffix = 2; !taken.insert(identifier).second; ++suffix)
    identifier = concat(stem, '_', suffix);
  return identifier;
}

} // namespace tw::ttl
