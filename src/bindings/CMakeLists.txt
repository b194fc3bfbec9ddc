# Several modules, so that MLIR is loaded only when something is compiled. They use only Python's
# stable ABI, so one build serves every version; the package nanobind-backend has the rest.
function(tw_module name source)
  nanobind_add_module(${name} NB_SUPPRESS_WARNINGS NB_DOMAIN tilewright
                      BACKEND_MODULE nanobind_backend ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  install(TARGETS ${name} LIBRARY DESTINATION tilewright)
endfunction()

tw_module(_runtime
          "Checks.cpp;Compilation.cpp;Export.cpp;MemoryConfig.cpp;Mesh.cpp;Operations.cpp;Runtime.cpp;System.cpp"
          tw_ops)
tw_module(_program Program.cpp tw_ops)
tw_module(_trace Trace.cpp tw_trace)
tw_module(_ir Ir.cpp tw_settings)
tw_module(_compiler Compiler.cpp tw_ttl)
tw_module(_tpc "Checks.cpp;Tpc.cpp;TpcLibrary.cpp" tw_tpc_glue)
tw_module(_tpc_compiler TpcCompiler.cpp tw_tpc_frontend)
