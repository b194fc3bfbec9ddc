// The profilers. Each is a view of one or more reports, and none changes them.
#pragma once

#include "trace/Report.h"

#include <functional>
#include <set>
#include <span>

namespace tw::trace {

/// Returns the text of a source file, or an empty string.
using FileReader = std::function<std::string(const std::string& file)>;
/// Takes the next piece of a file.
using Sink = std::function<void(std::string_view)>;
/// The reports of one launch: one for each of its chips, which began together.
using Launch = std::vector<const Report*>;
/// In order. A view lays them end to end in time.
using Launches = std::span<const Launch>;

// Text in TT-Lang's layouts. These need totals only.

/// `number` counts the launches of the process.
std::string perfSummary(const Report& report, uint32_t number);
std::string lineProfile(const Report& report, const FileReader& reader, bool colour);
/// Empty if there are no zones.
std::string zoneProfile(const Report& report);

/// Of a launch on several chips: each one's time, the loads of the links, and the verdict.
std::string meshSummary(const Launch& launch);
/// The same, as JSON.
std::string meshFiguresText(const Launch& launch);

/// The totals and the verdict as JSON, under the names that docs/reference/profiling.md gives them.
std::string figuresText(const Report& report);

// These need timelines.

/// Every entry into a zone and every mark, as JSON.
std::string recordsText(const Report& report);

void writePerfetto(Launches launches, const Sink& sink);
void writeChromeTrace(Launches launches, const Sink& sink);

inline constexpr std::array<std::string_view, 5> kEventCategories = {"operation", "kernel", "dfb",
                                                                     "copy", "pipe"};
/// The JSON Lines of TT-Lang's simulator, with cycles for ticks.
void writeEventLog(Launches launches, const std::set<std::string>& categories, const Sink& sink);

/// The rows of tt-metal's profile_log_device.csv, and its header if `number` is 1. The launch
/// begins at cycle `origin`.
void writeDeviceLog(const Launch& launch, uint32_t number, Cycles origin, const Sink& sink);

/// `failure` is what ended the script, if anything did.
void writePage(Launches launches, const std::string& title, const std::string& failure,
               const FileReader& reader, const Sink& sink);

} // namespace tw::trace
