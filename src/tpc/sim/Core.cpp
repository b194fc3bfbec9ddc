// How a box starts, and the registers that a kernel reaches with `ld_l mmio` and `st_l mmio`.

#include "tpc/sim/Core.h"
#include "support/host/FloatMode.h"
#include "tpc/isa/Floats.h"

#include <cstring>
#include <numeric>
#include <random>

namespace tw::tpc::sim {
namespace {

constexpr uint32_t kResetPolynomial = 0x800002CC;

/// Array n has the device address (n + 1) << kArrayShift.
constexpr unsigned kArrayShift = 40;

uint32_t replicated(uint32_t element, Type type) {
  if (laneBytes(type) == 1)
    return (element & 0xFF) * 0x01010101;
  return laneBytes(type) == 2 ? (element & 0xFFFF) * 0x00010001 : element;
}

template <typename T>
void numberLanes(T* lanes) {
  constexpr size_t kLanes = kVectorBytes / sizeof(T);
  std::iota(lanes, lanes + kLanes, T{0});
}

} // namespace

Core::Core(Arch arch, std::span<const uint32_t> constants, uint32_t vectorMemoryBytes,
           std::span<const Array> arrays)
    : arch(arch), generation(generationOf(arch)), arrays(arrays),
      fileStorage((file::kConstants + constants.size_bytes()) / kVectorBytes + 1),
      memoryStorage((generation.scalarMemoryBytes + vectorMemoryBytes) / kVectorBytes) {
  registers = reinterpret_cast<std::byte*>(fileStorage.data());
  const std::span memory = std::as_writable_bytes(std::span(memoryStorage));
  scalarMemory = memory.first(generation.scalarMemoryBytes);
  vectorMemory = memory.subspan(generation.scalarMemoryBytes);
  std::ranges::copy(constants, at<uint32_t>(file::kConstants));
  numberLanes(at<uint32_t>(file::kLaneIds));
  numberLanes(at<uint16_t>(file::kLaneIds + kVectorBytes));
  numberLanes(at<uint8_t>(file::kLaneIds + 2 * kVectorBytes));
}

void Core::reset(const Box& box, std::span<const uint32_t> scalars) {
  std::memset(registers, 0, file::kLaneIds);
  word(file::kSp) = 1;
  std::memset(at(file::kVp), 0xFF, kVectorBytes);
  std::ranges::copy(box.offset, at<uint32_t>(file::kI));
  std::ranges::copy(box.size, at<uint32_t>(file::kI + file::kIndexBytes));
  const std::span passed = scalars.first(std::min<size_t>(scalars.size(), kScalarArguments));
  for (uint32_t number = 0; number < passed.size(); ++number)
    at<uint32_t>(file::kS)[generation.argumentRegister(number)] = passed[number];
  depth = 0;
  jumpTarget = kNoJump;
  halted = false;

  // Seeded by the box's place, so that a run can be repeated. No lane starts at zero.
  std::minstd_rand seeds; // NOLINT(bugprone-random-generator-seed)
  for (const uint32_t coordinate : box.offset)
    seeds.seed(seeds() ^ coordinate * 0x9E3779B9);
  std::generate_n(at<uint32_t>(file::kVectorLfsr), kVectorBytes / file::kWord,
                  [&] { return seeds() * 0x9E3779B9; });
  word(file::kScalarLfsr) = ~word(file::kVectorLfsr);

  mmio.fill(0);
  mmioKnown.reset();
  for (uint32_t tensor = 0; tensor < generation.tensors; ++tensor) {
    if (tensor < arrays.size())
      describe(tensor);
    decodeDescriptor(tensor);
  }
  const MmioMap& map = generation.mmio;
  const auto preset = [&](uint32_t first, uint32_t offset, uint32_t value) {
    if (first != 0)
      writeMmio(first + offset, value);
  };
  for (const uint32_t address :
       {map.rounding, map.conversionRounding, map.semaphore, map.asoControl})
    preset(address, 0, 0);
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    preset(map.indexSpace, 8 * dim, box.offset[dim]);
    preset(map.indexSpace, 8 * dim + 4, box.size[dim]);
  }
  preset(map.kernelConfiguration, 0,
         (vectorMemory.size() < kVectorMemoryBytes) | passed.size() << 2);
  for (uint32_t i = 0; i <= kScalarArguments; ++i)
    preset(map.initialScalars, file::kWord * i, word(file::kS + file::kWord * i));
  preset(map.lfsrPolynomial, 0, kResetPolynomial);
  preset(map.floatBias, 0, kResetFloatBias);
}

void Core::store(uint32_t address, uint32_t value) {
  mmio[address / file::kWord] = value;
  mmioKnown.set(address / file::kWord);
}

