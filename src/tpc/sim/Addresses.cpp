// Address registers as numbers. One that moves keeps the type of its elements.

#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"

namespace tw::tpc::sim {
namespace {

/// 0 for the address of an element outside its tensor.
uint64_t numberOf(const Core& core, const Address& address) {
  if (address.strays)
    return core.deviceAddress(*address.array, 0) + static_cast<int32_t>(address.padding);
  return address.element ? core.deviceAddress(*address.array, address.element - address.array->data)
                         : 0;
}

Address movedTo(const Core& core, Address address, uint64_t number) {
  if (!address.array)
    return address;
  const auto [array, offset] = core.locate(number);
  address.strays = !array || offset + laneBytes(address.type) > array->bytes();
  if (address.strays) {
    address.element = nullptr;
    address.padding = number - core.deviceAddress(*address.array, 0);
  } else {
    address.array = array;
    address.element = array->data + offset;
  }
  return address;
}

} // namespace

void readAddress(Core& core, const Step& step) {
  const uint64_t number = numberOf(core, *core.at<Address>(step.a));
  core.word(step.dest) = static_cast<uint32_t>(number);
  core.word(step.dest + file::kWord) = number >> 32;
}

void writeAddress(Core& core, const Step& step) {
  const uint64_t number = uint64_t{core.word(step.a + file::kWord)} << 32 | core.word(step.a);
  *core.at<Address>(step.dest) = movedTo(core, *core.at<Address>(step.old), number);
}

void advanceAddress(Core& core, const Step& step) {
  const Address& address = *core.at<Address>(step.a);
  const uint32_t bytes = 1U << (step.instruction->get(Switch::Increment) - 1);
  if (address.element || address.strays)
    *core.at<Address>(step.dest) = movedTo(core, address, numberOf(core, address) + bytes);
}

} // namespace tw::tpc::sim
