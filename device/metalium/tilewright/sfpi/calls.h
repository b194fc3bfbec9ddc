// The wrappers that call an SFPI function for the faces of a tile, and the inits that go with them.
// With them comes all that Metalium's headers give the math processor for SFPI code.
//
// A leading template argument of a wrapper is a flag that earlier releases took and did not use.
#pragma once

#include "sfpi.h"
#include "tilewright/sfpi/instructions.h"
#include "tilewright/sfpi/operations.h"
#include "tilewright/sfpu.h"

using namespace sfpi;

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the names are Metalium's.
ALWI void _llk_math_eltwise_sfpu_start_(uint32_t slot) { tw::host::vectorBegin(slot); }
ALWI void _llk_math_eltwise_sfpu_done_() { tw::host::vectorEnd(); }
/// To the next face, however far the function has moved the cursor.
ALWI void _llk_math_eltwise_sfpu_inc_dst_face_addr_() {
  ckernel::math::inc_dst_addr<8>();
  ckernel::math::inc_dst_addr<8>();
}

namespace tw {

/// The function is inlined, as Tenstorrent's compiler does, so that it sees constant arguments. Any
/// mode but RC, R and C calls it once.
[[gnu::flatten]] ALWI void forFaces(auto&& function, uint32_t slot, auto mode,
                                    auto&&... arguments) {
  const auto faces = static_cast<VectorMode>(mode);
  const bool isHalf = faces == VectorMode::R || faces == VectorMode::C;
  _llk_math_eltwise_sfpu_start_(slot);
  for (uint32_t left = faces == VectorMode::RC ? 4 : (isHalf ? 2 : 1); left != 0; --left) {
    function(arguments...);
    _llk_math_eltwise_sfpu_inc_dst_face_addr_();
    if (faces == VectorMode::C)
      _llk_math_eltwise_sfpu_inc_dst_face_addr_();
  }
  _llk_math_eltwise_sfpu_done_();
}

/// Metalium sets the second of these modes only for the operations that use it.
ALWI void initSfpi() {
  host::vectorInit();
  host::vectorAddressMode(ADDR_MOD_7, 0, 0);
  host::vectorAddressMode(ADDR_MOD_6, 0, SFP_DESTREG_STRIDE);
}

} // namespace tw

#define TW_LIST(...) __VA_ARGS__
#define TW_WRAPPER(heading, name, slots, first, passed)                                            \
  TW_LIST heading ALWI void name(auto&& function, TW_LIST slots, Mode mode = VectorMode::RC,       \
                                 auto&&... arguments) {                                            \
    tw::forFaces(function, first, mode, TW_LIST passed arguments...);                              \
  }
// A unary function finds the cursor at its slot. Others find it at slot 0, and are passed theirs.
#define TW_WRAPPERS(arity, ...)                                                                    \
  TW_WRAPPER((template <typename Mode = VectorMode>), _llk_math_eltwise_##arity##_sfpu_params_,    \
             __VA_ARGS__)                                                                          \
  TW_WRAPPER((template <bool, typename Mode = VectorMode>                                          \
              TW_REMOVED("the form without a template argument")),                                 \
             _llk_math_eltwise_##arity##_sfpu_params_, __VA_ARGS__)                                \
  TW_WRAPPER((template <bool, typename Mode = VectorMode>                                          \
              TW_REMOVED("_llk_math_eltwise_" #arity "_sfpu_params_")),                            \
             llk_math_eltwise_##arity##_sfpu_params, __VA_ARGS__)                                  \
  template <auto...>                                                                               \
  TW_REMOVED("_llk_math_eltwise_sfpu_start_")                                                      \
  ALWI void _llk_math_eltwise_##arity##_sfpu_start_(uint32_t slot) {                               \
    _llk_math_eltwise_sfpu_start_(slot);                                                           \
  }                                                                                                \
  TW_REMOVED("_llk_math_eltwise_sfpu_done_") ALWI void _llk_math_eltwise_##arity##_sfpu_done_() {  \
    _llk_math_eltwise_sfpu_done_();                                                                \
  }                                                                                                \
  TW_REMOVED("_llk_math_eltwise_sfpu_inc_dst_face_addr_")                                          \
  ALWI void _llk_math_eltwise_##arity##_sfpu_inc_dst_face_addr_() {                                \
    _llk_math_eltwise_sfpu_inc_dst_face_addr_();                                                   \
  }                                                                                                \
  template <SfpuType>                                                                              \
  ALWI void _llk_math_eltwise_##arity##_sfpu_init_() {                                             \
    tw::initSfpi();                                                                                \
  }                                                                                                \
  namespace ckernel {                                                                              \
  template <SfpuType, bool...>                                                                     \
  ALWI void llk_math_eltwise_##arity##_sfpu_init() {                                               \
    tw::initSfpi();                                                                                \
  }                                                                                                \
  template <SfpuType, bool...>                                                                     \
  ALWI void llk_math_eltwise_##arity##_sfpu_init(auto&& init, auto&&... arguments) {               \
    tw::initSfpi();                                                                                \
    init(arguments...);                                                                            \
  }                                                                                                \
  }
