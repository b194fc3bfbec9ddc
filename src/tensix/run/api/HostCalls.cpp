// The table of the calls that kernels link against. Each goes through one thunk, which shows it to
// the observers, so that no call has to account for its own cycles.

#include "tensix/run/api/HostCalls.h"

namespace tw::tensix::api {

// A zone does nothing on the chip. Only observers take note of it.
void zoneBegin(Processor&, uint32_t, uint32_t) {}
void zoneEnd(Processor&) {}
void zoneMark(Processor&, uint32_t, uint32_t, uint64_t) {}

namespace {

template <auto Function>
struct Call {};

/// The events that some calls have beside `Calls` and `Returned`.
struct CallEvents {
  using BufferCall = event::CalledBuffer::Call;
  using ZoneCall = event::CalledZone::Call;
  using enum TransferKind;

  void before(auto, auto...) const {}
  void before(Call<nocWrite>, uint32_t, uint64_t to, auto...) const {
    self.notify(event::AimsAt{to});
  }
  void before(Call<nocMulticast>, uint32_t, uint64_t to, auto...) const {
    self.notify(event::AimsAt{to});
  }

  void after(auto, auto...) const {}
  void after(Call<cbReserveBack>, uint32_t cb, uint32_t n) const {
    step(BufferCall::Reserve, cb, n);
  }
  void after(Call<cbPushBack>, uint32_t cb, uint32_t n) const { step(BufferCall::Push, cb, n); }
  void after(Call<cbWaitFront>, uint32_t cb, uint32_t n) const { step(BufferCall::Wait, cb, n); }
  void after(Call<cbPopFront>, uint32_t cb, uint32_t n) const { step(BufferCall::Pop, cb, n); }
  void after(Call<nocRead>, uint64_t, uint32_t local, auto...) const { transfer(Read, local); }
  void after(Call<nocWrite>, uint32_t local, auto...) const { transfer(Write, local); }
  void after(Call<nocMulticast>, uint32_t local, auto...) const { transfer(Write, local); }
  void after(Call<nocReadBarrier>, auto...) const {
    self.notify(event::CalledBarrier{Read, begin});
  }
  void after(Call<nocWriteBarrier>, auto...) const {
    self.notify(event::CalledBarrier{Write, begin});
  }
  void after(Call<zoneEnd>) const { self.notify(event::CalledZone{ZoneCall::End}); }
  void after(Call<zoneBegin>, uint32_t name, uint32_t length) const {
    self.notify(event::CalledZone{ZoneCall::Begin, textAt(name, length)});
  }
  void after(Call<zoneMark>, uint32_t name, uint32_t length, uint64_t value) const {
    self.notify(event::CalledZone{ZoneCall::Mark, textAt(name, length), value});
  }

  void step(BufferCall call, uint32_t cb, uint32_t pages) const {
    self.notify(event::CalledBuffer{call, cb, pages, begin});
  }
  void transfer(TransferKind kind, uint32_t local) const {
    self.notify(event::CalledTransfer{kind, local});
  }
  std::string_view textAt(uint32_t address, uint32_t length) const {
    return {reinterpret_cast<const char*>(peek(self, address, length)), length};
  }

  const Processor& self;
  const Cycles begin;
};

template <auto Function, typename Result, typename... Arguments>
Result thunk(Processor& self, Arguments... arguments) {
  self.notify(event::Calls{});
  if constexpr (std::is_void_v<Result>) {
    const CallEvents events = {self, self.clock};
    events.before(Call<Function>(), arguments...);
    [[clang::always_inline]] Function(self, arguments...);
    self.notify(event::Returned{});
    events.after(Call<Function>(), arguments...);
  } else {
    const Result result = Function(self, arguments...);
    self.notify(event::Returned{});
    return result;
  }
}

template <auto Function, typename Result, typename... Arguments>
void* entryOf(Result (*)(Processor&, Arguments...)) {
  return reinterpret_cast<void*>(&thunk<Function, Result, Arguments...>);
}

} // namespace

std::span<const HostCall> hostCalls() {
#define TW_ENTRY(result, name, ...) {"tw." #name, entryOf<name>(name)},
  static const HostCall table[] = {TW_HOST_CALLS(TW_ENTRY) TW_LOWERING_CALLS(TW_ENTRY)};
#undef TW_ENTRY
  return table;
}

} // namespace tw::tensix::api
