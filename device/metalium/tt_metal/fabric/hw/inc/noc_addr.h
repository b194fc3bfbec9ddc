// NoC addresses on another chip. All chips have the same translated coordinates.
#pragma once

#include "api/dataflow/dataflow_api.h"
#include "tt-metalium/experimental/fabric/fabric_edm_types.hpp"

#include <utility>

ALWI uint64_t safe_get_noc_addr(uint8_t x, uint8_t y, uint32_t address, uint8_t noc = noc_index) {
  return get_noc_addr(x, y, address, noc);
}

ALWI std::pair<tt::tt_fabric::WorkerXY, uint32_t> get_noc_address_components(uint64_t address) {
  constexpr uint32_t kSide = 1U << tw::abi::kNocCoordinateBits;
  const uint32_t place = address >> tw::abi::kNocOffsetBits;
  return {tt::tt_fabric::WorkerXY(place % kSide, place / kSide % kSide),
          static_cast<uint32_t>(address)};
}
