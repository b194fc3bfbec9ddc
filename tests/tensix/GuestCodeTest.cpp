// Kernels see a 32-bit machine of their own, and cannot harm the process.

#include "HandWritten.h"

namespace tw::test {
namespace {

using GuestCode = HandWritten;

TEST_F(GuestCode, HasPointersStaticsAndIndirectCalls) {
  program.grid = {2, 1};
  add(KernelRole::Reader, R"(
    static_assert(sizeof(void*) == 4);
    const uint32_t n = get_absolute_logical_x() + 5;
    counter.value = counter.value + 1;
    ASSERT(counter.value == 11); // Each processor has its own, and it has been constructed.
    uint32_t squares[8];
    for (uint32_t i = 0; i < n; ++i) squares[i] = table[i % 2](i);
    Link second = {squares[3], nullptr}, first = {squares[2], &second};
    ASSERT(sum(&first) == 4 + 6);
    ASSERT(names[n % 2][1] == (n == 5 ? 'w' : 'n'));
    auto* l1 = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));
    __builtin_memcpy(const_cast<uint32_t*>(l1), squares, n * 4);
    ASSERT(l1[4] == 16);
    ASSERT(*reinterpret_cast<volatile uint32_t*>(0) == 0); // 0 is an address in L1.
  )",
      R"(
    struct Counter { Counter() : value(10 + 0 * get_absolute_logical_y()) {} volatile int value; } counter;
    struct Link { uint32_t value; Link* next; };
    __attribute__((noinline)) uint32_t sum(Link* link) { return link ? link->value + sum(link->next) : 0; }
    uint32_t (*volatile table[])(uint32_t) = {[](uint32_t x) { return x * x; }, [](uint32_t x) { return 2 * x; }};
    const char* names[] = {"one", "two"};
  )");
  EXPECT_EQ(launch(), "");
}

TEST_F(GuestCode, FaultsEndTheLaunchAtTheirLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"*reinterpret_cast<volatile int*>(0x200000) = 1;", "outside L1"},
      {"*reinterpret_cast<volatile int*>(zero) = 1;", "the firmware's part of L1"},
      {"volatile int x = 5 / int(zero);", "division by zero"},
      {"volatile int x = 0x7FFFFFFA + int(seven);", "integer overflow"},
      {"volatile int x = 1 << (seven * 5);", "shift count"},
      {"volatile int a[4] = {}; a[seven] = 1;", "outside its array"},
      {"reinterpret_cast<void (*)()>(seven)();", "no function"},
      {"__builtin_trap();", "traps"},
      {"ASSERT(seven + 1 < 3);", "left-hand side of 8"},
      {"get_arg_val<uint32_t>(2);", "argument 2 was never set"},
      {"asm volatile(\"wfi\");", "inline assembly"},
      {"int system(const char*); system(\"\");", "not defined"},
      {"undeclared();", "undeclared identifier"},
  };
  for (const auto& [line, phrase] : cases)
    EXPECT_THAT(
        launchReader(concat(
            "auto zero = get_arg_val<uint32_t>(0), seven = get_arg_val<uint32_t>(1);\n", line)),
        faultAt("/reader.cpp:2:", phrase));
  EXPECT_EQ(launchReader(""), "");
}

TEST_F(GuestCode, UnboundedRecursionIsAFault) {
  EXPECT_THAT(
      launchReader("down();", "void down() { get_write_ptr(0); down(); get_write_ptr(1); }"),
      faultAt("/reader.cpp:100:", "stack overflows"));
}

TEST_F(GuestCode, ASpinSeesAnotherProcessorsStoreAtItsTime) {
  add(KernelRole::Reader, "while (*reinterpret_cast<volatile uint32_t*>(0x80000) != 77) {}");
  add(KernelRole::Writer, R"(for (int i = 0; i < 1000; ++i) get_arg_val<uint32_t>(0);
                             *reinterpret_cast<volatile uint32_t*>(0x80000) = 77;)");
  ASSERT_EQ(launch(), "");
  EXPECT_THAT(report.cycles, testing::AllOf(testing::Gt(8000), testing::Lt(15000)));
}

TEST_F(GuestCode, ALoadSeesWhatDeferredWorkWrote) {
  std::vector<uint16_t> elements(kTileElements);
  elements[17] = 0x1234; // Row 0, column 17: the second element of the second face.
  tensor.write(std::as_bytes(std::span(elements)));
  EXPECT_EQ(launchReader(R"(noc_async_read_page(0, tensor, get_write_ptr(0));
                            noc_async_read_barrier();
                            noc_async_write(get_write_ptr(0), get_noc_addr(19, 18, get_write_ptr(1)), 2048);
                            noc_async_write_barrier();
                            noc_async_read(get_noc_addr(19, 18, get_write_ptr(1)), get_write_ptr(2), 2048);
                            noc_async_read_barrier();
                            ASSERT(reinterpret_cast<volatile uint16_t*>(get_write_ptr(2))[257] == 0x1234);)"),
            "");
}

} // namespace
} // namespace tw::test
