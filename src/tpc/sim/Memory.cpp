// Tensors, local memories and MMIO, in every form of access and with every check. VectorUnit.cpp
// has quick versions of the commonest, which come here for whatever is unusual.

#include "support/Text.h"
#include "tpc/isa/Floats.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"
#include "tpc/sim/Lanes.h"
#include "tpc/sim/Monitor.h"

#include <cstring>

namespace tw::tpc::sim {
namespace {

using VectorBytes = std::array<std::byte, kVectorBytes>;

/// Some bytes of a register; of a predicate, some of its packed bits.
struct Part {
  uint32_t first = 0;
  uint32_t count = 0;
};

Part partOf(const Instruction& instruction, const Operand& data) {
  const uint32_t whole = data.kind == Kind::VP ? kPredicateBytes : kVectorBytes;
  const Extent extent = instruction.extent();
  return extent == Extent::Whole ? Part{0, whole}
                                 : Part{extent == Extent::Low ? 0 : whole / 2, whole / 2};
}

/// The elements of `part` that a partial access names.
Part windowOf(const Core& core, const Step& step, Part part, uint32_t element) {
  if (!step.instruction->e.present())
    return part;
  const uint32_t control = core.word(step.e);
  const uint32_t first = std::min((control >> 8 & 0xFF) * element, part.count);
  return {part.first + first, std::min(((control & 0xFF) + 1) * element, part.count - first)};
}

uint64_t& squeezeCounter(const Core& core, const Step& step) {
  const uint32_t low = static_cast<uint32_t>(Control::FirstSqueezeCounter) +
                       2 * step.instruction->get(Switch::Counter);
  return *core.at<uint64_t>(file::kH + low * file::kWord);
}

/// Whether a store's mask lets this byte through.
bool isPicked(const Core& core, const Step& step, uint32_t byte) {
  const Instruction& store = *step.instruction;
  return store.predicate.kind != Kind::VP ||
         (core.at<uint8_t>(step.old)[byte] != 0) != store.polarity;
}

/// Puts `part.count` bytes from memory into that part of the destination.
void deliver(Core& core, const Step& step, Part part, const std::byte* bytes) {
  std::byte* dest = core.at(step.dest);
  if (step.old != step.dest)
    std::memcpy(dest, core.at(step.old), kVectorBytes);
  if (step.instruction->dest.kind == Kind::VP)
    return expandBits(bytes, 8 * part.count, dest + 8 * part.first);
  // An unpacking load is the inverse of a packing store.
  const bool unpacks = step.instruction->has(Switch::Unpack);
  if (unpacks && part.count != kVectorBytes)
    packLanes(step.instruction->packing(), dest);
  std::memcpy(dest + part.first, bytes, part.count);
  if (unpacks)
    packLanes(step.instruction->packing(), dest, true);
}

/// A store's data as memory holds it.
VectorBytes outgoing(const Core& core, const Step& step) {
  VectorBytes bytes{};
  const std::byte* data = core.at(step.c);
  if (step.instruction->c.kind == Kind::VP) {
    for (uint32_t i = 0; i < kVectorBytes; ++i)
      bytes[i / 8] |= data[i] & static_cast<std::byte>(1U << (i % 8));
  } else if (step.instruction->op == Op::StTnsrScalar) {
    const uint64_t value =
        step.instruction->c.present() ? core.word(step.c) : squeezeCounter(core, step);
    std::memcpy(bytes.data(), &value, sizeof(value));
  } else if (step.instruction->op == Op::StTnsrSqueeze) {
    for (uint32_t i = 0, count = 0; i < kVectorBytes; ++i)
      if (isPicked(core, step, i))
        bytes[count++] = data[i];
  } else {
    std::memcpy(bytes.data(), data, kVectorBytes);
    if (step.instruction->has(Switch::Pack))
      packLanes(step.instruction->packing(), bytes.data());
  }
  return bytes;
}

const Descriptor& descriptorOf(const Core& core, const Step& step) {
  const uint32_t tensor = core.word(step.b);
  if (tensor >= core.generation.tensors)
    throw Fault{&step, concat("uses tensor ", tensor, ", and ", name(core.arch), " has only ",
                              core.generation.tensors)};
  if (!core.descriptors[tensor].array)
    throw Fault{&step, concat("uses tensor ", tensor, ", whose descriptor points to no array"),
                "tensors are numbered from 0 in the order of the array arguments"};
  return core.descriptors[tensor];
}

/// A direct access has no descriptor, and moves bytes as if it had this one.
Descriptor descriptorAt(const Core& core, const Step& step) {
  const uint64_t address = uint64_t{core.word(step.b)} << 32 | core.word(step.a);
  const auto [array, offset] = core.locate(address);
  if (!array)
    throw Fault{&step, concat("uses the address ", hex(address), ", which is in no array"),
                "get_addr gives the address of an element"};
  return {.sizes = {kVectorBytes, 1, 1, 1, 1},
          .strides = {1},
          .array = array,
          .base = offset,
          .type = Type::U8};
}

/// Only a kernel that has changed a descriptor, or computes an address, can fail this.
std::byte* reach(const Step& step, const Descriptor& tensor, uint64_t offset, uint32_t bytes) {
  const uint64_t size = tensor.array->bytes();
  const uint64_t begin = tensor.base + offset;
  if (begin > size || bytes > size - begin)
    throw Fault{&step,
                concat("reaches byte ", begin + bytes - 1, " of ", tensor.array->name,
                       ", which has ", counted(size, "byte")),
                "the kernel has changed the tensor's size, stride or address to more than its "
                "array holds"};
  return tensor.array->data + begin;
}

void requireWritable(const Step& step, const Array& array) {
  if (!array.writable)
    throw Fault{&step, concat("writes to ", array.name, ", which is read-only")};
}

/// What a tensor access moves, and how much of that lies inside the tensor.
struct Access {
  Part part;
  uint32_t skipped = 0; ///< The part's bytes before the tensor.
  uint32_t inside = 0;
  std::byte* memory = nullptr;
};

Access accessOf(const Core& core, const Step& step, const Descriptor& tensor, const Operand& data) {
  const int64_t element = laneBytes(tensor.type);
  const Instruction& instruction = *step.instruction;
  Access access{windowOf(core, step, partOf(instruction, data), element)};
  constexpr Coordinates kOrigin{};
  const uint32_t* at =
      is(instruction.op, OpClass::Direct) ? kOrigin.data() : core.at<uint32_t>(step.a);
  int64_t start = static_cast<int32_t>(at[0]);
  if (instruction.op == Op::StTnsrScalar)
    access.part.count = instruction.has(Switch::Wide) ? sizeof(uint64_t) : element;
  if (instruction.op == Op::StTnsrSqueeze) {
    access.part.count = 0;
    for (uint32_t byte = 0; byte < kVectorBytes; ++byte)
      access.part.count += isPicked(core, step, byte);
    start += static_cast<uint32_t>(squeezeCounter(core, step)) / element;
  }
  const int64_t begin = std::max<int64_t>(start, 0);
  const int64_t end = std::min<int64_t>(start + access.part.count / element, tensor.sizes[0]);
  if (begin < end && tensor.holdsRow(at)) {
    access.skipped = (begin - start) * element;
    access.inside = (end - begin) * element;
    const uint64_t offset = tensor.rowOffset(at) + start * tensor.strides[0] + access.skipped;
    access.memory = reach(step, tensor, offset, access.inside);
  }
  return access;
}

void combine(const Core& core, const Step& step, uint32_t control, Type described,
             const Access& access, const std::byte* data) {
  const uint32_t code = control & 0xF;
  const auto types =
      std::ranges::count_if(kMemoryTypes, [&](Type type) { return having(type).has(core.arch); });
  if (!(control & 0x80) && code >= types)
    throw Fault{&step, concat("has type ", code, " in its read-modify-write word, and ",
                              name(core.arch), " has types 0 to ", types - 1)};
  constexpr uint32_t kAddAboveZero = 4;
  const uint32_t which = (control & 0x70 & ((1U << core.generation.rmwEnableBit) - 1)) >> 4;
  if (which > kAddAboveZero)
    throw Fault{&step, concat("has operation ", which,
                              " in its read-modify-write word, and there are 0 to 4")};
  const Type type = control & 0x80 ? described : kMemoryTypes[code];
  const auto combineSmall = [&](uint32_t held, uint32_t given) {
    const FloatFormat format = FloatFormat::of(type, core.floatBias);
    const double x = format.decode(held), y = format.decode(given);
    const std::array results{x + y, x - y, std::fmin(x, y), std::fmax(x, y), std::fmax(x + y, 0.0)};
    return format.encode(results[which], core.arithmeticRounding);
  };
  withType(type, [&]<typename T>(T) {
    constexpr std::array kOperations{lane::add<T>, lane::subtract<T>, lane::extreme<T, false>,
                                     lane::extreme<T, true>};
    const auto operation = kOperations[which % kAddAboveZero];
    for (uint32_t i = 0; i + sizeof(T) <= access.inside; i += sizeof(T)) {
      T held{};
      T given{};
      std::memcpy(&held, access.memory + i, sizeof(T));
      std::memcpy(&given, data + i, sizeof(T));
      if (kSmallFloats.has(type))
        held = fromBits<T>(combineSmall(bitsOf(held), bitsOf(given)));
      else
        held = operation(held, given, {}, {0, core.rounder});
      if (which == kAddAboveZero && !kSmallFloats.has(type))
        held = lane::extreme<T, true>(held, {}, {}, {});
      std::memcpy(access.memory + i, &held, sizeof(T));
    }
  });
}

const Address& addressOf(const Core& core, const Step& step) {
  const Address& address = *core.at<Address>(step.a);
  if (!address.array)
    throw Fault{&step,
                concat("uses ", toText(step.instruction->a), " before any gen_addr sets it")};
  if (address.strays)
    throw Fault{&step, concat("uses an address that has been moved out of ", address.array->name)};
  return address;
}

std::byte* local(Core& core, const Step& step, std::span<std::byte> memory, uint32_t address,
                 uint32_t unit) {
  if (address < memory.size() && address % unit == 0)
    return &memory[address];
  core.monitor->leaveLocalMemory(step, address);
  const char* which = unit == file::kWord ? "scalar" : "vector";
  if (address < memory.size())
    throw Fault{&step, concat("uses address ", hex(address), " of ", which,
                              " local memory, which is not a multiple of ", unit)};
  throw Fault{&step,
              concat("uses address ", hex(address), ", outside the ", memory.size(), " bytes of ",
                     which, " local memory"),
              unit != file::kWord && memory.size() == kVectorMemoryBesideTables
                  ? "in a kernel that uses LOOKUP, the tables take all but 16 KB of it"
                  : ""};
}

std::byte* localVector(Core& core, const Step& step) {
  const Op op = step.instruction->op;
  return local(core, step, core.vectorMemory, core.word(step.a) + core.word(step.b),
               op == Op::LdLV || op == Op::StLV ? kVectorBytes : kVectorBytes / 2);
}

uint32_t mmioAddress(const Core& core, const Step& step) {
  const uint32_t address = core.word(step.a);
  if (address >= kMmioBytes || address % file::kWord != 0)
    throw Fault{&step, concat("uses MMIO address ", hex(address), ", where there is no register")};
  return address;
}

void deliverWord(Core& core, const Step& step, uint32_t word) {
  core.word(step.dest) = step.instruction->dest.kind == Kind::SP ? word & 1 : word;
}

} // namespace

void loadTensor(Core& core, const Step& step) {
  const Descriptor tensor = is(step.instruction->op, OpClass::Direct) ? descriptorAt(core, step)
                                                                      : descriptorOf(core, step);
  const Access access = accessOf(core, step, tensor, step.instruction->dest);
  std::array<uint32_t, kVectorBytes / file::kWord> words;
  words.fill(tensor.padding);
  auto* bytes = reinterpret_cast<std::byte*>(words.data());
  if (access.inside != 0)
    std::copy_n(
        core.monitor->load({step, *tensor.array, access.memory, access.inside, tensor.type}),
        access.inside, bytes + access.skipped);
  deliver(core, step, access.part, bytes);
  core.bytesRead += access.inside;
}

void storeTensor(Core& core, const Step& step) {
  const Descriptor tensor = is(step.instruction->op, OpClass::Direct) ? descriptorAt(core, step)
                                                                      : descriptorOf(core, step);
  const Access access = accessOf(core, step, tensor, step.instruction->c);
  if (step.instruction->op == Op::StTnsrSqueeze)
    squeezeCounter(core, step) += access.part.count;
  if (access.inside == 0)
    return;
  requireWritable(step, *tensor.array);
  const VectorBytes bytes = outgoing(core, step);
  const std::byte* data = &bytes[access.part.first + access.skipped];
  const uint32_t control = step.instruction->d.present() ? core.word(step.d) : tensor.rmw;
  const bool combines = control >> core.generation.rmwEnableBit & 1;
  core.monitor->store({step, *tensor.array, access.memory, access.inside, tensor.type}, data,
                      combines);
  if (combines)
    combine(core, step, control, tensor.type, access, data);
  else
    std::memcpy(access.memory, data, access.inside);
  core.bytesWritten += access.inside;
}

void generateAddress(Core& core, const Step& step) {
  const Descriptor& tensor = descriptorOf(core, step);
  if (const size_t code = step.instruction->get(Switch::ElementType);
      step.instruction->has(Switch::OverridesType) &&
      (code >= kMemoryTypes.size() || laneBytes(kMemoryTypes[code]) != laneBytes(tensor.type)))
    throw Fault{
        &step,
        concat("gives the elements of ", tensor.array->name,
               " another size, which the simulator does not model: nothing about it is published")};
  const auto* at = core.at<uint32_t>(step.a);
  const uint64_t offset = tensor.offsetOf(at, 1);
  std::byte* element = nullptr;
  if (offset < tensor.readLimit)
    element = tensor.data + offset;
  else if (offset != UINT64_MAX)
    element = reach(step, tensor, offset, laneBytes(tensor.type));
  *core.at<Address>(step.dest) = {element, tensor.array, tensor.padding, tensor.type};
}

void loadGlobal(Core& core, const Step& step) {
  const Address& address = addressOf(core, step);
  withType(address.type, [&]<typename T>(T) {
    T value = fromBits<T>(address.padding);
    if (address.element) {
      std::memcpy(
          &value,
          core.monitor->load({step, *address.array, address.element, sizeof(T), address.type}),
          sizeof(T));
      core.bytesRead += sizeof(T);
    }
    const Instruction& load = *step.instruction;
    if (load.dest.kind == Kind::V || load.dest.kind == Kind::VP) {
      std::array<T, kVectorBytes / sizeof(T)> lanes;
      lanes.fill(value);
      deliver(core, step, windowOf(core, step, partOf(load, load.dest), sizeof(T)),
              reinterpret_cast<const std::byte*>(lanes.data()));
    } else if (load.dest.kind == Kind::I) {
      for (uint32_t dim = 0; dim < kDims; ++dim)
        if (load.get(Switch::Dims) >> dim & 1)
          core.at<uint32_t>(step.dest)[dim] = wordOf(value);
    } else {
      deliverWord(core, step, wordOf(value));
    }
  });
}

void storeGlobal(Core& core, const Step& step) {
  const Address& address = addressOf(core, step);
  if (!address.element)
    return;
  requireWritable(step, *address.array);
  core.monitor->store(
      {step, *address.array, address.element, laneBytes(address.type), address.type},
      core.at(step.c));
  std::memcpy(address.element, core.at(step.c), laneBytes(address.type));
  core.bytesWritten += laneBytes(address.type);
}

void loadScalar(Core& core, const Step& step) {
  uint32_t word = 0;
  if (step.instruction->has(Switch::Mmio)) {
    const uint32_t address = mmioAddress(core, step);
    if (const uint32_t tensor = core.generation.tensorAt(address); !core.knowsMmio(address))
      throw Fault{&step, tensor < core.generation.tensors
                             ? concat("reads the descriptor of tensor ", tensor,
                                      ", for which no array was passed")
                             : concat("reads the MMIO register at ", hex(address),
                                      ", which the simulator does not model")};
    word = core.readMmio(address);
  } else {
    const std::byte* memory = local(core, step, core.scalarMemory, core.word(step.a), sizeof(word));
    std::memcpy(&word, core.monitor->loadLocal(step, memory, sizeof(word)), sizeof(word));
  }
  deliverWord(core, step, word);
}

void storeScalar(Core& core, const Step& step) {
  if (step.instruction->has(Switch::Mmio))
    return core.writeMmio(mmioAddress(core, step), core.word(step.c));
  std::byte* memory = local(core, step, core.scalarMemory, core.word(step.a), file::kWord);
  core.monitor->storeLocal(step, memory, file::kWord);
  std::memcpy(memory, core.at(step.c), file::kWord);
}

void loadVector(Core& core, const Step& step) {
  const Part part = partOf(*step.instruction, step.instruction->dest);
  deliver(core, step, part, core.monitor->loadLocal(step, localVector(core, step), part.count));
}

void storeVector(Core& core, const Step& step) {
  const Part part = partOf(*step.instruction, step.instruction->c);
  const VectorBytes bytes = outgoing(core, step);
  std::byte* memory = localVector(core, step);
  core.monitor->storeLocal(step, memory, part.count);
  // Eight bits of a stored predicate share a byte.
  const uint32_t each = step.instruction->c.kind == Kind::VP ? 8 : 1;
  for (uint32_t i = 0; i < part.count; ++i)
    for (uint32_t bit = 0; bit < each; ++bit)
      if (const std::byte mask = each == 1 ? std::byte{0xFF} : std::byte{1} << bit;
          isPicked(core, step, (part.first + i) * each + bit))
        memory[i] = (memory[i] & ~mask) | (bytes[part.first + i] & mask);
}

void changeSemaphore(Core& core, const Step& step) {
  const uint32_t address = core.generation.mmio.semaphore;
  core.writeMmio(address,
                 core.readMmio(address) + (step.instruction->has(Switch::Decrement) ? -1 : 1));
}

} // namespace tw::tpc::sim
