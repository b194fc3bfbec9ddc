// What the host's processors are, and how many of them this process may use.
#pragma once

#include <cstdint>
#include <string>

/// Compiles a function for vectors of 256 bits. Call it only if `host::hasWideVectors()`.
#define TW_WIDE_VECTORS [[gnu::target("avx2")]]

namespace tw::host {

bool hasWideVectors();

/// The same for two processors that run the same machine code.
std::string instructionSet();

uint32_t usableProcessors();

} // namespace tw::host
