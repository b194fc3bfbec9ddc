add_executable(ttlang-opt ttlang-opt.cpp)
target_link_libraries(ttlang-opt PRIVATE tw_ttl)
install(TARGETS ttlang-opt RUNTIME DESTINATION tilewright/bin)

add_executable(tilewright-api-headers api-headers.cpp)
target_link_libraries(tilewright-api-headers PRIVATE tw_tensix_jit)

add_executable(tpc-objdump tpc-objdump.cpp)
target_link_libraries(tpc-objdump PRIVATE tw_tpc_asm fmt::fmt-header-only)
add_executable(tpc-clang tpc-clang.cpp)
target_link_libraries(tpc-clang PRIVATE tw_tpc_frontend)
install(TARGETS tpc-objdump tpc-clang RUNTIME DESTINATION tilewright/bin)
