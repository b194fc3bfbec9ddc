#include "tensix/jit/SfpuHeaders.h"

#include "support/DataFormat.h"
#include "support/Resources.h"
#include "support/Text.h"
#include "support/TileFunctions.h"

#include <algorithm>
#include <set>
#include <vector>

namespace tw::tensix {
namespace {

using Form = TileFunction::Form;
using Headers = std::map<std::string, std::string>;

/// Headers that Metalium has split off, and those that only gather others.
constexpr std::pair<const char*, const char*> kOtherNames[] = {
    {"common_globals.h", "common.h"},
    {"blank.h", "common.h"},
    {"src_order.h", "common.h"},
    {"layernorm.h", "compute_kernel_api.h"},
    {"layernorm.h", "eltwise_unary/rsqrt.h"},
    {"softmax.h", "eltwise_unary/exp.h"},
    {"softmax.h", "eltwise_unary/recip.h"},
};

/// Those that Metalium no longer has, each with its successor.
constexpr std::pair<const char*, const char*> kRemovedNames[] = {
    {"mul_int32_sfpu.h", "mul_int_sfpu.h"},
    {"transpose_wh.h", "transpose.h"},
    {"eltwise_unary/bitwise_and.h", "eltwise_unary/bitwise.h"},
    {"eltwise_unary/bitwise_or.h", "eltwise_unary/bitwise.h"},
    {"eltwise_unary/bitwise_xor.h", "eltwise_unary/bitwise.h"},
    {"eltwise_unary/left_shift.h", "eltwise_unary/shift.h"},
    {"eltwise_unary/right_shift.h", "eltwise_unary/shift.h"},
    {"eltwise_unary/logical_not_noti.h", "eltwise_unary/logical_not.h"},
};

/// What a form adds to a call: template parameters, a last parameter, and bits for the simulator.
struct Additions {
  const char* options = "";
  const char* parameter = "";
  const char* flags = "";
  /// The same for the init, where it prepares for one variant of the call.
  const char* initOptions = "auto...";
  const char* initFlags = "";
};

Additions additionsOf(Form form) {
  constexpr const char* kFast = " | tw::approximate(Fast)";
  constexpr const char* kByConfig = " | tw::approximate(APPROX)";
  switch (form) {
  case Form::FastByDefault:
    return {"bool Fast = true, auto...", "", kFast, "bool Fast = true, auto...", kFast};
  case Form::AccurateByDefault:
    return {"bool Fast = false, auto...", "", kFast, "bool Fast = false, auto...", kFast};
  case Form::FastByConfig:
    return {"auto...", "", kByConfig, "auto...", kByConfig};
  case Form::RoundingAsOption:
    return {"DstRoundingMode Mode = DstRoundingMode::Default, auto...", "",
            " | tw::rounding(Mode)"};
  case Form::FacesAsOption:
    return {"auto Faces = VectorMode::RC, bool Fast = false, auto...", "",
            " | tw::onFaces(Faces) | tw::approximate(Fast)", "bool Fast = false, auto...", kFast};
  case Form::FacesAsArgument:
    return {"auto..., typename Faces = VectorMode", ", Faces faces = VectorMode::RC",
            " | tw::onFaces(faces)"};
  case Form::OfIntegerFormat:
    return {"DataFormat Format", "", " | tw::integersOf<Format>()"};
  default:
    return {"auto..."};
  }
}

std::string declareCall(const TileFunction& function) {
  // An in-place call names its slot and then its parameters; others, their operands and then the
  // result. Either way the simulator takes the result first.
  const uint32_t count = function.inPlace() ? function.parameterCount() : function.operands;
  std::vector<std::string> parameters;
  std::string words;
  for (uint32_t i = 0; i < count; ++i) {
    parameters.push_back(concat("uint32_t word", i));
    words += concat(", word", i);
  }
  parameters.insert(function.inPlace() ? parameters.begin() : parameters.end(), "uint32_t dst");
  const Additions added = additionsOf(function.form);
  return concat("template <", added.options, "> ALWI void ", function.call, '(',
                joined(parameters, ", "), added.parameter,
                ") { tw::", function.inPlace() ? "sfpuInPlace(" : "sfpuRun(", indexOf(function),
                added.flags, ", dst", words, "); }\n");
}

std::string declareInit(const TileFunction& function) {
  Additions added = additionsOf(function.form);
  if (function.form == Form::OfIntegerFormat && function.initIsTemplate)
    added = {.initOptions = "DataFormat Format = DataFormat::Int32", .initFlags = added.flags};
  return concat("template <", added.initOptions, "> ALWI void ", function.init(),
                "() { tw::sfpuInit(", indexOf(function), added.initFlags, "); }\n");
}

/// The oldest generation has the format in a call's name, at one of several places.
std::string declareOlderCalls(const TileFunction& function) {
  const std::string call(function.call);
  const auto alias = [](const std::string& name, const std::string& meaning) {
    return concat("template <auto..., typename... Words> TW_REMOVED(\"", meaning, "\") ALWI void ",
                  name, "(Words... words) { ", meaning, "(words...); }\n");
  };
  if (function.initOverride == "rounding_op_tile_init" && function.parameters.empty())
    return alias(call + "_float32", call);
  std::string text;
  if (function.form != Form::OfIntegerFormat)
    return text;
  std::string withoutFormat = concat(
      "template <typename Word, typename... Words> TW_REMOVED(\"the form with a "
      "<DataFormat>\") ALWI void ",
      call, "(Word word, Words... words) { ", call, "<DataFormat::Int32>(word, words...); }\n");
  if (function.inPlace())
    return withoutFormat;
  const size_t suffix =
      std::min({call.find("_int_tile"), call.find("_binary_tile"), call.find("_tile")});
  const std::string rest = call.substr(call.ends_with("_int_tile") ? suffix + 4 : suffix);
  for (const DataFormat format : {DataFormat::Int32, DataFormat::UInt32, DataFormat::UInt16})
    text += alias(concat(call.substr(0, suffix), '_', info(format).name, rest),
                  concat(call, "<DataFormat::", info(format).metaliumName, '>'));
  if (function.initIsTemplate)
    text += alias(concat(call.substr(0, suffix), "_int32_tile_init"), function.init());
  return text + withoutFormat;
}

/// By path under api/compute/.
Headers sfpuHeaders() {
  Headers headers;
  std::set<std::string> inits;
  for (const TileFunction& function : tileFunctions()) {
    if (function.form == Form::Custom)
      continue;
    std::string& text = headers[std::string(function.header)];
    if (inits.insert(function.init()).second)
      text += declareInit(function);
    text += declareCall(function) + declareOlderCalls(function);
  }
  for (auto& [path, text] : headers)
    text =
        concat("#pragma once\n#include \"tilewright/sfpu.h\"\nnamespace ckernel {\n", text, "}\n");
  return headers;
}

/// The rows by name, for the headers on disk.
std::string functionNumbers() {
  std::string text = "#pragma once\nnamespace tw::sfpu {\nenum : unsigned {\n";
  for (const TileFunction& function : tileFunctions())
    text += concat(function.name, ",\n");
  return text + "};\n}\n";
}

std::string including(const std::string& header) {
  return concat("#include \"api/compute/", header, "\"\n");
}

} // namespace

std::string removedHeader(std::string_view path, std::string_view successor) {
  return concat("#warning Metalium has removed the header ", path, "; its successor is ", successor,
                "\n#include <", successor, ">\n");
}

Headers generatedComputeHeaders() {
  Headers compute = sfpuHeaders();
  std::set<std::string> names;
  const std::filesystem::path folder = resourceRoot() / "device/metalium/api/compute";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    if (entry.is_regular_file())
      names.insert(entry.path().lexically_relative(folder));
  for (const auto& [name, text] : compute)
    names.insert(name);

  // Upstream includes each of these if a macro asks for it.
  std::string all = including("compute_kernel_api.h");
  for (const std::string& name : names)
    if (name.starts_with("eltwise_unary/"))
      all += including(name);
  compute["eltwise_unary/sfpu_split_includes.h"] = all;
  for (const auto& [other, name] : kOtherNames)
    compute[other] += including(name);
  for (const auto& [other, name] : kRemovedNames)
    compute[other] = removedHeader(concat("api/compute/", other), concat("api/compute/", name));

  Headers headers = {{"tilewright/sfpu_functions.h", functionNumbers()},
                     {"compute_kernel_api.h",
                      removedHeader("compute_kernel_api.h", "api/compute/compute_kernel_api.h")}};
  for (const auto& [name, text] : compute) {
    headers["api/compute/" + name] = text;
    names.insert(name);
  }
  for (const std::string& name : names)
    headers["compute_kernel_api/" + name] =
        removedHeader("compute_kernel_api/" + name, "api/compute/" + name);
  return headers;
}

} // namespace tw::tensix
