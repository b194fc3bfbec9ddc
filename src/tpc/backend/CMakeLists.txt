file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tw_layer(tw_tpc_backend SOURCES ${sources} PUBLIC tw_tpc_isa PRIVATE fmt::fmt)
# The passes share most of their containers, which are then compiled once for each batch.
set_target_properties(tw_tpc_backend PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
target_compile_options(tw_tpc_backend PRIVATE -O1)
