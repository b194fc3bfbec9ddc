// How each command goes into a header. A mask chooses the fields that change, so that a kernel can
// set a header up once and then store only what differs between its packets.
#pragma once

#include "tilewright/fabric/commands.h"

#include <type_traits>

namespace tt::tt_fabric::common::experimental {

#define TW_MASK(Name, ...)                                                                         \
  enum class Name : uint8_t { None, __VA_ARGS__ };                                                 \
  constexpr Name operator|(Name a, Name b) { return Name(uint8_t(a) | uint8_t(b)); }               \
  constexpr Name operator&(Name a, Name b) { return Name(uint8_t(a) & uint8_t(b)); }               \
  constexpr bool has_flag(Name mask, Name flag) { return (mask & flag) != Name::None; }
TW_MASK(UnicastWriteUpdateMask, DstAddr, PayloadSize, All)
TW_MASK(UnicastInlineWriteUpdateMask, DstAddr, Value, All)
TW_MASK(UnicastAtomicIncUpdateMask, DstAddr, Val, Flush = 4, All = 7)
TW_MASK(UnicastScatterWriteUpdateMask, DstAddrs, ChunkSizes, PayloadSize = 4, All = 7)
TW_MASK(UnicastFusedAtomicIncUpdateMask, WriteDstAddr, SemaphoreAddr, Val = 4, Flush = 8,
        PayloadSize = 16, All = 31)
TW_MASK(UnicastFusedScatterWriteAtomicIncUpdateMask, WriteDstAddrs, SemaphoreDstAddr,
        WriteChunkSizes = 4, Val = 8, Flush = 16, PayloadSize = 32, All = 63)
#undef TW_MASK

} // namespace tt::tt_fabric::common::experimental

namespace tw::fabric {

namespace masks = tt::tt_fabric::common::experimental;

/// For a scattered write: its first chunks are writes, and the next may be an increment.
constexpr uint8_t chunkKinds(uint32_t writes, abi::ChunkKind next = abi::ChunkKind::None) {
  constexpr uint32_t kAllWrites = 0b01010101;
  return kAllWrites >> 2 * (abi::PacketHeader::kMostChunks - writes) | uint32_t(next) << 2 * writes;
}

// Each `update` takes a header, a command or null, and the size of the payload.
#define TW_IF(flag) if constexpr (has_flag(Mask, decltype(Mask)::flag))

template <masks::UnicastWriteUpdateMask Mask>
ALWI void update(auto* header, const auto& command, uint16_t size) {
  TW_IF(DstAddr) header->command_fields.unicast_write.noc_address = command.noc_address;
  TW_IF(PayloadSize) header->payload_size_bytes = size;
}

template <masks::UnicastInlineWriteUpdateMask Mask>
ALWI void update(auto* header, const auto& command, uint16_t) {
  auto& fields = header->command_fields.unicast_inline_write;
  TW_IF(DstAddr) fields.noc_address = command.noc_address;
  TW_IF(Value) fields.value = command.value;
}

template <masks::UnicastAtomicIncUpdateMask Mask>
ALWI void update(auto* header, const auto& command, uint16_t) {
  auto& fields = header->command_fields.unicast_seminc;
  TW_IF(DstAddr) fields.noc_address = command.noc_address;
  TW_IF(Val) fields.val = command.val;
  TW_IF(Flush) fields.flush = command.flush;
}

template <masks::UnicastFusedAtomicIncUpdateMask Mask>
ALWI void update(auto* header, const auto& command, uint16_t size) {
  auto& fields = header->command_fields.unicast_seminc_fused;
  TW_IF(WriteDstAddr) fields.noc_address = command.noc_address;
  TW_IF(SemaphoreAddr) fields.semaphore_noc_address = command.semaphore_noc_address;
  TW_IF(Val) fields.val = command.val;
  TW_IF(Flush) fields.flush = command.flush;
  TW_IF(PayloadSize) header->payload_size_bytes = size;
}

template <masks::UnicastScatterWriteUpdateMask Mask>
ALWI void update(auto* header, const auto& command, uint16_t size) {
  using Flags = decltype(Mask);
  auto& fields = header->command_fields.unicast_scatter_write;
  if constexpr (has_flag(Mask, Flags::DstAddrs | Flags::ChunkSizes))
    fields.chunk_count = command.chunk_count;
  TW_IF(DstAddrs) {
    for (uint32_t i = 0; i < command.chunk_count; ++i)
      fields.noc_address[i] = command.noc_address[i];
  }
  TW_IF(ChunkSizes) {
    for (uint32_t i = 1; i < command.chunk_count; ++i)
      fields.chunk_size[i - 1] = command.chunk_size[i - 1];
  }
  TW_IF(PayloadSize) header->payload_size_bytes = size;
  fields.chunk_encoding = chunkKinds(abi::PacketHeader::kMostChunks);
}

template <masks::UnicastFusedScatterWriteAtomicIncUpdateMask Mask>
ALWI void update(auto* header, const auto& command, uint16_t size) {
  auto& fields = header->command_fields.unicast_scatter_write;
  fields.chunk_count = 3;
  TW_IF(WriteDstAddrs) {
    fields.noc_address[0] = command.noc_address[0];
    fields.noc_address[1] = command.noc_address[1];
  }
  TW_IF(SemaphoreDstAddr) fields.noc_address[2] = command.semaphore_noc_address;
  TW_IF(WriteChunkSizes) {
    fields.chunk_size[0] = command.chunk_size[0];
    fields.chunk_size[1] = size - command.chunk_size[0];
  }
  TW_IF(Val) fields.chunk_size[2] = command.val;
  TW_IF(Flush) {
    fields.chunk_encoding =
        chunkKinds(2, command.flush ? abi::ChunkKind::FlushedIncrement : abi::ChunkKind::Increment);
  }
  TW_IF(PayloadSize) header->payload_size_bytes = size;
}

#undef TW_IF

} // namespace tw::fabric

