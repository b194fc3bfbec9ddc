// Builds the totals and timelines of a `Report` from what a simulator tells it.
//
// The simulator says when each call of a track's code returns, and at which site. All cycles since
// the previous return are billed to that site, as busy unless a stall was announced. That is a few
// additions for each call, so totals are always kept.
#pragma once

#include "trace/Report.h"

#include <deque>
#include <utility>

namespace tw::trace {

/// The running totals of a site.
struct SiteTally {
  Cycles cycles = 0;
  uint32_t line = kNone; ///< `kNone` until the site has been described.
  uint32_t codeLine = 0;
  uint32_t use = kNone;    ///< The latest.
  uint32_t target = kNone; ///< The buffer of other nodes that it has written last.
  StateCycles stalls;
};

/// Where a track has got to.
struct Cursor {
  SiteTally* sites = nullptr; ///< Its thread's.
  Cycles mark = 0;            ///< All before this has been billed.
  Cycles runBegin = 0;
  uint32_t line = kNone; ///< Of the present run.
  uint32_t track = 0;
  uint32_t thread = 0;
  Cycles stalled = 0;           ///< In the present call, for a buffer.
  Timeline* timeline = nullptr; ///< Null if none is kept.
  /// The buffers of the reads, and of the writes, that no barrier has followed.
  std::array<std::vector<uint32_t>, 2> unawaited;
  std::vector<std::pair<ZoneRecord, size_t>> openZones; ///< Each with its place in the timeline.
};

class Collector {
public:
  explicit Collector(Report& report) : report(report) {}

  uint32_t addThread(Thread thread, size_t sites);
  /// The cursor stays where it is.
  Cursor& addTrack(uint32_t node, uint32_t thread, Cycles begin);
  /// Must precede anything else that concerns the site.
  void describe(const Cursor& cursor, SiteTally& site, const SourceLocation& location,
                uint32_t codeLine);

  void returned(Cursor& cursor, SiteTally& site, Cycles now) {
    if (now == cursor.mark)
      return;
    if (site.line != cursor.line) {
      endRun(cursor);
      cursor.line = site.line;
    }
    site.cycles += now - cursor.mark;
    cursor.mark = now;
    if (cursor.timeline) [[unlikely]]
      extend(cursor, {now, site.line});
  }
  void stalled(Cursor& cursor, SiteTally& site, Cycles from, Cycles until, State state,
               uint16_t subject);

  // These follow `returned`.

  /// For the four actions that hand pages over. `begin` is when the call was made.
  void stepped(Cursor& cursor, SiteTally& site, Action action, uint32_t buffer, uint32_t pages,
               Cycles begin);
  /// A transfer has been issued into a buffer (`Read`) or out of it (`Write`).
  void issued(Cursor& cursor, SiteTally& site, Action action, uint32_t buffer);
  void passedBarrier(Cursor& cursor, SiteTally& site, Action action, Cycles begin);
  uint32_t zoneNamed(const Cursor& cursor, const SiteTally& site, std::string_view name);
  void enterZone(Cursor& cursor, uint32_t zone);
  void leaveZone(Cursor& cursor);
  void mark(const Cursor& cursor, uint32_t zone, uint64_t value);
  void ended(Cursor& cursor);

  /// Once the network has timed it, which may be long after it was issued.
  void transferred(const Cursor& cursor, uint32_t network, const Transfer& transfer);

  /// `Report::cycles` must have been set.
  void finish();

private:
  struct ThreadTally {
    std::vector<SiteTally> sites;
    std::map<std::pair<std::string, uint32_t>, uint32_t> lines;
    std::map<std::string, uint32_t, std::less<>> zones;
  };

  /// The integral of a buffer's occupancy is the sum of the times at which pages were popped, less
  /// that of the times at which they were pushed. It may wrap on the way.
  struct Occupancy {
    uint64_t pageCycles = 0;
    uint64_t pages = 0;
  };

  void endRun(Cursor& cursor) {
    if (cursor.mark != cursor.runBegin)
      report.lines[cursor.line].runs.add(cursor.mark - cursor.runBegin);
    cursor.runBegin = cursor.mark;
  }
  static void extend(const Cursor& cursor, const Span& span);
  Use& useAt(SiteTally& site, Action action, uint32_t buffer);
  ThreadTally& threadOf(const Cursor& cursor) { return threads[cursor.thread]; }

  Report& report;
  std::vector<ThreadTally> threads;
  std::deque<Cursor> cursors;
  std::deque<Timeline> timelines;
  std::vector<std::vector<uint32_t>> usesByLine;
  std::vector<Occupancy> occupancies;
};

} // namespace tw::trace
