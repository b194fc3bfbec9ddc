#include "tpc/isa/Layout.h"

#include "support/Text.h"

#include <algorithm>

namespace tw::tpc {
namespace {

constexpr std::array<Place, 30> kPlaces{{
    {"SPU_OPCODE", 0, 6},
    {"SPU_SRC_A", 6, 7},
    {"SPU_SRC_B", 13, 7},
    {"SPU_DEST", 20, 7},
    {"SPU_OPERANDS_TYPE", 27, 4},
    {"SPU_PREDICATE_POLARITY", 31, 1},
    {"SPU_PREDICATE_ADDRESS", 32, 4},
    {"SPU_SWITCHES", 36, 7},
    {"VPU_OPCODE", 43, 6},
    {"VPU_SRC_A", 49, 8},
    {"VPU_SRC_B", 57, 8},
    {"VPU_SRC_C_ST_SRC_C", 65, 8},
    {"VPU_SRC_D_LD_SRC_B", 73, 9},
    {"VPU_DEST", 82, 8},
    {"VPU_SWITCHES", 90, 3},
    {"VPU_OPERANDS_TYPE", 93, 4},
    {"VPU_PREDICATE_POLARITY", 97, 1},
    {"VPU_PREDICATE_ADDRESS", 98, 5},
    {"LOAD_SRC_A", 103, 8},
    {"LOAD_DST", 111, 8},
    {"LOAD_OPCODE", 119, 5},
    {"STORE_SRC_A", 124, 8},
    {"STORE_SRC_B", 132, 8},
    {"STORE_OPCODE", 140, 5},
    {"LOAD_STORE_PREDICATE_POLARITY", 145, 1},
    {"LOAD_STORE_PREDICATE_ADDRESS", 146, 5},
    {"IMMEDIATE", 151, 32},
    {"LOAD_SWITCHES", 183, 4},
    {"STORE_SWITCHES", 187, 4},
    {"RESERVED", 191, 65},
}};

/// Goya has no switches in its LOAD and STORE slots.
constexpr auto kGoyaPlaces = [] {
  std::array<Place, 28> places;
  std::copy_n(kPlaces.begin(), 27, places.begin());
  places.back() = {"RESERVED", 183, 73};
  return places;
}();

constexpr std::array<Place, 16> kLoopPlaces{{
    {"SPU_OPCODE", 0, 6},
    {"START_VALUE_SRF_SRC", 6, 7},
    {"BOUNDARY_VALUE_SRF_SRC", 13, 7},
    {"STEP_SRF_SRC", 20, 6},
    {"START_VALUE_SEL", 26, 1},
    {"BOUNDARY_VALUE_SEL", 27, 1},
    {"STEP_SEL", 28, 1},
    {"REPEAT_AT_MOST_ONCE", 29, 1},
    {"RESERVED", 30, 1},
    {"PREDICATE_POLARITY", 31, 1},
    {"PREDICATE_ADDRESS", 32, 4},
    {"BOUNDARY_VALUE_IMM", 36, 32},
    {"STEP_VALUE_IMM", 68, 32},
    {"END_PC_OFFSET", 100, 16},
    {"COMP_MODE", 116, 3},
    {"START_VALUE_IMM", 151, 32},
}};

constexpr std::array<Place, 33> kGaudi2Places{{
    {"COMPRESSED", 0, 1},
    {"COMPRESSION_KIND", 1, 1},
    {"SPU_OPCODE", 2, 6},
    {"SPU_SRC_A", 8, 7},
    {"SPU_SRC_B", 15, 7},
    {"SPU_DEST", 22, 7},
    {"SPU_OPERANDS_TYPE", 29, 4},
    {"SPU_PREDICATE_POLARITY", 33, 1},
    {"SPU_PREDICATE_ADDRESS", 34, 4},
    {"SPU_SWITCHES", 38, 7},
    {"VPU_OPCODE", 45, 6},
    {"VPU_SRC_A", 51, 8},
    {"VPU_SRC_B", 59, 8},
    {"VPU_DEST", 67, 8},
    {"VPU_OPERANDS_TYPE", 75, 4},
    {"VPU_PREDICATE_POLARITY", 79, 1},
    {"VPU_PREDICATE_ADDRESS", 80, 5},
    {"VPU_SWITCHES", 85, 7},
    {"IMMEDIATE", 96, 32},
    {"LOAD_SRC_A", 130, 8},
    {"LOAD_DST", 138, 8},
    {"LOAD_OPCODE", 146, 5},
    {"LOAD_SRC_B", 151, 9},
    {"LOAD_STORE_PREDICATE_POLARITY", 160, 1},
    {"LOAD_STORE_PREDICATE_ADDRESS", 161, 5},
    {"LOAD_SWITCHES", 166, 7},
    {"STORE_SRC_A", 173, 8},
    {"STORE_SRC_B", 181, 8},
    {"STORE_OPCODE", 189, 5},
    {"STORE_SRC_C", 194, 8},
    {"STORE_SWITCHES", 202, 7},
    {"VPU_SRC_C", 224, 8},
    {"VPU_SRC_D", 232, 8},
}};

constexpr std::array<Place, 15> kGaudi2LoopPlaces{{
    {"SPU_OPCODE", 2, 6},
    {"START_VALUE_SRF_SRC", 8, 7},
    {"BOUNDARY_VALUE_SRF_SRC", 15, 7},
    {"STEP_SRF_SRC", 22, 6},
    {"START_VALUE_SEL", 28, 1},
    {"BOUNDARY_VALUE_SEL", 29, 1},
    {"STEP_SEL", 30, 1},
    {"REPEAT_AT_MOST_ONCE", 31, 1},
    {"PREDICATE_POLARITY", 33, 1},
    {"PREDICATE_ADDRESS", 34, 4},
    {"BOUNDARY_VALUE_IMM", 38, 32},
    {"END_PC_OFFSET", 70, 16},
    {"START_VALUE_IMM", 96, 32},
    {"STEP_VALUE_IMM", 128, 32},
    {"COMP_MODE", 160, 3},
}};

constexpr std::array<Place, 40> kGaudi3Places{{
    {"COMPRESSED", 0, 1},
    {"COMPRESSION_KIND", 1, 1},
    {"SPU_OPCODE", 2, 6},
    {"SPU_SRC_A", 8, 8},
    {"SPU_SRC_B", 16, 8},
    {"SPU_DEST", 24, 8},
    {"SPU_OPERANDS_TYPE", 32, 4},
    {"SPU_PREDICATE_POLARITY", 36, 1},
    {"SPU_PREDICATE_ADDRESS", 37, 4},
    {"SPU_IS_PREDICATED", 41, 1},
    {"SPU_SWITCHES", 42, 7},
    {"VPU_OPCODE", 49, 6},
    {"VPU_SRC_A", 55, 8},
    {"VPU_SRC_B", 63, 8},
    {"VPU_DEST", 71, 8},
    {"VPU_OPERANDS_TYPE", 79, 4},
    {"VPU_PREDICATE_POLARITY", 83, 1},
    {"VPU_PREDICATE_ADDRESS", 84, 5},
    {"VPU_IS_PREDICATED", 89, 1},
    {"VPU_SWITCHES", 90, 5},
    {"IMMEDIATE", 96, 32},
    {"VPU_SWITCHES_EXTRA", 128, 2},
    {"LOAD_SRC_A", 130, 8},
    {"LOAD_DST", 138, 8},
    {"LOAD_OPCODE", 146, 5},
    {"LOAD_SRC_B", 151, 9},
    {"LOAD_PREDICATE_POLARITY", 160, 1},
    {"LOAD_PREDICATE_ADDRESS", 161, 5},
    {"LOAD_IS_PREDICATED", 166, 1},
    {"LOAD_SWITCHES", 167, 7},
    {"STORE_SRC_A", 177, 8},
    {"STORE_SRC_B", 185, 8},
    {"STORE_OPCODE", 193, 5},
    {"STORE_SRC_C", 198, 8},
    {"STORE_PREDICATE_POLARITY", 206, 1},
    {"STORE_PREDICATE_ADDRESS", 207, 5},
    {"STORE_IS_PREDICATED", 212, 1},
    {"STORE_SWITCHES", 213, 7},
    {"VPU_SRC_C", 224, 8},
    {"VPU_SRC_D", 232, 9},
}};

constexpr std::array<Place, 16> kGaudi3LoopPlaces{{
    {"SPU_OPCODE", 2, 6},
    {"START_VALUE_SRF_SRC", 8, 8},
    {"BOUNDARY_VALUE_SRF_SRC", 16, 8},
    {"STEP_SRF_SRC", 24, 6},
    {"START_VALUE_SEL", 30, 1},
    {"BOUNDARY_VALUE_SEL", 31, 1},
    {"STEP_SEL", 32, 1},
    {"REPEAT_AT_MOST_ONCE", 33, 1},
    {"PREDICATE_POLARITY", 36, 1},
    {"PREDICATE_ADDRESS", 37, 4},
    {"IS_PREDICATED", 41, 1},
    {"BOUNDARY_VALUE_IMM", 42, 32},
    {"END_PC_OFFSET", 74, 16},
    {"START_VALUE_IMM", 96, 32},
    {"STEP_VALUE_IMM", 128, 32},
    {"COMP_MODE", 160, 3},
}};

/// The first of these fields that there is. The later names are those of shared fields.
Place find(std::span<const Place> places, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names)
    if (const auto found = std::ranges::find(places, name, &Place::name); found != places.end())
      return *found;
  return {};
}

SlotLayout slotLayout(std::span<const Place> places, Slot slot) {
  const auto own = [&](std::string_view field, bool isShared = false,
                       std::string_view shared = {}) {
    return find(places, {concat(name(slot), '_', field), isShared ? shared : ""});
  };
  const bool isMemory = slot == Slot::Load || slot == Slot::Store;
  const Place c = own("SRC_C", slot == Slot::Vpu || slot == Slot::Store, "VPU_SRC_C_ST_SRC_C");
  return {own("OPCODE"),
          own("PREDICATE_POLARITY", isMemory, "LOAD_STORE_PREDICATE_POLARITY"),
          own("PREDICATE_ADDRESS", isMemory, "LOAD_STORE_PREDICATE_ADDRESS"),
          own("IS_PREDICATED"),
          {own("SRC_A"), own("SRC_B", slot == Slot::Load, "VPU_SRC_D_LD_SRC_B"), c,
           own("SRC_D", slot == Slot::Vpu, "VPU_SRC_D_LD_SRC_B"),
           slot == Slot::Store ? c : own("DEST", slot == Slot::Load, "LOAD_DST"),
           own("OPERANDS_TYPE"), own("SWITCHES"), find(places, {"IMMEDIATE"})},
          own("SWITCHES_EXTRA")};
}

Layout layout(std::span<const Place> places, std::span<const Place> loopPlaces) {
  Layout made{places, loopPlaces};
  for (const Slot slot : kSlots)
    made.slots[static_cast<size_t>(slot)] = slotLayout(places, slot);
  const auto at = [&](std::string_view name) { return find(loopPlaces, {name}); };
  made.loop = {
      {{{Role::A, at("START_VALUE_SRF_SRC"), at("START_VALUE_SEL"), at("START_VALUE_IMM")},
        {Role::B, at("BOUNDARY_VALUE_SRF_SRC"), at("BOUNDARY_VALUE_SEL"), at("BOUNDARY_VALUE_IMM")},
        {Role::C, at("STEP_SRF_SRC"), at("STEP_SEL"), at("STEP_VALUE_IMM")}}},
      at("REPEAT_AT_MOST_ONCE"),
      at("END_PC_OFFSET"),
      at("COMP_MODE")};
  return made;
}

} // namespace