void Core::writeMmio(uint32_t address, uint32_t value) {
  store(address, value);
  if (const uint32_t tensor = generation.tensorAt(address); tensor < generation.tensors)
    return decodeDescriptor(tensor);
  if (address == generation.mmio.rounding)
    setArithmeticRounding(value & 7);
  if (address == generation.mmio.conversionRounding) {
    rounding = static_cast<Rounding>(value & 7);
    if (rounding == Rounding::Csr ||
        (rounding == Rounding::StochasticNearest && !generation.has(Feature::EveryConversion)))
      rounding = Rounding::NearestEven;
  }
  if (address == generation.mmio.floatBias)
    floatBias = static_cast<int>(value & 15);
}

std::pair<const Array*, uint64_t> Core::locate(uint64_t address) const {
  const uint64_t number = (address >> kArrayShift) - 1;
  return {number < arrays.size() ? &arrays[number] : nullptr,
          address & ((uint64_t{1} << kArrayShift) - 1)};
}

uint64_t Core::deviceAddress(const Array& array, uint64_t offset) const {
  return (static_cast<uint64_t>(&array - arrays.data() + 1) << kArrayShift) + offset;
}

void Core::describe(uint32_t tensor) {
  const Array& array = arrays[tensor];
  const uint32_t first = generation.descriptorOf(tensor);
  for (uint32_t offset = 0; offset < generation.mmio.descriptorBytes; offset += file::kWord)
    store(first + offset, 0);
  store(first + file::kWord, (tensor + 1) << (kArrayShift - 32));
  store(first + MmioMap::kPadding, replicated(array.padding, array.type));
  const uint32_t type = std::ranges::find(kMemoryTypes, array.type) - kMemoryTypes.begin();
  const uint32_t lastDim = std::bit_width(array.checkedDims) - 1;
  store(first + MmioMap::kConfiguration, type | array.checkedDims << 8 | lastDim << 16);
  const Coordinates strides = array.elementStrides();
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    const uint32_t address = first + MmioMap::kDimensions + dim * generation.mmio.dimensionBytes;
    store(address, array.sizes[dim]);
    store(address + file::kWord, strides[dim]);
  }
}

void Core::decodeDescriptor(uint32_t tensor) {
  const uint32_t first = generation.descriptorOf(tensor);
  Descriptor& descriptor = descriptors[tensor] = {};
  const uint64_t base = readMmio(first) | uint64_t{readMmio(first + file::kWord)} << 32;
  const uint64_t number = (base >> kArrayShift) - 1;
  descriptor.base = base & ((uint64_t{1} << kArrayShift) - 1);
  if (number >= arrays.size() || descriptor.base > arrays[number].bytes())
    return;
  const Array& array = arrays[number];
  const uint32_t configuration = readMmio(first + MmioMap::kConfiguration);
  descriptor.array = &array;
  descriptor.data = array.data + descriptor.base;
  const uint32_t type = configuration & (generation.has(Feature::SmallTypes) ? 15 : 7);
  descriptor.type = type < kMemoryTypes.size() ? kMemoryTypes[type] : Type::U8;
  descriptor.lanes = kVectorBytes / laneBytes(descriptor.type);
  descriptor.padding = readMmio(first + MmioMap::kPadding);
  const uint32_t enable = 1U << generation.rmwEnableBit;
  if (generation.has(Feature::TensorControl) && (configuration >> 19 & 1))
    descriptor.rmw = enable | 0x80 | (configuration >> 17 & 0x70 & (enable - 1));
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    const uint32_t address = first + MmioMap::kDimensions + dim * generation.mmio.dimensionBytes;
    const bool checked = dim == 0 || (configuration >> (8 + dim) & 1);
    // Coordinates are compared as unsigned numbers, so no size may reach the negative ones.
    descriptor.sizes[dim] = checked ? std::min(readMmio(address), 1U << 31) : UINT64_MAX;
    descriptor.strides[dim] =
        checked ? uint64_t{readMmio(address + file::kWord)} * laneBytes(descriptor.type) : 0;
  }
  const uint64_t room = array.bytes() - descriptor.base;
  descriptor.readLimit = room < kVectorBytes ? 0 : room - kVectorBytes + 1;
  descriptor.writeLimit = array.writable && descriptor.rmw == 0 ? descriptor.readLimit : 0;
}

void Core::setArithmeticRounding(uint32_t code) {
  // The host has only the first four modes. Under the others, arithmetic rounds to nearest.
  constexpr std::array kHostModes = {host::Rounding::NearestEven, host::Rounding::TowardZero,
                                     host::Rounding::Up, host::Rounding::Down};
  const uint32_t mode = code < kHostModes.size() ? code : 0;
  arithmeticRounding = static_cast<Rounding>(mode);
  rounder = Rounder::of(arithmeticRounding);
  host::setFlushingMode(kHostModes[mode]);
}

uint32_t Core::draw(uint32_t& state) const {
  const uint32_t address = generation.mmio.lfsrPolynomial;
  const uint32_t polynomial = address == 0 ? kResetPolynomial : readMmio(address);
  const uint32_t drawn = state;
  for (int bit = 0; bit < 32; ++bit)
    state = (state >> 1) ^ (-(state & 1) & polynomial);
  return drawn;
}

} // namespace tw::tpc::sim
