# Two modules, so that MLIR is loaded only when something is compiled.
nanobind_add_module(_runtime NB_SUPPRESS_WARNINGS NB_DOMAIN tilewright Runtime.cpp)
target_link_libraries(_runtime PRIVATE tw_ops)

nanobind_add_module(_compiler NB_SUPPRESS_WARNINGS NB_DOMAIN tilewright Compiler.cpp)
target_link_libraries(_compiler PRIVATE tw_ttl)

install(TARGETS _runtime _compiler LIBRARY DESTINATION tilewright)
