// How a box starts, and the registers that a kernel reaches with `ld_l mmio` and `st_l mmio`.

#include "tpc/sim/Core.h"
#include "support/host/FloatMode.h"

#include <cstring>
#include <numeric>
#include <random>

namespace tw::tpc::sim {
namespace {

// Gaudi's registers. Nothing is published about Goya's counterparts.
constexpr uint32_t kIndexSpace = 0x790;
constexpr uint32_t kKernelConfiguration = 0x7B8;
constexpr uint32_t kInitialScalars = 0x7C0;
constexpr uint32_t kLfsrPolynomial = 0x918;
constexpr uint32_t kAsoConfiguration = 0x99C;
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
    : arch(arch), generation(Generation::of(arch)), arrays(arrays),
      fileStorage((file::kConstants + constants.size_bytes()) / kVectorBytes + 1),
      memoryStorage((kScalarMemoryBytes + vectorMemoryBytes) / kVectorBytes) {
  registers = reinterpret_cast<std::byte*>(fileStorage.data());
  const std::span memory = std::as_writable_bytes(std::span(memoryStorage));
  scalarMemory = memory.first(kScalarMemoryBytes);
  vectorMemory = memory.subspan(kScalarMemoryBytes);
  std::ranges::copy(constants, at<uint32_t>(file::kConstants));
  numberLanes(at<uint32_t>(file::kLaneIds));
  numberLanes(at<uint16_t>(file::kLaneIds + kVectorBytes));
  numberLanes(at<uint8_t>(file::kLaneIds + 2 * kVectorBytes));
}

void Core::reset(const Box& box, std::span<const uint32_t> scalars) {
  std::memset(registers, 0, file::kLaneIds);
  std::ranges::fill(memoryStorage, Vector{});
  word(file::kSp) = 1;
  std::memset(at(file::kVp), 0xFF, kVectorBytes);
  std::ranges::copy(box.offset, at<uint32_t>(file::kI));
  std::ranges::copy(box.size, at<uint32_t>(file::kI + file::kIndexBytes));
  const std::span passed = scalars.first(std::min<size_t>(scalars.size(), kScalarArguments));
  std::ranges::copy(passed, at<uint32_t>(file::kS));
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
  writeMmio(generation.roundingCsr, 0);
  store(generation.semaphore, 0);
  if (arch == Arch::Goya)
    return;
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    store(kIndexSpace + 8 * dim, box.offset[dim]);
    store(kIndexSpace + 8 * dim + 4, box.size[dim]);
  }
  store(kKernelConfiguration, (vectorMemory.size() < kVectorMemoryBytes) | passed.size() << 2);
  for (uint32_t i = 0; i <= kScalarArguments; ++i)
    store(kInitialScalars + file::kWord * i, word(file::kS + file::kWord * i));
  store(kLfsrPolynomial, kResetPolynomial);
  store(kAsoConfiguration, 0);
}

void Core::store(uint32_t address, uint32_t value) {
  mmio[address / file::kWord] = value;
  mmioKnown.set(address / file::kWord);
}

void Core::writeMmio(uint32_t address, uint32_t value) {
  store(address, value);
  if (const uint32_t tensor = generation.tensorAt(address); tensor < generation.tensors)
    decodeDescriptor(tensor);
  else if (address == generation.roundingCsr)
    setRounding(value & 7);
}

void Core::describe(uint32_t tensor) {
  const Array& array = arrays[tensor];
  const uint32_t first = Generation::kDescriptors + tensor * generation.descriptorBytes;
  for (uint32_t offset = 0; offset < generation.descriptorBytes; offset += file::kWord)
    store(first + offset, 0);
  store(first + file::kWord, (tensor + 1) << (kArrayShift - 32));
  store(first + Generation::kPadding, replicated(array.padding, array.type));
  const uint32_t type = std::ranges::find(kMemoryTypes, array.type) - kMemoryTypes.begin();
  const uint32_t lastDim = std::bit_width(array.checkedDims) - 1;
  store(first + Generation::kConfiguration, type | array.checkedDims << 8 | lastDim << 16);
  const Coordinates strides = array.elementStrides();
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    const uint32_t address = first + Generation::kDimensions + dim * generation.dimensionBytes;
    store(address, array.sizes[dim]);
    store(address + file::kWord, strides[dim]);
  }
}

void Core::decodeDescriptor(uint32_t tensor) {
  const uint32_t first = Generation::kDescriptors + tensor * generation.descriptorBytes;
  Descriptor& descriptor = descriptors[tensor] = {};
  const uint64_t base = readMmio(first) | uint64_t{readMmio(first + file::kWord)} << 32;
  const uint64_t number = (base >> kArrayShift) - 1;
  descriptor.base = base & ((uint64_t{1} << kArrayShift) - 1);
  if (number >= arrays.size() || descriptor.base > arrays[number].bytes())
    return;
  const Array& array = arrays[number];
  const uint32_t configuration = readMmio(first + Generation::kConfiguration);
  descriptor.array = &array;
  descriptor.data = array.data + descriptor.base;
  descriptor.type = kMemoryTypes[configuration & 7];
  descriptor.lanes = kVectorBytes / laneBytes(descriptor.type);
  descriptor.padding = readMmio(first + Generation::kPadding);
  if (arch != Arch::Goya && (configuration >> 19 & 1))
    descriptor.rmw = 0xC0 | (configuration >> 21 & 3) << 4;
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    const uint32_t address = first + Generation::kDimensions + dim * generation.dimensionBytes;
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

void Core::setRounding(uint32_t code) {
  rounding = static_cast<Rounding>(code);
  if (rounding == Rounding::Csr || rounding > Rounding::NearestAway)
    rounding = Rounding::NearestEven;
  // The host has only the first four modes. Under the others, arithmetic rounds to nearest.
  constexpr std::array kHostModes = {host::Rounding::NearestEven, host::Rounding::TowardZero,
                                     host::Rounding::Up, host::Rounding::Down};
  const uint32_t mode = code < kHostModes.size() ? code : 0;
  rounder = Rounder::of(static_cast<Rounding>(mode));
  host::setFlushingMode(kHostModes[mode]);
}

uint32_t Core::draw(uint32_t& state) const {
  const uint32_t polynomial = arch == Arch::Goya ? kResetPolynomial : readMmio(kLfsrPolynomial);
  const uint32_t drawn = state;
  for (int bit = 0; bit < 32; ++bit)
    state = (state >> 1) ^ (-(state & 1) & polynomial);
  return drawn;
}

} // namespace tw::tpc::sim
