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

/// The running totals of one action of a line's on one buffer.
struct UseTally {
  Use use;
  /// Pushed less popped. The integral of a buffer's occupancy is the sum of the times at which
  /// pages were popped, less that of the times at which they were pushed. Both may wrap on the way.
  uint64_t pages = 0;
  uint64_t pageCycles = 0;
};

/// The running totals of a site.
struct alignas(64) SiteTally {
  Cycles cycles = 0;
  uint32_t line = kNone;              ///< `kNone` until the site has been described.
  uint32_t target = kNone;            ///< The buffer of other nodes that it has written last.
  Durations runs;                     ///< Of its line, that began here; without their total.
  std::array<UseTally*, 4> uses = {}; ///< The latest, by the low bits of their buffers.
  uint32_t codeLine = 0;
  StateCycles stalls;
};

/// Where a track has got to.
struct Cursor {
  SiteTally* sites = nullptr; ///< Its thread's.
  Cycles mark = 0;            ///< All before this has been billed.
  Cycles runBegin = 0;
  SiteTally* runSite = nullptr; ///< Where the present run began.
  uint32_t line = kNone;        ///< Of that run.
  uint32_t track = 0;
  uint32_t thread = 0;
  Cycles stalled = 0;           ///< In the present call, for a buffer.
  Timeline* timeline = nullptr; ///< Null if none is kept.
  StateCycles stalls;
  /// The buffers of the reads, and of the writes, that no barrier has followed.
  std::array<std::vector<uint32_t>, 2> unawaited;
  std::vector<std::pair<ZoneRecord, size_t>> openZones; ///< Each with its place in the timeline.
};

class Collector {
public:
  explicit Collector(Report& report) : report(report) {}

  uint32_t addThread(Thread thread, size_t sites);
  Cursor addTrack(uint32_t node, uint32_t thread, Cycles begin);
  /// Must precede anything else that concerns the site.
  void describe(const Cursor& cursor, SiteTally& site, const SourceLocation& location,
                uint32_t codeLine);

  static void returned(Cursor& cursor, SiteTally& site, Cycles now) {
    if (now != cursor.mark)
      bill(cursor, site, now, State::Busy, 0);
  }
  static void stalled(Cursor& cursor, SiteTally& site, Cycles from, Cycles until, State state,
                      uint16_t subject) {
    returned(cursor, site, from);
    bill(cursor, site, until, state, subject);
    site.stalls[state] += until - from;
    cursor.stalls[state] += until - from;
    if (state == State::Room || state == State::Data)
      cursor.stalled += until - from;
  }

  // These follow `returned`.

  /// For the four actions that hand pages over. `begin` is when the call was made.
  void stepped(Cursor& cursor, SiteTally& site, Action action, uint32_t buffer, uint32_t pages,
               Cycles begin) {
    UseTally& tally = useAt(site, action, buffer);
    ++tally.use.calls;
    tally.use.cycles += cursor.mark - begin;
    if (action == Action::Push || action == Action::Pop) {
      const uint64_t change = action == Action::Push ? pages : -uint64_t{pages};
      tally.pages += change;
      tally.pageCycles -= change * cursor.mark;
    }
    tally.use.stalled += std::exchange(cursor.stalled, 0);
    if (cursor.timeline) [[unlikely]]
      addStep(cursor, begin, action, buffer, pages);
  }
  /// A transfer has been issued into a buffer (`Read`) or out of it (`Write`).
  void issued(Cursor& cursor, SiteTally& site, Action action, uint32_t buffer) {
    ++useAt(site, action, buffer).use.calls;
    std::vector<uint32_t>& unawaited = cursor.unawaited[action == Action::Write];
    if (std::ranges::find(unawaited, buffer) == unawaited.end())
      unawaited.push_back(buffer);
  }
  void passedBarrier(Cursor& cursor, SiteTally& site, Action action, Cycles begin);
  uint32_t zoneNamed(const Cursor& cursor, const SiteTally& site, std::string_view name);
  void enterZone(Cursor& cursor, uint32_t zone);
  void leaveZone(Cursor& cursor);
  void mark(const Cursor& cursor, uint32_t zone, uint64_t value);
  void ended(Cursor& cursor);

  /// Once the network has timed it, which may be long after it was issued.
  void transferred(const Cursor& cursor, uint32_t network, const Transfer& transfer) {
    if (transfer.route != Route::Signal) {
      Traffic& traffic = report.traffic;
      ++(reads(transfer.route) ? traffic.readsByNetwork : traffic.writesByNetwork)[network];
      if (!latestSize || latestSize->first != transfer.bytes)
        latestSize = &*traffic.transfersBySize.try_emplace(transfer.bytes).first;
      ++latestSize->second;
    }
    if (cursor.timeline) [[unlikely]]
      cursor.timeline->transfers.push_back(transfer);
  }

  /// `Report::cycles` must have been set.
  void finish();

private:
  struct ThreadTally {
    std::vector<SiteTally> sites;
    std::map<std::pair<std::string, uint32_t>, uint32_t> lines;
    std::map<std::string, uint32_t, std::less<>> zones;
  };

  static void endRun(Cursor& cursor) {
    const Cycles cycles = cursor.mark - std::exchange(cursor.runBegin, cursor.mark);
    if (cycles == 0)
      return;
    Durations& runs = cursor.runSite->runs;
    ++runs.count;
    if (cycles < runs.least) [[unlikely]]
      runs.least = cycles;
    if (cycles > runs.most) [[unlikely]]
      runs.most = cycles;
  }
  static void bill(Cursor& cursor, SiteTally& site, Cycles until, State state, uint16_t subject) {
    if (site.line != cursor.line) {
      endRun(cursor);
      cursor.runSite = &site;
      cursor.line = site.line;
    }
    site.cycles += until - std::exchange(cursor.mark, until);
    if (cursor.timeline) [[unlikely]]
      extend(cursor, state, subject);
  }
  UseTally& useAt(SiteTally& site, Action action, uint32_t buffer) {
    UseTally*& latest = site.uses[buffer % site.uses.size()];
    if (!latest || latest->use.buffer != buffer || latest->use.action != action) [[unlikely]]
      latest = &findUse(site.line, action, buffer);
    return *latest;
  }
  UseTally& findUse(uint32_t line, Action action, uint32_t buffer);
  static void extend(const Cursor& cursor, State state, uint16_t subject);
  static void addStep(const Cursor& cursor, Cycles begin, Action action, uint16_t buffer,
                      uint32_t pages);
  ThreadTally& threadOf(const Cursor& cursor) { return threads[cursor.thread]; }

  Report& report;
  std::vector<ThreadTally> threads;
  std::deque<Timeline> timelines;
  std::deque<UseTally> uses;
  std::vector<std::vector<UseTally*>> usesByLine;
  std::pair<const uint32_t, uint64_t>* latestSize = nullptr; ///< In `Traffic::transfersBySize`.
};

} // namespace tw::trace
