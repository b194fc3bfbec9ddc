// What Python hears of a run that has released the GIL.
#pragma once

#include "bindings/Convert.h"
#include "support/Poll.h"

#include <nanobind/nanobind.h>

#include <chrono>

namespace tw::bindings {

/// Lets Ctrl-C and the end of the process through, and keeps a line of progress on the terminal
/// once a run is long.
class Heartbeat {
public:
  Heartbeat() = default;
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat() { erase(); }

  void beat(const Progress& progress) {
    const Clock::time_point now = Clock::now();
    if (now < nextSignals)
      return;
    nextSignals = now + kSignalInterval;
    const nanobind::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0)
      throw nanobind::python_error();
    nanobind::module_::import_("tilewright._process").attr("stop_if_exiting")();
    if (now < nextLine)
      return;
    nextLine = now + kLineInterval;
    width = nanobind::cast<size_t>(terminal().attr("draw")(
        bytesOf(progress()), std::chrono::duration<double>(now - start).count(), width));
  }

  /// Before anything else is printed.
  void erase() noexcept {
    if (width == 0)
      return;
    const nanobind::gil_scoped_acquire gil;
    try {
      terminal().attr("erase")(std::exchange(width, 0));
    } catch (const std::exception&) {
      PyErr_Clear(); // The terminal has gone, and the line with it.
    }
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kSignalInterval{50};
  static constexpr std::chrono::milliseconds kLineInterval{250};
  static constexpr std::chrono::seconds kQuiet{2};

  static nanobind::module_ terminal() { return nanobind::module_::import_("tilewright._progress"); }

  Clock::time_point start = Clock::now();
  Clock::time_point nextSignals = start + kSignalInterval;
  Clock::time_point nextLine = start + kQuiet;
  size_t width = 0; ///< Of the line that is showing.
};

} // namespace tw::bindings
