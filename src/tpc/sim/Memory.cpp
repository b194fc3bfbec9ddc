// Tensors, local memories and MMIO, in every form of access and with every check. VectorUnit.cpp
// has quick versions of the commonest, which come here for whatever is unusual.

#include "support/Text.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"
#include "tpc/sim/Lanes.h"

#include <cstring>

namespace tw::tpc::sim {
namespace {

using VectorBytes = std::array<std::byte, kVectorBytes>;

/// Some bytes of a register; of a predicate, some of its packed bits.
struct Part {
  uint32_t first = 0;
  uint32_t count = 0;
};

Part partOf(Op op, const Operand& data) {
  const uint32_t whole = data.kind == Kind::VP ? kPredicateBytes : kVectorBytes;
  switch (op) {
  case Op::LdLVLow:
  case Op::StLVLow:
  case Op::LdTnsrLow:
  case Op::StTnsrLow:
    return {0, whole / 2};
  case Op::LdLVHigh:
  case Op::StLVHigh:
  case Op::LdTnsrHigh:
  case Op::StTnsrHigh:
    return {whole / 2, whole / 2};
  default:
    return {0, whole};
  }
}

/// Puts `part.count` bytes from memory into that part of the destination.
void deliver(Core& core, const Step& step, Part part, const std::byte* bytes) {
  std::byte* dest = core.at(step.dest);
  if (step.old != step.dest)
    std::memcpy(dest, core.at(step.old), kVectorBytes);
  if (step.instruction->dest.kind == Kind::VP)
    expandBits(bytes, 8 * part.count, dest + 8 * part.first);
  else
    std::memcpy(dest + part.first, bytes, part.count);
}

/// A store's data as memory holds it.
VectorBytes outgoing(const Core& core, const Step& step) {
  VectorBytes bytes{};
  const std::byte* data = core.at(step.c);
  if (step.instruction->c.kind == Kind::VP) {
    for (uint32_t i = 0; i < kVectorBytes; ++i)
      bytes[i / 8] |= data[i] & static_cast<std::byte>(1U << (i % 8));
  } else if (step.instruction->has(Switch::Pack)) {
    for (uint32_t lane = 0; lane < kVectorBytes / 2; ++lane)
      std::memcpy(&bytes[lane % 2 * (kVectorBytes / 2) + lane / 2 * 2], data + 2 * lane, 2);
  } else {
    std::memcpy(bytes.data(), data, kVectorBytes);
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

/// Only a kernel that has changed a descriptor can fail this.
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
  Access access{partOf(step.instruction->op, data)};
  if (step.instruction->e.present()) {
    const uint32_t control = core.word(step.e);
    const uint32_t first = std::min<uint32_t>((control >> 8 & 0xFF) * element, access.part.count);
    access.part = {first,
                   std::min<uint32_t>(((control & 0xFF) + 1) * element, access.part.count - first)};
  }
  const auto* at = core.at<uint32_t>(step.a);
  const int64_t start = static_cast<int32_t>(at[0]);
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
  if (!(control & 0x80) && code >= kMemoryTypes.size())
    throw Fault{&step, concat("has type ", code, " in its read-modify-write word, and ",
                              name(core.arch), " has types 0 to 7")};
  withType(control & 0x80 ? described : kMemoryTypes[code], [&]<typename T>(T) {
    constexpr std::array kOperations{lane::add<T>, lane::subtract<T>, lane::extreme<T, false>,
                                     lane::extreme<T, true>};
    const auto operation = kOperations[control >> 4 & 3];
    for (uint32_t i = 0; i + sizeof(T) <= access.inside; i += sizeof(T)) {
      T held{};
      T given{};
      std::memcpy(&held, access.memory + i, sizeof(T));
      std::memcpy(&given, data + i, sizeof(T));
      held = operation(held, given, {}, {0, core.rounder});
      std::memcpy(access.memory + i, &held, sizeof(T));
    }
  });
}

const Address& addressOf(const Core& core, const Step& step) {
  const Address& address = *core.at<Address>(step.a);
  if (!address.array)
    throw Fault{&step,
                concat("uses ", toText(step.instruction->a), " before any gen_addr sets it")};
  return address;
}

std::byte* local(const Step& step, std::span<std::byte> memory, uint32_t address, uint32_t unit) {
  if (address < memory.size() && address % unit == 0)
    return &memory[address];
  const char* which = memory.size() == kScalarMemoryBytes ? "scalar" : "vector";
  if (address < memory.size())
    throw Fault{&step, concat("uses address ", hex(address), " of ", which,
                              " local memory, which is not a multiple of ", unit)};
  throw Fault{&step,
              concat("uses address ", hex(address), ", outside the ", memory.size(), " bytes of ",
                     which, " local memory"),
              memory.size() == kVectorMemoryBesideTables
                  ? "in a kernel that uses LOOKUP, the tables take all but 16 KB of it"
                  : ""};
}

std::byte* localVector(Core& core, const Step& step) {
  const Op op = step.instruction->op;
  return local(step, core.vectorMemory, core.word(step.a) + core.word(step.b),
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
  const Descriptor& tensor = descriptorOf(core, step);
  const Access access = accessOf(core, step, tensor, step.instruction->dest);
  std::array<uint32_t, kVectorBytes / file::kWord> words;
  words.fill(tensor.padding);
  auto* bytes = reinterpret_cast<std::byte*>(words.data());
  std::copy_n(access.memory, access.inside, bytes + access.skipped);
  deliver(core, step, access.part, bytes);
  core.bytesRead += access.inside;
}

void storeTensor(Core& core, const Step& step) {
  const Descriptor& tensor = descriptorOf(core, step);
  const Access access = accessOf(core, step, tensor, step.instruction->c);
  if (access.inside == 0)
    return;
  requireWritable(step, *tensor.array);
  const VectorBytes bytes = outgoing(core, step);
  const std::byte* data = &bytes[access.part.first + access.skipped];
  const uint32_t control = step.instruction->d.present() ? core.word(step.d) : tensor.rmw;
  if (control & 0x40)
    combine(core, step, control, tensor.type, access, data);
  else
    std::memcpy(access.memory, data, access.inside);
  core.bytesWritten += access.inside;
}

void generateAddress(Core& core, const Step& step) {
  const Descriptor& tensor = descriptorOf(core, step);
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
      std::memcpy(&value, address.element, sizeof(T));
      core.bytesRead += sizeof(T);
    }
    if (step.instruction->dest.kind == Kind::V)
      std::fill_n(core.at<T>(step.dest), kVectorBytes / sizeof(T), value);
    else
      deliverWord(core, step, wordOf(value));
  });
}

void storeGlobal(Core& core, const Step& step) {
  const Address& address = addressOf(core, step);
  if (!address.element)
    return;
  requireWritable(step, *address.array);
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
    std::memcpy(&word, local(step, core.scalarMemory, core.word(step.a), sizeof(word)),
                sizeof(word));
  }
  deliverWord(core, step, word);
}

void storeScalar(Core& core, const Step& step) {
  if (step.instruction->has(Switch::Mmio))
    core.writeMmio(mmioAddress(core, step), core.word(step.c));
  else
    std::memcpy(local(step, core.scalarMemory, core.word(step.a), file::kWord), core.at(step.c),
                file::kWord);
}

void loadVector(Core& core, const Step& step) {
  deliver(core, step, partOf(step.instruction->op, step.instruction->dest),
          localVector(core, step));
}

void storeVector(Core& core, const Step& step) {
  const Part part = partOf(step.instruction->op, step.instruction->c);
  const VectorBytes bytes = outgoing(core, step);
  std::memcpy(localVector(core, step), &bytes[part.first], part.count);
}

void changeSemaphore(Core& core, const Step& step) {
  const uint32_t address = core.generation.semaphore;
  core.writeMmio(address,
                 core.readMmio(address) + (step.instruction->has(Switch::Decrement) ? -1 : 1));
}

} // namespace tw::tpc::sim
