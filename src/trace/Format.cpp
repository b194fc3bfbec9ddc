#include "trace/Format.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <sstream>

namespace tw::trace {

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string validUtf8(std::string_view text) { return Json::parse(dump(text)); }

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char byte : validUtf8(text)) {
    if ((byte < ' ' && byte != '\t') || byte == 0x7F)
      result += fmt::format("\\x{:02x}", byte);
    else
      result += static_cast<char>(byte);
  }
  return result;
}

std::string bytesText(uint64_t bytes) {
  constexpr double kKilo = 1024;
  const auto amount = static_cast<double>(bytes);
  if (amount < kKilo)
    return fmt::format("{} B", bytes);
  return amount < kKilo * kKilo ? fmt::format("{:.1f} KB", amount / kKilo)
                                : fmt::format("{:.1f} MB", amount / kKilo / kKilo);
}

std::string placeText(const SourceLocation& location) {
  return fmt::format("{}:{}", std::filesystem::path(location.file).filename().string(),
                     location.line);
}

std::string nodeText(const Node& node) {
  return fmt::format("node ({}, {})", node.logical.x, node.logical.y);
}

std::string_view titleOf(const Zone& zone) {
  constexpr std::string_view kSignpost = "ttl_";
  return std::string_view(zone.name).substr(zone.name.starts_with(kSignpost) ? kSignpost.size()
                                                                             : 0);
}

std::string stallText(const Report& report, State state, uint32_t subject) {
  switch (state) {
  case State::Busy:
    break;
  case State::Room:
    return fmt::format("waits for room in '{}'", report.buffers[subject].name);
  case State::Data:
    return fmt::format("waits for data in '{}'", report.buffers[subject].name);
  case State::Read:
    return "waits for reads";
  case State::Write:
    return "waits for writes";
  case State::Network:
    return "waits for the network";
  case State::Signal:
    return "waits for a signal";
  case State::Engine:
    return "waits for " + report.threads[subject].role;
  }
  return {};
}

std::string operationText(const Report& report) {
  if (!report.operation)
    return {};
  const Operation& operation = *report.operation;
  std::string text;
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty())
      text += fmt::format("{}: {}\n", label, printable(value));
  };
  add("operation", fmt::format("{}, as {}{}{}", operation.name, operation.deviceOperation,
                               operation.factory.empty() ? "" : "::", operation.factory));
  add("attributes", operation.attributes);
  add("program cache", operation.cacheHit ? "hit" : "miss");
  if (operation.idealCycles() != 0)
    add("ideal", fmt::format("{} cycles (compute {}, DRAM {})", grouped(operation.idealCycles()),
                             grouped(operation.idealComputeCycles),
                             grouped(operation.idealBandwidthCycles)));
  return text;
}

const std::vector<std::string>& Sources::linesOf(const std::string& file, const Kernel& kernel) {
  const Kernel* owner = file == kernel.path ? &kernel : nullptr;
  const auto [entry, isNew] = files.try_emplace({file, owner});
  if (isNew) {
    std::istringstream text(owner ? kernel.source : reader(file));
    for (std::string line; std::getline(text, line);)
      entry->second.push_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
  }
  return entry->second;
}

} // namespace tw::trace
