add_executable(ttlang-opt ttlang-opt.cpp)
target_link_libraries(ttlang-opt PRIVATE tw_ttl)
install(TARGETS ttlang-opt RUNTIME DESTINATION tilewright/bin)

add_executable(tilewright-api-headers api-headers.cpp)
target_link_libraries(tilewright-api-headers PRIVATE tw_tensix_jit)
