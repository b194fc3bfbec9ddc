// The simulator catches what would be a hang, a race or a wrong number on the chip.

#include "HandWritten.h"

namespace tw::test {
namespace {

using KernelRules = HandWritten;

struct Case {
  const char* before;
  const char* line; ///< The one at fault.
  const char* phrase;
};

TEST_F(KernelRules, OfDataMovement) {
  const char* reads = "cb_reserve_back(0, 1); noc_async_read_page(0, tensor, get_write_ptr(0));";
  const char* writes = "cb_reserve_back(0, 1); cb_push_back(0, 1); cb_wait_front(0, 1);"
                       "noc_async_write_page(0, tensor, get_read_ptr(0));";
  const Case cases[] = {
      {"", "cb_reserve_back(0, 3);", "can never be met"},
      {"", "cb_wait_front(9, 1);", "no circular buffer"},
      {"", "cb_wait_front(0, 1);", "deadlock"},
      {"cb_push_back(0, 2);", "cb_push_back(0, 1);", "only 0 reserved"},
      {"cb_reserve_back(0, 1); cb_push_back(0, 1); cb_wait_front(0, 1); cb_pop_front(0, 1);",
       "cb_reserve_back(0, 2); cb_push_back(0, 2);", "pass its end"},
      {reads, "cb_push_back(0, 1);", "pushed while a copy into it"},
      {reads, "noc_async_write_barrier(); *(volatile int*)get_write_ptr(0);",
       "read while a copy into it"},
      {writes, "cb_pop_front(0, 1);", "popped while a copy from it"},
      {"", reads, "ends while this read"},
      {"", "noc_async_write_page(0, tensor, get_read_ptr(0)); noc_async_writes_flushed();",
       "ends while this write"},
      {"", "noc_async_read_page(0, tensor, get_write_ptr(0) + 16);", "differ modulo 32"},
      {"", "noc_async_read_page(1, tensor, get_write_ptr(0));", "page 1 of a tensor that has 1"},
      {"", "noc_async_read(get_noc_addr(1, 0, 0), get_write_ptr(0), 16);",
       "translated coordinates"},
      {"", "noc_async_read_page(0, tensor, 1499136 - 1024);", "leaves L1"},
  };
  for (const Case& each : cases)
    EXPECT_THAT(launchReader(concat(each.before, '\n', each.line)),
                faultAt("/reader.cpp:2:", each.phrase));
}

TEST_F(KernelRules, OfCompute) {
  const char* acquired = "compute_kernel_hw_startup(0, 1); cb_wait_front(0, 1); copy_tile_init(0);"
                         "tile_regs_acquire();";
  const char* packing =
      "compute_kernel_hw_startup(0, 1); cb_reserve_back(1, 1); cb_reserve_back(2, 1);"
      "tile_regs_acquire(); tile_regs_commit(); tile_regs_wait();";
  const Case cases[] = {
      {"", "copy_tile_init(0);", "compute_kernel_hw_startup()"},
      {acquired, "copy_tile(0, 0, 8);",
       "slot 8 is outside DST, which holds 8 tiles with fp32_dest_acc_en off"},
      {acquired, "copy_tile(0, 1, 0);", "has waited for 1 tile"},
      {acquired, "add_tiles(0, 0, 0, 0, 0);", "latest init was for copy"},
      {acquired, "copy_tile(0, 0, 0); exp_tile(0);", "needs exp_tile_init()"},
      {acquired, "exp_tile_init(); exp_tile(1);", "nothing has been written"},
      {acquired, "reconfig_data_format_srca(2); copy_tile(0, 0, 0);", "set up for float32"},
      {acquired, "tile_regs_acquire();", "again before tile_regs_commit()"},
      {acquired, "tile_regs_commit(); copy_tile(0, 0, 0);", "DST is written outside"},
      {acquired, "tile_regs_commit(); pack_tile(0, 1);", "packed outside"},
      {packing, "pack_tile(0, 1); pack_tile(0, 1);", "has reserved 1 tile"},
      {packing, "pack_tile(0, 2);", "packer is set up for bfloat16"},
      {packing, "tile_regs_release(); pack_reconfig_l1_acc(1);", "L1 accumulation on"},
  };
  for (const Case& each : cases) {
    program.kernels.clear();
    add(KernelRole::Reader, "cb_reserve_back(0, 1); cb_push_back(0, 1);");
    add(KernelRole::Compute, concat(each.before, '\n', each.line));
    EXPECT_THAT(launch(), faultAt("/compute.cpp:2:", each.phrase));
  }
}

/// One thread would deadlock here: the reserve succeeds only after the pop below it. The popped
/// page is refilled before math has read it, and the second product adds to the first.
TEST_F(KernelRules, UnpackMathAndPackAdvanceSeparately) {
  const std::vector<uint16_t> threes(kTileElements, toBFloat16(3));
  tensor.write(std::as_bytes(std::span(threes)));
  program.compute.fullSync = true;
  program.buffers[0].blocks = program.buffers[1].blocks = 1;
  add(KernelRole::Reader, R"(
    cb_reserve_back(0, 1); noc_async_read_page(0, tensor, get_write_ptr(0)); noc_async_read_barrier();
    cb_push_back(0, 1);
    cb_reserve_back(0, 1); __builtin_memset((void*)get_write_ptr(0), 0, 2048);
    cb_wait_front(1, 1); cb_pop_front(1, 1);
    cb_wait_front(1, 1); noc_async_write_page(0, tensor, get_read_ptr(1)); noc_async_write_barrier();)");
  add(KernelRole::Compute, R"(
    compute_kernel_hw_startup(0, 1);
    cb_reserve_back(1, 1); cb_push_back(1, 1);
    tile_regs_acquire(); tile_regs_commit(); tile_regs_wait(); cb_reserve_back(1, 1); tile_regs_release();
    cb_wait_front(0, 1); mul_tiles_init(0, 0);
    tile_regs_acquire(); mul_tiles(0, 0, 0, 0, 0); mul_tiles(0, 0, 0, 0, 0); tile_regs_commit();
    cb_pop_front(0, 1);
    tile_regs_wait(); pack_tile(0, 1); tile_regs_release(); cb_push_back(1, 1);)");
  ASSERT_EQ(launch(), "");
  std::vector<uint16_t> result(kTileElements);
  tensor.read(std::as_writable_bytes(std::span(result)));
  EXPECT_THAT(result, testing::Each(toBFloat16(18)));
}

} // namespace
} // namespace tw::test
