// Several tensors whose accessor words follow one another.
#pragma once

#include "api/tensor/tensor_accessor.h"

#include <tuple>

namespace tensor_accessor::detail {
/// Where the words of the `Index`-th tensor begin, if those of the first begin at `First`.
template <uint32_t Index, uint32_t First>
constexpr uint32_t get_tensor_accessor_args_cta_offset() {
  if constexpr (Index == 0)
    return First;
  else
    return get_tensor_accessor_args_cta_offset<
        Index - 1, TensorAccessorArgs<First>::next_compile_time_args_offset()>();
}
} // namespace tensor_accessor::detail

template <uint32_t Count, uint32_t Offset, typename... Earlier>
constexpr auto make_tensor_accessor_args_tuple() {
  if constexpr (Count == 0) {
    return std::tuple<Earlier...>();
  } else {
    using Args = TensorAccessorArgs<Offset>;
    return make_tensor_accessor_args_tuple<Count - 1, Args::next_compile_time_args_offset(),
                                           Earlier..., Args>();
  }
}

/// The addresses are runtime arguments from `address`. The page sizes, if their place is given,
/// are compile-time arguments.
template <typename... Args>
ALWI auto make_tensor_accessor_tuple(const std::tuple<Args...>& all, uint32_t address,
                                     size_t page_size = tensor_accessor::UNKNOWN) {
  const auto next = [&](const auto& args) {
    return TensorAccessor(args, get_arg_val<uint32_t>(address++),
                          page_size == tensor_accessor::UNKNOWN
                              ? args.get_aligned_page_size()
                              : kernel_compile_time_args[page_size++]);
  };
  // Braces evaluate in order.
  return std::apply([&](const auto&... each) { return std::tuple{next(each)...}; }, all);
}

/// Lets accessors of different types share an array. It refers to the accessor.
class AbstractTensorAccessorWrapper {
public:
  AbstractTensorAccessorWrapper() = default;

  template <typename DSpec>
  AbstractTensorAccessorWrapper(const TensorAccessor<DSpec>& accessor)
      : accessor(&accessor), locate([](const void* erased, uint32_t page) {
          return static_cast<const TensorAccessor<DSpec>*>(erased)->get_noc_addr(page);
        }) {}

  ALWI uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t noc = noc_index) const {
    return locate(accessor, page) + offset;
  }

private:
  const void* accessor = nullptr;
  uint64_t (*locate)(const void*, uint32_t) = nullptr;
};

template <typename... Accessors>
auto make_abstract_tensor_accessor_wrappers(const std::tuple<Accessors...>& all) {
  return std::apply(
      [](const auto&... each) { return make_array<AbstractTensorAccessorWrapper>(each...); }, all);
}
