// Races between the loads and stores of unpack, math and pack.
//
// All three run the compute kernel's source, so plain C++ in it makes each of its stores three
// times, in no order. That is harmless if the later two find their value already there. So between
// these processors a store counts only if it changes memory, and this class follows them byte by
// byte. The race detector has all their other pairs of accesses.
#pragma once

#include "tensix/observe/races/Explain.h"

namespace tw::tensix {

class ComputeWords {
public:
  explicit ComputeWords(Machine&) {}

  /// Whether the two are this class's to judge.
  static bool covers(const Access& a, const Access& b) {
    const auto isOwn = [](const Access& access) {
      return access.lane >= kFirstLane &&
             (access.kind == AccessKind::Load || access.kind == AccessKind::Store);
    };
    return isOwn(a) && isOwn(b) && a.node == b.node;
  }

  void on(const Processor& self, const event::LoadsOrStores& event) {
    if (self.lane() >= kFirstLane && !event.word && event.mode != abi::Polls) [[unlikely]]
      note(self, event);
  }
  // A store is made after its event, and before its processor's next.
  void on(const Processor&, const event::Calls&) {
    if (storer) [[unlikely]]
      judgeStore();
  }
  void on(const Processor&, const event::KernelEnded&) {
    if (storer)
      judgeStore();
  }

private:
  static constexpr auto kFirstLane = static_cast<uint32_t>(ProcessorKind::Unpack);

  struct Mark {
    Epoch epoch = 0;
    uint32_t site = 0;
  };
  /// What one processor has last done to one byte.
  struct Use {
    Mark load, store;
    Mark change, earlierChange; ///< Stores that found another value there.
    bool isCurrent = false;     ///< Its own store has put, or found, the value that is there now.
  };
  using Uses = std::array<Use, 3>;

  void note(const Processor& self, const event::LoadsOrStores& event);
  void judgeStore();
  Uses& usesOf(const Processor& self, uint32_t address) {
    return bytes[uint64_t{self.core->worker} << 32 | address];
  }
  /// Reports a race unless the other processors' `mark`s happen before `later`.
  static void requireOrder(const Processor& self, const Uses& uses, Mark Use::* mark,
                           const Access& later);

  std::unordered_map<uint64_t, Uses> bytes;
  const Processor* storer = nullptr; ///< Of the store that is under way.
  Access store;
  std::vector<std::byte> overwritten;
};

} // namespace tw::tensix
