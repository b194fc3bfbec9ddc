// The small types and helpers that ttnn's factories use, under Metalium's names.
#pragma once

#include "ops/descriptors/Cores.h"
#include "ops/framework/Programs.h"
#include "ops/framework/Reflection.h"

namespace tw::metal {

using ops::GlobalSemaphore, ops::MeshCoordinate, ops::MeshShape;
using ops::Tensor, ops::TensorSpec, tensix::Buffer, tw::MathFidelity, tw::Program;

/// A tensor's type and a buffer's format are one type here, `tw::DataFormat`. These two convert to
/// and from it, and have Metalium's names for its values.
struct DataType {
  constexpr DataType(DataFormat format) : format(format) {}
  constexpr operator DataFormat() const { return format; }
  static constexpr DataFormat FLOAT32 = DataFormat::Float32, BFLOAT16 = DataFormat::BFloat16,
                              BFLOAT8_B = DataFormat::BFloat8, BFLOAT4_B = DataFormat::BFloat4,
                              INT32 = DataFormat::Int32, UINT32 = DataFormat::UInt32,
                              UINT16 = DataFormat::UInt16, UINT8 = DataFormat::UInt8;
  std::string describe() const { return std::string(info(format).name); }

  DataFormat format;
};
struct MetaliumFormat : DataType {
  constexpr MetaliumFormat(DataFormat format = FLOAT32) : DataType(format) {}
  static constexpr DataFormat Float32 = FLOAT32, Float16_b = BFLOAT16, Bfp8_b = BFLOAT8_B,
                              Bfp4_b = BFLOAT4_B, Int32 = INT32, UInt32 = UINT32, UInt16 = UINT16,
                              UInt8 = UINT8;
};

constexpr DataFormat datatype_to_dataformat_converter(DataFormat type) { return type; }
constexpr uint32_t tile_size(DataFormat format) { return info(format).tileBytes; }

constexpr auto div_up(std::integral auto value, std::integral auto divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr auto round_up(std::integral auto value, std::integral auto step) {
  return div_up(value, step) * step;
}
constexpr auto align(std::integral auto value, std::integral auto step) {
  return round_up(value, step);
}

struct TileDescriptor {
  uint32_t height = kTileSide;
  uint32_t width = kTileSide;
  bool transpose = false;

  uint32_t get_height() const { return height; }
  uint32_t get_width() const { return width; }
  uint32_t get_tile_hw() const { return height * width; }
  uint32_t get_tile_size(DataFormat format) const {
    return TileShape{static_cast<uint8_t>(height), static_cast<uint8_t>(width)}.bytes(format);
  }
  bool operator==(const TileDescriptor&) const = default;
};
using Tile = TileDescriptor;

enum class DataMovementProcessor : uint8_t { RISCV_0, RISCV_1 };
enum NOC : uint8_t { NOC_0 = 0, NOC_1 = 1, RISCV_0_default = NOC_0, RISCV_1_default = NOC_1 };
enum NOC_MODE : uint8_t { DM_DEDICATED_NOC, DM_DYNAMIC_NOC };
/// It has no effect.
enum class KernelBuildOptLevel : uint8_t { O0, O1, O2, O3, Os, Ofast, Oz };

struct DataMovementConfigDescriptor {
  DataMovementProcessor processor = DataMovementProcessor::RISCV_0;
  NOC noc = NOC_0;
  NOC_MODE noc_mode = DM_DEDICATED_NOC;
};
inline constexpr DataMovementConfigDescriptor kReaderConfig = {DataMovementProcessor::RISCV_1,
                                                               NOC_0};
inline constexpr DataMovementConfigDescriptor kWriterConfig = {DataMovementProcessor::RISCV_0,
                                                               NOC_1};

/// The fidelity, the approximation, DST's width, accumulation in L1, and full synchronisation.
inline auto get_compute_kernel_config_args(const ops::ComputeKernelConfig& config) {
  return std::tuple(config.math_fidelity, config.math_approx_mode, config.fp32_dest_acc_en,
                    config.packer_l1_acc, config.dst_full_sync_en);
}

/// Throws a ValueError, with each of `texts` in place of a "{}".
[[noreturn]] void failWith(std::string_view format, const std::vector<std::string>& texts);

template <typename... Values>
[[noreturn]] void fail(std::string_view format, const Values&... values) {
  const auto textOf = []<typename T>(const T& value) {
    if constexpr (std::convertible_to<T, std::string_view>)
      return std::string(value);
    else
      return ops::reflection::describe(value);
  };
  failWith(format, {textOf(values)...});
}

} // namespace tw::metal

#define TT_THROW(...) ::tw::metal::fail(__VA_ARGS__)
#define TT_FATAL(condition, ...) ((condition) ? void() : TT_THROW(__VA_ARGS__))
#define TT_ASSERT(condition, ...) TT_FATAL(condition, "{} does not hold", #condition)
