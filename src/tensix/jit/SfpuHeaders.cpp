#include "tensix/jit/SfpuHeaders.h"

#include "support/Text.h"
#include "support/TileFunctions.h"

#include <set>
#include <vector>

namespace tw::tensix {
namespace {

std::string templateOf(const TileFunction& function) {
  return function.templateParameters.empty()
             ? ""
             : concat("template <", function.templateParameters, "> ");
}

std::string declareCall(const TileFunction& function) {
  // An in-place call names its slot and then its parameters; others, their operands and then the
  // result. Either way the simulator takes the result first, and three more words.
  const uint32_t count = function.inPlace() ? function.parameterCount() : function.operands;
  std::vector<std::string> parameters;
  std::vector<std::string> words(3, "0");
  for (uint32_t i = 0; i < count; ++i) {
    words[i] = concat("word", i);
    parameters.push_back("uint32_t " + words[i]);
  }
  parameters.insert(function.inPlace() ? parameters.begin() : parameters.end(), "uint32_t dst");
  return concat(templateOf(function), "ALWI void ", function.call, '(', joined(parameters, ", "),
                ") { MATH(tw::host::", function.inPlace() ? "sfpuInPlace(" : "sfpuRun(",
                indexOf(function), ", dst, ", joined(words, ", "), ")); }\n");
}

} // namespace

std::map<std::string, std::string> sfpuHeaders() {
  std::map<std::string, std::string> headers;
  std::set<std::string> inits;
  for (const TileFunction& function : tileFunctions()) {
    std::string& text = headers[std::string(function.header)];
    if (inits.insert(function.init()).second)
      text +=
          concat(function.initIsTemplate ? templateOf(function) : "", "ALWI void ", function.init(),
                 "() { MATH(tw::host::sfpuInit(", indexOf(function), ")); }\n");
    text += declareCall(function);
  }
  for (auto& [path, text] : headers)
    text = concat("#pragma once\n#include \"tilewright/compute.h\"\nnamespace ckernel {\n", text,
                  "}\n");
  return headers;
}

} // namespace tw::tensix
