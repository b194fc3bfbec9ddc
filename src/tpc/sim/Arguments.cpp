// An object of our compiler lists its parameters. Of any other we know only what its metadata says
// and which tensors its code names.

#include "tpc/sim/Arguments.h"

#include "support/Text.h"
#include "tpc/isa/Floats.h"

#include <iomanip>

namespace tw::tpc::sim {
namespace {

std::string textOf(const Number& number) { return concat(std::setprecision(17), number.value); }

/// A 32-bit integer may be given with either sign, as in C.
uint32_t bitsFor(const Number& number, Type type, const std::string& what) {
  if (isFloat(type)) {
    if (kSmallFloats.has(type))
      return FloatFormat::of(type).encode(number.value, Rounding::NearestEven);
    const Rounder nearest;
    if (type == Type::F32)
      return bitsOf(static_cast<float>(number.value));
    return std::isnan(number.value)
               ? kNanBits<Bf16>
               : bitsOf(static_cast<float>(nearest.shorten<Bf16>(number.value))) >> 16;
  }
  if (isFloat(number.type))
    throw Error(ErrorKind::Type,
                concat(what, " is the float ", textOf(number), ", and must be an integer"));
  const double span = type == Type::Bool ? 2 : std::ldexp(1, 8 * static_cast<int>(laneBytes(type)));
  const double least = isSigned(type) ? -span / 2 : 0;
  const double end = type == Type::I32 ? span : least + span;
  if (std::isnan(number.value) || number.value < least || number.value >= end)
    throw Error(ErrorKind::Value, concat(what, " is ", textOf(number), ", which does not fit ",
                                         type == Type::Bool ? "a bool" : name(type)));
  return static_cast<uint32_t>(static_cast<int64_t>(number.value));
}

void checkAgainstParameters(const Code& code, std::span<const Argument> arguments) {
  const std::vector<Parameter>& parameters = *code.object.parameters;
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters)
    names.push_back(parameter.name);
  if (arguments.size() != parameters.size())
    throw Error(ErrorKind::Type,
                concat("'", code.object.name, "' takes ", counted(parameters.size(), "argument"),
                       " (", joined(names, ", "), "), and was given ", arguments.size()));
  for (size_t i = 0; i < arguments.size(); ++i)
    if (const bool isTensor = parameters[i].type == Type::None;
        isTensor == std::holds_alternative<Number>(arguments[i]))
      throw Error(ErrorKind::Type,
                  concat("argument ", i, " ('", names[i], "') of '", code.object.name, "' must be ",
                         isTensor ? "an array, not a number" : "a number, not an array"));
}

/// Whether the code, from top to bottom, reads one of the first `count` scalar registers before it
/// writes it.
bool readsArguments(const Code& code, size_t count) {
  std::bitset<fileSize(Kind::S) + 1> written;
  for (const DecodedBundle& bundle : code.bundles) {
    for (const Effects& effects : bundle.effects)
      for (const Read& read : effects.reads)
        if (read.reg.kind == Kind::S && read.reg.value < count && !written[read.reg.value])
          return true;
    for (const Effects& effects : bundle.effects)
      if (const Write& write = effects.write; write.reg.kind == Kind::S && !write.keepsOld)
        written.set(write.reg.value).set(write.reg.value + write.reg.count - 1);
  }
  return false;
}

void checkAgainstCode(const Code& code, const Bound& bound) {
  const Metadata metadata = code.object.metadata.value_or(Metadata{});
  const auto refuse = [&](const char* verb, size_t wanted, const char* noun, size_t given) {
    throw Error(
        ErrorKind::Type,
        concat("'", code.path, "' ", verb, ' ', counted(wanted, noun), ", and was given ", given),
        "pass the arguments in the order of main's parameters: arrays for its tensors, and "
        "numbers for the rest");
  };
  // Code that was written by hand may use scalars without declaring any.
  const size_t scalars = bound.scalars.size();
  const bool isDeclared = code.object.metadata && !code.object.hasDefaultMetadata &&
                          (metadata.paramsNum != 0 || !readsArguments(code, scalars));
  if (isDeclared && scalars != metadata.paramsNum)
    refuse("takes", metadata.paramsNum, "scalar argument", scalars);

  size_t named = 0;
  code.forEachInstruction([&](uint32_t, const Instruction& instruction) {
    const Op op = instruction.op;
    if ((isTensorLoad(op) || isTensorStore(op) || op == Op::GenAddr) && instruction.b.isImm())
      named = std::max<size_t>(named, instruction.b.value + 1);
  });
  const size_t tensors = bound.arrays.size();
  const size_t hidden = scalars > kScalarArguments ? 1 : 0;
  if (metadata.printfUsed && tensors != metadata.printfTensorID)
    refuse("takes", metadata.printfTensorID, "tensor", tensors);
  if (!metadata.printfUsed && tensors + hidden < named)
    refuse("uses", named - hidden, "tensor", tensors);
}

} // namespace

Bound bind(const Code& code, std::span<const Argument> arguments) {
  const auto& parameters = code.object.parameters;
  if (parameters)
    checkAgainstParameters(code, arguments);
  Bound bound;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string what = parameters ? concat("argument ", i, " ('", (*parameters)[i].name, "')")
                                        : concat("argument ", i);
    if (const auto* number = std::get_if<Number>(&arguments[i])) {
      bound.scalars.push_back(
          bitsFor(*number, parameters ? (*parameters)[i].type : number->type, what));
      continue;
    }
    const auto& [given, padding] = std::get<TensorArgument>(arguments[i]);
    if (!having(given.type).has(code.arch))
      throw Error(ErrorKind::Type, concat(what, " holds ",
                                          given.type == Type::BF16  ? "bfloat16"
                                          : given.type == Type::F16 ? "float16"
                                                                    : name(given.type),
                                          ", which ", name(code.arch), " does not have"));
    Array& array = bound.arrays.emplace_back(given);
    array.name = what;
    array.padding = bitsFor(padding, array.type, "the padding of " + what);
  }
  if (!parameters)
    checkAgainstCode(code, bound);
  return bound;
}

} // namespace tw::tpc::sim
