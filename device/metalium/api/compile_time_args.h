// The arguments that the host fixed when the kernel was compiled.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

template <typename T>
constexpr auto make_array(const auto&... values) {
  return std::array<T, sizeof...(values)>{static_cast<T>(values)...};
}

inline constexpr std::array<uint32_t, TW_COMPILE_TIME_ARG_COUNT> kernel_compile_time_args = {
    KERNEL_COMPILE_TIME_ARGS};

template <uint32_t Index>
constexpr uint32_t get_ct_arg() {
  static_assert(Index < kernel_compile_time_args.size(),
                "the host gave no compile-time argument with this index");
  return kernel_compile_time_args[Index];
}

#define get_compile_time_arg_val(index) (::get_ct_arg<(index)>())

namespace tw {

struct NamedArgument {
  std::string_view name;
  uint32_t value;
};

// The first entry lets the list be empty.
inline constexpr NamedArgument kNamedArguments[] = {{}, TW_NAMED_COMPILE_TIME_ARGS};

constexpr const NamedArgument* findArgument(std::string_view name) {
  for (const NamedArgument* each = kNamedArguments + 1; each != std::end(kNamedArguments); ++each)
    if (each->name == name)
      return each;
  return nullptr;
}

} // namespace tw

constexpr uint32_t get_named_compile_time_arg_val(const char* name)
    __attribute__((diagnose_if(!tw::findArgument(name),
                               "the host gave no compile-time argument with this name", "error"))) {
  if (!tw::findArgument(name))
    __builtin_trap();
  return tw::findArgument(name)->value;
}
