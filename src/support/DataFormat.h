// The number formats of tiles, and the order of a tile's elements in memory.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tw {

inline constexpr uint32_t kTileSide = 32;
inline constexpr uint32_t kFaceSide = 16;
inline constexpr uint32_t kTileElements = kTileSide * kTileSide;

/// A tile is four row-major 16x16 faces: top left, top right, bottom left, bottom right.
constexpr uint32_t tileOffset(uint32_t row, uint32_t column) {
  return 512 * (row / kFaceSide) + 256 * (column / kFaceSide) + kFaceSide * (row % kFaceSide) +
         column % kFaceSide;
}

constexpr uint32_t tileRow(uint32_t offset) {
  return offset / 512 * kFaceSide + offset / kFaceSide % kFaceSide;
}
constexpr uint32_t tileColumn(uint32_t offset) {
  return offset / 256 % 2 * kFaceSide + offset % kFaceSide;
}

enum class DataFormat : uint8_t {
  Float32,
  BFloat16,
  BFloat8,
  BFloat4,
  Int32,
  UInt32,
  UInt16,
  UInt8
};

struct FormatInfo {
  DataFormat format;
  std::string_view name;         ///< As ttnn spells it.
  std::string_view irName;       ///< As the ttl dialect spells it.
  std::string_view metaliumName; ///< The enumerator of Metalium's DataFormat.
  uint32_t metaliumCode;
  uint32_t elementBytes; ///< On the host, where block floats are float32.
  uint32_t tileBytes;
};

inline constexpr std::array kFormats = {
    FormatInfo{DataFormat::Float32, "float32", "f32", "Float32", 0, 4, 4096},
    FormatInfo{DataFormat::BFloat16, "bfloat16", "bf16", "Float16_b", 5, 2, 2048},
    FormatInfo{DataFormat::BFloat8, "bfloat8_b", "bfp8", "Bfp8_b", 6, 4, 1088},
    FormatInfo{DataFormat::BFloat4, "bfloat4_b", "bfp4", "Bfp4_b", 7, 4, 576},
    FormatInfo{DataFormat::Int32, "int32", "int32", "Int32", 8, 4, 4096},
    FormatInfo{DataFormat::UInt32, "uint32", "uint32", "UInt32", 24, 4, 4096},
    FormatInfo{DataFormat::UInt16, "uint16", "uint16", "UInt16", 9, 2, 2048},
    FormatInfo{DataFormat::UInt8, "uint8", "uint8", "UInt8", 30, 1, 1024},
};

constexpr const FormatInfo& info(DataFormat format) {
  return kFormats[static_cast<size_t>(format)];
}

constexpr bool isBlockFloat(DataFormat format) {
  return format == DataFormat::BFloat8 || format == DataFormat::BFloat4;
}

constexpr bool isInteger(DataFormat format) { return format >= DataFormat::Int32; }

constexpr std::optional<DataFormat> formatFromIrName(std::string_view irName) {
  for (const FormatInfo& entry : kFormats)
    if (entry.irName == irName)
      return entry.format;
  return std::nullopt;
}

/// Rounds to nearest even, as the host does; a NaN stays a NaN.
constexpr uint16_t toBFloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if ((bits & 0x7FFFFFFF) > 0x7F800000)
    return static_cast<uint16_t>((bits >> 16) | 0x40);
  return static_cast<uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

constexpr float fromBFloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

} // namespace tw
