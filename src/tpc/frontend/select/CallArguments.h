// Reads the arguments of a call of an intrinsic by what they are for, and refuses bad ones.
#pragma once

#include "tpc/frontend/select/IntrinsicCalls.h"

#include <fmt/format.h>

namespace tw::tpc::frontend {

struct CallArguments {
  Emitter& emitter;
  const Call& call;
  const Intrinsic& row;

  CallArguments(Emitter& emitter, const Call& call)
      : emitter(emitter), call(call), row(call.intrinsic) {}

  [[noreturn]] void refuse(const Intrinsic::Parameter& parameter, std::string_view fault,
                           std::string hint = {}) const {
    fail(emitter.location(),
         fmt::format("argument '{}' to '{}' {}", parameter.name, row.name, fault), std::move(hint));
  }

  void requireConstant(const Intrinsic::Parameter& parameter) const {
    if (!call.arguments[parameter.position].isConstant())
      refuse(parameter, "must be a constant integer",
             "it is part of the instruction, so it must be known after inlining and unrolling");
  }

  Sources members(Use use) const {
    const Intrinsic::Parameter* parameter = row.find(use);
    if (!parameter)
      return {};
    const auto first = call.arguments.begin() + parameter->position;
    return {first, first + parameter->type->members};
  }

  Sources restOf(Use use) const {
    Sources all = members(use);
    all.erase(all.begin());
    return all;
  }

  Source argument(Use use) const { return row.find(use) ? members(use).front() : Source{}; }

  uint32_t bounded(const Intrinsic::Parameter& parameter, uint32_t most) const {
    const uint32_t value = call.arguments[parameter.position].operand.value;
    if (value > most)
      refuse(parameter, fmt::format("is {}, but must be from 0 to {}", int32_t(value), most));
    return value;
  }

  Source guard() {
    const Source predicate = argument(Use::Predicate), polarity = argument(Use::Polarity);
    if (predicate.file == Kind::None || polarity.isConstant())
      return polarity.is(1) ? !predicate : predicate;
    return emitter.select(polarity, !predicate, predicate);
  }

  uint32_t lastTensor() const { return generationOf(emitter.arch).tensors - 1; }
};

/// For an intrinsic that reads or writes an MMIO register or a squeeze counter.
Sources selectConfiguration(Emitter& emitter, const Call& call);

} // namespace tw::tpc::frontend
