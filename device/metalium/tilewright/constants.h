// The sizes and codes that kernels know by name.
#pragma once

#include <cstdint>

namespace tt::constants {
inline constexpr uint32_t TILE_HEIGHT = 32;
inline constexpr uint32_t TILE_WIDTH = 32;
inline constexpr uint32_t TILE_HW = TILE_HEIGHT * TILE_WIDTH;
inline constexpr uint32_t FACE_HEIGHT = 16;
inline constexpr uint32_t FACE_WIDTH = 16;
inline constexpr uint32_t FACE_HW = FACE_HEIGHT * FACE_WIDTH;
} // namespace tt::constants

/// Values of a semaphore that serves as a flag.
inline constexpr uint32_t INVALID = 0;
inline constexpr uint32_t VALID = 1;

enum class ProgrammableCoreType : uint8_t { TENSIX };

/// A buffer can have only the formats of ttnn's types; kernels may compare against the others.
enum class DataFormat : uint8_t {
  Float32 = 0,
  Float16 = 1,
  Bfp8 = 2,
  Bfp4 = 3,
  Tf32 = 4,
  Float16_b = 5,
  Bfp8_b = 6,
  Bfp4_b = 7,
  Int32 = 8,
  UInt16 = 9,
  Lf8 = 10,
  Bfp2 = 11,
  Int8 = 14,
  Bfp2_b = 15,
  UInt32 = 24,
  UInt8 = 30,
  Invalid = 0xFF
};

enum class MathFidelity : uint8_t { LoFi = 0, HiFi2 = 2, HiFi3 = 3, HiFi4 = 4 };
enum DstSync : uint8_t { SyncHalf, SyncFull };

#ifdef COMPILE_FOR_TRISC
inline constexpr MathFidelity MATH_FIDELITY =
    TW_PHASES == 1 ? MathFidelity::LoFi : MathFidelity{TW_PHASES};
inline constexpr DstSync DST_SYNC_MODE = TW_FULL_SYNC ? SyncFull : SyncHalf;
#define DST_SYNC_MODE DST_SYNC_MODE // In Metalium it is a macro, and kernels ask for it.
inline constexpr bool DST_ACCUM_MODE = TW_WIDE_DST; // As in Metalium, `#if` cannot see it.
inline constexpr bool APPROX = TW_APPROXIMATE;
#endif

// The launch defines the chip's own figures: DRAM_ALIGNMENT, NOC_MAX_BURST_SIZE, NUM_DRAM_BANKS,
// NUM_L1_BANKS, NUM_CIRCULAR_BUFFERS and MEM_L1_SIZE.
#define L1_ALIGNMENT 16
#define NOC_L1_READ_ALIGNMENT_BYTES L1_ALIGNMENT
#define NOC_L1_WRITE_ALIGNMENT_BYTES L1_ALIGNMENT
#define NOC_DRAM_READ_ALIGNMENT_BYTES DRAM_ALIGNMENT
#define NOC_DRAM_WRITE_ALIGNMENT_BYTES L1_ALIGNMENT
#define NUM_NOCS 2
#define NOC_UNICAST_WRITE_VC (::tw::abi::kUnicastChannel)
#define NOC_MULTICAST_WRITE_VC (::tw::abi::kMulticastChannel)
#define NOC_MAX_TRANSACTION_ID (::tw::abi::kTransactions - 1)
/// Bytes of L1 that always hold zeros.
#define MEM_ZEROS_BASE 0x3000
#define MEM_ZEROS_SIZE 512
