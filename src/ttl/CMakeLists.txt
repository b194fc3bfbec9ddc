set(generated "")
function(tw_tablegen source output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  add_custom_command(OUTPUT ${path} DEPENDS ${source} ir/Common.td
    COMMAND ${TW_MLIR_TBLGEN} ${ARGN} -I ${TW_LLVM_PREFIX}/include -I ${CMAKE_SOURCE_DIR}/src
            --write-if-changed ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${path})
  set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()

foreach(name TTL TTKernel)
  string(TOLOWER ${name} dialect)
  tw_tablegen(ir/${name}.td ${name}Dialect.h.inc -gen-dialect-decls -dialect=${dialect})
  tw_tablegen(ir/${name}.td ${name}Dialect.cpp.inc -gen-dialect-defs -dialect=${dialect})
  tw_tablegen(ir/${name}.td ${name}Types.h.inc -gen-typedef-decls -typedefs-dialect=${dialect})
  tw_tablegen(ir/${name}.td ${name}Types.cpp.inc -gen-typedef-defs -typedefs-dialect=${dialect})
  tw_tablegen(ir/${name}.td ${name}Ops.h.inc -gen-op-decls)
  tw_tablegen(ir/${name}.td ${name}Ops.cpp.inc -gen-op-defs)
endforeach()
tw_tablegen(ir/Common.td Enums.h.inc -gen-enum-decls)
tw_tablegen(ir/Common.td Enums.cpp.inc -gen-enum-defs)
tw_tablegen(ir/TTKernel.td TTKernelInterfaces.h.inc -gen-op-interface-decls)
tw_tablegen(ir/TTKernel.td TTKernelInterfaces.cpp.inc -gen-op-interface-defs)
tw_tablegen(passes/Passes.td Passes.h.inc -gen-pass-decls -name Tilewright)
add_custom_target(tw_ttl_generated DEPENDS ${generated})

tw_layer(tw_ttl
  SOURCES Compiler.cpp Describe.cpp DstPlan.cpp Import.cpp Options.cpp
          ir/TTKernel.cpp ir/TTL.cpp
          passes/AssignDst.cpp passes/ConvertToCompute.cpp passes/ConvertToEmitC.cpp
          passes/ConvertToTTKernel.cpp passes/FinalizeBuffers.cpp passes/InsertInits.cpp
          passes/InsertIntermediates.cpp passes/InsertSync.cpp passes/KeepSumsInDst.cpp
          passes/SetKernelConfig.cpp passes/FindSums.cpp
          passes/CheckPrecision.cpp passes/LowerCompute.cpp passes/MaterializeLoopState.cpp
          passes/Pipeline.cpp passes/SelectFpu.cpp passes/Staging.cpp passes/Subblock.cpp
          passes/VerifyBlocks.cpp passes/CoalesceAcquires.cpp passes/PlanPipes.cpp
          passes/SplitThreads.cpp passes/LowerDataMovement.cpp
          passes/LendBlocks.cpp passes/LowerPrints.cpp passes/Prints.cpp passes/Signposts.cpp
          passes/CheckNeverPopped.cpp passes/FitDstWidth.cpp passes/PlaceTables.cpp
          passes/Reroll.cpp passes/ShrinkCode.cpp
          emit/Helpers.cpp emit/Identifiers.cpp emit/Preamble.cpp emit/PrintCpp.cpp
  PUBLIC tw_support
  PRIVATE llvm::MLIR llvm::LLVM)
add_dependencies(tw_ttl tw_ttl_generated)
target_include_directories(tw_ttl SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_precompile_headers(tw_ttl PRIVATE
  <llvm/ADT/TypeSwitch.h> <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/EmitC/IR/EmitC.h>
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h> <mlir/IR/DialectImplementation.h> <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h> <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h> <sstream>)
# The passes wait on MLIR's own code, and compile several times faster without optimisation.
target_compile_options(tw_ttl PRIVATE $<$<CONFIG:Release>:-O1>)