// The commands. A row has the ending of their names in linear/api.h and mesh/api.h, the header's
// method, the command, its mask, its type in a header, and a macro that keeps its arguments only if
// the command has a payload.
#define TW_KEEP(...) __VA_ARGS__
#define TW_DROP(...)
// clang-format off
#define TW_FABRIC_COMMANDS(X)                                                                      \
  X(unicast_write, to_noc_unicast_write, NocUnicastCommandHeader,                                  \
    UnicastWriteUpdateMask, NOC_UNICAST_WRITE, TW_KEEP)                                            \
  X(unicast_inline_write, to_noc_unicast_inline_write, NocUnicastInlineWriteCommandHeader,         \
    UnicastInlineWriteUpdateMask, NOC_UNICAST_INLINE_WRITE, TW_DROP)                               \
  X(unicast_atomic_inc, to_noc_unicast_atomic_inc, NocUnicastAtomicIncCommandHeader,               \
    UnicastAtomicIncUpdateMask, NOC_UNICAST_ATOMIC_INC, TW_DROP)                                   \
  X(fused_unicast_with_atomic_inc, to_noc_fused_unicast_write_atomic_inc,                          \
    NocUnicastAtomicIncFusedCommandHeader, UnicastFusedAtomicIncUpdateMask,                        \
    NOC_FUSED_UNICAST_ATOMIC_INC, TW_KEEP)                                                         \
  X(scatter_write, to_noc_unicast_scatter_write, NocUnicastScatterCommandHeader,                   \
    UnicastScatterWriteUpdateMask, NOC_UNICAST_SCATTER_WRITE, TW_KEEP)                             \
  X(fused_scatter_write_atomic_inc, to_noc_fused_unicast_scatter_write_atomic_inc,                 \
    NocUnicastScatterAtomicIncFusedCommandHeader, UnicastFusedScatterWriteAtomicIncUpdateMask,     \
    NOC_UNICAST_SCATTER_WRITE, TW_KEEP)
// clang-format on
