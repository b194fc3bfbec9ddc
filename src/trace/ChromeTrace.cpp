// Chrome's trace events, as TT-Lang's server gives them: a core's name for `pid`, a processor's for
// `tid`, and times in microseconds. On a mesh, `pid` is the chip, and `tid` has both names.

#include "trace/Format.h"
#include "trace/Slices.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace tw::trace {
namespace {

class ChromeWriter final : public SliceWriter {
public:
  explicit ChromeWriter(const Sink& sink) : out(sink) {}

  void declareChip(uint32_t chip, uint32_t, const std::string& name) override {
    groups[chip].process = name;
  }
  void declareGroup(uint32_t group, uint32_t chip, const std::string& name) override {
    groups[group] = chip == 0 ? Group{name, ""} : Group{groups[chip].process, name + ' '};
  }
  void declareRow(uint32_t row, uint32_t group, const std::string& name, bool) override {
    rows[row] = {dump(groups[group].prefix + name), dump(groups[group].process)};
  }
  void declareName(uint32_t number, const std::string& name) override {
    names[number] = dump(name);
  }

  void begin(uint32_t row, double time, double end, uint32_t name,
             std::initializer_list<Argument> arguments) override {
    event('X', row, time, names[name], arguments);
    out.print(R"(,"dur":{:.3f}}})", (std::round(end) - std::round(time)) / 1e3);
  }
  void end(uint32_t, double) override {}
  void instant(uint32_t row, double time, uint32_t name, Argument argument) override {
    event('i', row, time, names[name], {argument});
    out.print("}}");
  }
  void count(uint32_t row, double time, uint32_t value) override {
    event('C', row, time, rows[row].name, {{"pages", value}});
    out.print("}}");
  }

  Chunks out;

private:
  struct Group {
    std::string process;
    std::string prefix; ///< Of its rows' names.
  };

  /// These, and the names, are quoted for JSON.
  struct Row {
    std::string name;
    std::string group;
  };

  /// Leaves the object open.
  void event(char phase, uint32_t row, double time, const std::string& name,
             std::initializer_list<Argument> arguments) {
    out.print(R"({}{{"name":{},"ph":"{}","pid":{},"tid":{},"ts":{:.3f},"args":)", separator, name,
              phase, rows[row].group, rows[row].name, std::round(time) / 1e3);
    for (const Argument& argument : arguments)
      out.print(R"({}"{}":{})", &argument == arguments.begin() ? '{' : ',', argument.name,
                argument.value);
    out.print("}}");
    separator = ",\n";
  }

  std::map<uint32_t, Group> groups;
  std::map<uint32_t, Row> rows;
  std::map<uint32_t, std::string> names;
  std::string_view separator = "\n";
};

} // namespace

void writeChromeTrace(Launches launches, const Sink& sink) {
  ChromeWriter writer(sink);
  writer.out.text() += R"({"displayTimeUnit":"ns","traceEvents":[)";
  writeSlices(launches, writer);
  writer.out.text() += "\n]}\n";
  writer.out.flush();
}

} // namespace tw::trace