const Layout& layoutOf(Arch arch) {
  static const std::array<Layout, kArchs.size()> kLayouts{
      layout(kGoyaPlaces, kLoopPlaces), layout(kPlaces, kLoopPlaces),
      layout(kGaudi2Places, kGaudi2LoopPlaces), layout(kGaudi3Places, kGaudi3LoopPlaces)};
  return kLayouts[static_cast<size_t>(arch)];
}

uint64_t readBits(std::span<const uint8_t, kBundleBytes> bytes, const Place& place) {
  uint64_t value = 0;
  const unsigned width = std::min<unsigned>(place.width, 64), skip = place.first % 8;
  for (unsigned done = 0; done < width + skip; done += 8) {
    const uint64_t byte = bytes[(place.first + done) / 8];
    value |= done == 0 ? byte >> skip : byte << (done - skip);
  }
  return width == 64 ? value : value & ((uint64_t{1} << width) - 1);
}

void writeBits(BundleBytes& bytes, const Place& place, uint32_t value) {
  uint64_t bits = (value & ((uint64_t{1} << place.width) - 1)) << (place.first % 8);
  for (size_t byte = place.first / 8; bits != 0; bits >>= 8)
    bytes[byte++] |= static_cast<uint8_t>(bits);
}

} // namespace tw::tpc
