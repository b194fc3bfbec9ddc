find_package(GTest CONFIG REQUIRED)
add_executable(tilewright-unit-tests
  AllocatorTest.cpp DiagnosticTest.cpp DstPlanTest.cpp ExecutorTest.cpp GuestCodeTest.cpp
  KernelRulesTest.cpp NocTest.cpp TileMathTest.cpp)
target_link_libraries(tilewright-unit-tests PRIVATE tw_ops tw_ttl GTest::gmock GTest::gtest_main)
target_compile_options(tilewright-unit-tests PRIVATE -O0)
