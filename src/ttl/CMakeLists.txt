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
foreach(name Transforms Lowering Emit)
  string(TOLOWER ${name} folder)
  tw_tablegen(${folder}/Passes.td ${name}Passes.h.inc -gen-pass-decls -name ${name})
endforeach()
add_custom_target(tw_ttl_generated DEPENDS ${generated})

tw_layer(tw_ttl
  SOURCES ir/PipeGraph.cpp ir/TTKernel.cpp ir/TTL.cpp ir/Walk.cpp
          transforms/AssignDst.cpp transforms/CheckNeverPopped.cpp transforms/CheckPrecision.cpp
          transforms/CoalesceDfbAcquires.cpp transforms/ConvertTTLToCompute.cpp
          transforms/DstPlan.cpp transforms/FinalizeDfbIndices.cpp transforms/FindSums.cpp
          transforms/FitDstWidth.cpp transforms/InsertCbSync.cpp transforms/InsertCopyWait.cpp
          transforms/InsertIntermediateDfbs.cpp transforms/KeepSumsInDst.cpp
          transforms/LendBlocks.cpp transforms/MaterializeLoopState.cpp transforms/PlacePrints.cpp
          transforms/PlaceSignposts.cpp transforms/PlanPipes.cpp transforms/SelectFpu.cpp
          transforms/SetComputeKernelConfig.cpp transforms/Signposts.cpp transforms/SplitThreads.cpp
          transforms/Staging.cpp transforms/SubblockComputeForDst.cpp transforms/TagDstPrints.cpp
          transforms/TagSignposts.cpp transforms/ValidateCbBudget.cpp transforms/VerifyBlocks.cpp
          transforms/Phases.cpp transforms/PlanBarriers.cpp lowering/LowerBarriers.cpp
          transforms/StageTopK.cpp transforms/WidenIntegers.cpp lowering/LowerTopK.cpp
          lowering/ConvertTTLToTTKernel.cpp lowering/InsertInits.cpp lowering/LowerCompute.cpp
          lowering/LowerDataMovement.cpp lowering/LowerPipes.cpp
          lowering/LowerPrints.cpp lowering/PlaceTables.cpp
          lowering/Reroll.cpp lowering/ShrinkCode.cpp
          emit/ConvertTTKernelToEmitC.cpp emit/Helpers.cpp emit/Identifiers.cpp emit/Preamble.cpp
          emit/PrintCpp.cpp
          Compiler.cpp Describe.cpp Import.cpp Options.cpp Pipeline.cpp
  PUBLIC tw_support
  PRIVATE llvm::MLIR llvm::LLVM)
add_dependencies(tw_ttl tw_ttl_generated)
target_include_directories(tw_ttl SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(tw_ttl PRIVATE ${CMAKE_SOURCE_DIR}) # For device/ttl/layout.h.
target_precompile_headers(tw_ttl PRIVATE
  <llvm/ADT/TypeSwitch.h> <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/EmitC/IR/EmitC.h>
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h> <mlir/IR/DialectImplementation.h> <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h> <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h> <sstream>)
# The passes wait on MLIR's own code, and compile several times faster without optimisation.
target_compile_options(tw_ttl PRIVATE $<$<CONFIG:Release>:-O1>)
