// Supplies one operand of matmul_grid.cpp: A (OPERAND 0), which a row of cores has in common, or B
// (OPERAND 1), which a column has. B's kernel also writes the output, unless that is SHARDED.
//
// With MULTICAST, one core of the line has each block and sends it to the rest: the first core,
// which reads DRAM, or for a SHARDED A the core that holds it. Otherwise every core reads DRAM.
//
// Common runtime arguments: the addresses of the operand and the output.
// Runtime arguments: x and y of each core of the line.

#include "api/dataflow/dataflow_api.h"

constexpr bool kIsA = OPERAND == 0;
constexpr bool kFromShards = kIsA && SHARDED;
constexpr uint32_t kLine = kIsA ? GRID_X : GRID_Y;
constexpr uint32_t kRows = kIsA ? BLOCK_M : BLOCK_K;
constexpr uint32_t kColumns = kIsA ? BLOCK_K : BLOCK_N;
constexpr uint32_t kOutputWidth = GRID_X * CORE_N;
constexpr uint32_t kWidth = kIsA ? K_BLOCKS * BLOCK_K : kOutputWidth;
constexpr uint32_t kBlockBytes = kRows * kColumns * TILE_BYTES;
constexpr uint32_t kOut = 16;
constexpr uint32_t kReady = 2 * OPERAND, kArrived = kReady + 1, kAlwaysOne = 4; // Semaphores.

inline volatile uint32_t* semaphore(uint32_t id) {
  return reinterpret_cast<volatile uint32_t*>(get_semaphore(id));
}

inline uint32_t lineX(uint32_t core) { return get_arg_val<uint32_t>(2 * core); }
inline uint32_t lineY(uint32_t core) { return get_arg_val<uint32_t>(2 * core + 1); }

// A, B and the output have the same format, and those in DRAM the same accessor arguments.
inline auto tensor(uint32_t argument) {
  return TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(argument),
                        TILE_BYTES);
}

inline void read(uint32_t firstPage, uint32_t block) {
  const auto operand = tensor(0);
  for (uint32_t row = 0; row < kRows; ++row)
    for (uint32_t column = 0; column < kColumns; ++column, block += TILE_BYTES)
      noc_async_read_page(firstPage + row * kWidth + column, operand, block);
  noc_async_read_barrier();
}

inline void send(uint32_t source, uint32_t block) {
  const uint32_t first = noc_index == 0 ? 0 : kLine - 1;
  const uint32_t last = kLine - 1 - first;
  const uint64_t line =
      get_noc_multicast_addr(lineX(first), lineY(first), lineX(last), lineY(last), 0);
  const uint64_t flags = line | get_semaphore(kArrived);
  noc_semaphore_wait(semaphore(kReady), kLine - 1);
  noc_semaphore_set(semaphore(kReady), 0);
  if constexpr (kFromShards) {
    noc_semaphore_set(semaphore(kArrived), 0);
    noc_async_write_multicast_loopback_src(source, line | block, kBlockBytes, kLine, true);
    noc_async_writes_flushed();
    noc_semaphore_set_multicast_loopback_src(get_semaphore(kAlwaysOne), flags, kLine);
    noc_semaphore_wait(semaphore(kArrived), 1);
  } else {
    noc_async_write_multicast(source, line | block, kBlockBytes, kLine - 1, true);
    noc_async_writes_flushed();
    noc_semaphore_set_multicast(get_semaphore(kAlwaysOne), flags, kLine - 1);
  }
}

inline void receive(uint32_t sender) {
  noc_semaphore_set(semaphore(kArrived), 0);
  noc_semaphore_inc(get_noc_addr(lineX(sender), lineY(sender), get_semaphore(kReady)), 1);
  noc_semaphore_wait(semaphore(kArrived), 1);
}

inline void writeOutput(uint32_t firstPage) {
  const auto output = tensor(1);
  for (uint32_t top = 0; top < BLOCK_M; top += SUB_M) {
    for (uint32_t left = 0; left < BLOCK_N; left += SUB_N) {
      cb_wait_front(kOut, SUB_M * SUB_N);
      uint32_t tile = get_read_ptr(kOut);
      for (uint32_t row = top; row < top + SUB_M; ++row)
        for (uint32_t column = left; column < left + SUB_N; ++column, tile += TILE_BYTES)
          noc_async_write_page(firstPage + row * kOutputWidth + column, output, tile);
      noc_async_write_barrier();
      cb_pop_front(kOut, SUB_M * SUB_N);
    }
  }
}

void kernel_main() {
  const uint32_t x = get_absolute_logical_x();
  const uint32_t y = get_absolute_logical_y();
  const uint32_t self = kIsA ? x : y;
  for (uint32_t row = y * CORE_M; row < (y + 1) * CORE_M; row += BLOCK_M) {
    for (uint32_t column = x * CORE_N; column < (x + 1) * CORE_N; column += BLOCK_N) {
      for (uint32_t k = 0; k < K_BLOCKS; ++k) {
        const uint32_t sender = kFromShards ? k : MULTICAST ? 0 : self;
        cb_reserve_back(OPERAND, kRows * kColumns);
        const uint32_t block = get_write_ptr(OPERAND);
        if (sender != self) {
          receive(sender);
        } else if constexpr (kFromShards) {
          send(get_common_arg_val<uint32_t>(0), block);
        } else {
          read(kIsA ? row * kWidth + k * BLOCK_K : k * BLOCK_K * kWidth + column, block);
          if constexpr (MULTICAST)
            send(block, block);
        }
        cb_push_back(OPERAND, kRows * kColumns);
      }
      if constexpr (!kIsA && !SHARDED)
        writeOutput(row * kOutputWidth + column);
    }
  }
  noc_async_full_barrier();
}
