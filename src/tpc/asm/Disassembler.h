// An object to text that the assembler takes back: the output of tpc-objdump and of tpc-clang -S.
#pragma once

#include "tpc/isa/Object.h"

namespace tw::tpc {

struct ListingOptions {
  bool addresses = false;
  bool rawBytes = false;
  bool encodingInfo = false; ///< Every field of each bundle, in a comment.
  /// `.file`, `.loc` and `.param` directives, so that an object assembled from the listing still
  /// names its C source and knows its parameters.
  bool sourceDirectives = false;
  /// Gives whole lines to put before the bundle of that number.
  std::function<std::string(uint32_t bundle)> annotate;
};

/// The code, then the metadata block. Bytes that are no bundle are listed as data.
std::string disassemble(Arch arch, const Object& object, const ListingOptions& options = {});

/// The parts of the above.
std::string listCode(Arch arch, const Object& object, const ListingOptions& options);
std::string listMetadata(const Metadata& metadata);

/// Only the comments of `encodingInfo`, one to a line.
std::string listEncodings(Arch arch, const Object& object);

} // namespace tw::tpc