TW_WRAPPERS(unary, (uint32_t slot), slot, ())
TW_WRAPPERS(binary, (uint32_t a, uint32_t b, uint32_t out), 0, (a, b, out, ))
TW_WRAPPERS(ternary, (uint32_t a, uint32_t b, uint32_t c, uint32_t out), 0, (a, b, c, out, ))
#undef TW_WRAPPERS
#undef TW_WRAPPER

// The macros name a function in `ckernel::sfpu`, and have its template arguments in parentheses.
#define SFPU_UNARY_CALL_NO_TEMPLATE_ARGS(sync, wide, function, ...)                                \
  _llk_math_eltwise_unary_sfpu_params_(::ckernel::sfpu::function, __VA_ARGS__)
#define SFPU_BINARY_CALL_NO_TEMPLATE_ARGS(sync, wide, function, ...)                               \
  _llk_math_eltwise_binary_sfpu_params_(::ckernel::sfpu::function, __VA_ARGS__)
#define SFPU_TERNARY_CALL_NO_TEMPLATE_ARGS(sync, wide, function, ...)                              \
  _llk_math_eltwise_ternary_sfpu_params_(::ckernel::sfpu::function, __VA_ARGS__)
#define SFPU_UNARY_CALL(sync, wide, function, options, ...)                                        \
  _llk_math_eltwise_unary_sfpu_params_(::ckernel::sfpu::function<TW_LIST options>, __VA_ARGS__)
#define SFPU_BINARY_CALL(sync, wide, function, options, ...)                                       \
  _llk_math_eltwise_binary_sfpu_params_(::ckernel::sfpu::function<TW_LIST options>, __VA_ARGS__)
#define SFPU_TERNARY_CALL(sync, wide, function, options, ...)                                      \
  _llk_math_eltwise_ternary_sfpu_params_(::ckernel::sfpu::function<TW_LIST options>, __VA_ARGS__)

// The inits do the same for any number of operands.
#define TW_SFPI_INIT(operation) ::ckernel::llk_math_eltwise_unary_sfpu_init<::SfpuType::operation>
#define SFPU_UNARY_INIT(operation) TW_SFPI_INIT(operation)()
#define SFPU_UNARY_INIT_FN(operation, init, options) TW_SFPI_INIT(operation)(init<TW_LIST options>)
#define SFPU_UNARY_INIT_FN_ARGS(operation, init, options, ...)                                     \
  TW_SFPI_INIT(operation)(init<TW_LIST options>, ##__VA_ARGS__)
#define SFPU_BINARY_INIT SFPU_UNARY_INIT
#define SFPU_BINARY_INIT_FN SFPU_UNARY_INIT_FN
#define SFPU_BINARY_INIT_FN_ARGS SFPU_UNARY_INIT_FN_ARGS
#define SFPU_BINARY_INIT_FN_NO_ARGS(operation, init) TW_SFPI_INIT(operation)(init)
#define SFPU_TERNARY_INIT SFPU_UNARY_INIT
#define SFPU_TERNARY_INIT_FN SFPU_UNARY_INIT_FN
#define SFPU_TERNARY_INIT_FN_ARGS SFPU_UNARY_INIT_FN_ARGS
#define SFPU_TERNARY_INIT_FN_NO_ARGS SFPU_BINARY_INIT_FN_NO_ARGS
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
