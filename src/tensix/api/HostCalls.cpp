// The table of the calls that kernels link against. Each goes through one thunk, which shows it to
// the recorder, so that no call has to account for its own cycles.

#include "tensix/api/HostCalls.h"

#include "tensix/RecorderInline.h"

namespace tw::tensix {

// A zone does nothing on the chip. Only the observer below takes note of it.
void api::zoneBegin(Processor&, uint32_t, uint32_t) {}
void api::zoneEnd(Processor&) {}
void api::zoneMark(Processor&, uint32_t, uint32_t, uint64_t) {}

/// One call of one processor's.
class CallObserver {
public:
  template <auto Function>
  struct Call {};

  template <auto Function, typename Result, typename... Arguments>
  static Result thunk(Processor& self, Arguments... arguments) {
    CallObserver observer(self);
    observer.before(Call<Function>(), arguments...);
    if constexpr (std::is_void_v<Result>) {
      [[clang::always_inline]] Function(self, arguments...);
      observer.returned();
      observer.after(Call<Function>(), arguments...);
    } else {
      const Result result = Function(self, arguments...);
      observer.returned();
      return result;
    }
  }

private:
  using Action = trace::Action;

  explicit CallObserver(Processor& self)
      : self(self), cursor(self.cursor), site(self.recorder->siteOf(self, self.site)),
        begin(self.clock) {}

  trace::Collector& collector() const { return *self.recorder->collector; }
  void returned() { trace::Collector::returned(cursor, site, self.clock); }

  void before(auto, auto...) {}
  void before(Call<api::nocWrite>, uint32_t, uint64_t destination, uint32_t, uint32_t) {
    aimAt(destination);
  }
  void before(Call<api::nocMulticast>, uint32_t, uint64_t destination, auto...) {
    aimAt(destination);
  }

  void after(auto, auto...) {}
  void after(Call<api::cbReserveBack>, uint32_t cb, uint32_t n) { step(Action::Reserve, cb, n); }
  void after(Call<api::cbPushBack>, uint32_t cb, uint32_t n) { step(Action::Push, cb, n); }
  void after(Call<api::cbWaitFront>, uint32_t cb, uint32_t n) { step(Action::Wait, cb, n); }
  void after(Call<api::cbPopFront>, uint32_t cb, uint32_t n) { step(Action::Pop, cb, n); }
  void after(Call<api::nocRead>, uint64_t, uint32_t local, auto...) { issue(Action::Read, local); }
  void after(Call<api::nocWrite>, uint32_t local, auto...) { issue(Action::Write, local); }
  void after(Call<api::nocMulticast>, uint32_t local, auto...) { issue(Action::Write, local); }
  void after(Call<api::nocReadBarrier>, auto...) { barrier(Action::ReadBarrier); }
  void after(Call<api::nocWriteBarrier>, auto...) { barrier(Action::WriteBarrier); }
  void after(Call<api::zoneEnd>) { collector().leaveZone(cursor); }
  void after(Call<api::zoneBegin>, uint32_t name, uint32_t length) {
    collector().enterZone(cursor, zoneNamed(name, length));
  }
  void after(Call<api::zoneMark>, uint32_t name, uint32_t length, uint64_t value) {
    collector().mark(cursor, zoneNamed(name, length), value);
  }

  void step(Action action, uint32_t cb, uint32_t pages) {
    collector().stepped(cursor, site, action, self.core->buffers[cb].number, pages, begin);
  }
  void barrier(Action action) { collector().passedBarrier(cursor, site, action, begin); }
  void issue(Action action, uint32_t address) {
    if (const uint32_t buffer = bufferAt(*self.core, address); buffer != trace::kNone)
      collector().issued(cursor, site, action, buffer);
  }

  void aimAt(uint64_t destination) {
    if (!cursor.timeline)
      return;
    const Machine::Target target = self.machine->targetAt(destination);
    const Core* core =
        target.kind == Machine::Target::Kind::Worker ? self.machine->coreOf(target.index) : nullptr;
    site.target = core ? bufferAt(*core, static_cast<uint32_t>(destination)) : trace::kNone;
  }

  static uint32_t bufferAt(const Core& core, uint32_t address) {
    const CircularBuffer* buffer = core.bufferAt(address);
    return buffer ? buffer->number : trace::kNone;
  }

  uint32_t zoneNamed(uint32_t name, uint32_t length) const {
    return collector().zoneNamed(
        cursor, site, {reinterpret_cast<const char*>(api::peek(self, name, length)), length});
  }

  Processor& self;
  trace::Cursor& cursor;
  trace::SiteTally& site;
  const Cycles begin;
};

namespace {

template <auto Function, typename Result, typename... Arguments>
void* entryOf(Result (*)(Processor&, Arguments...)) {
  if constexpr (trace::kEnabled)
    return reinterpret_cast<void*>(&CallObserver::thunk<Function, Result, Arguments...>);
  else
    return reinterpret_cast<void*>(Function);
}

} // namespace

std::span<const HostCall> hostCalls() {
#define TW_ENTRY(result, name, ...) {"tw." #name, entryOf<api::name>(api::name)},
  static const HostCall calls[] = {TW_HOST_CALLS(TW_ENTRY) TW_LOWERING_CALLS(TW_ENTRY)};
#undef TW_ENTRY
  return calls;
}

} // namespace tw::tensix
