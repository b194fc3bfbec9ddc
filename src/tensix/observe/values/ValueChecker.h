// Watches all data work of a launch under --check-values. It must see each command's
// operands as it runs, so commands then run at once, on the timing thread.
#pragma once

#include "tensix/run/Machine.h"

#include <memory>

namespace tw::tensix {

class NonFiniteTracer;
class TensorPages;

class ValueChecker {
public:
  explicit ValueChecker(Machine& machine);
  ~ValueChecker();

  [[gnu::always_inline]] void on(const Processor& self, const event::OffersCommand& event) {
    if (pages) [[unlikely]] {
      run(self, Command(event.command)); // A copy, so that the original can stay in registers.
      event.taken = true;
    }
  }
  [[gnu::always_inline]] void on(const Processor&, const event::Copied& event) {
    if (pages) [[unlikely]] {
      machine.executor.join();
      copied(event.copy.a, event.copy.out, event.copy.words[0]);
    }
  }
  void on(const Processor& self, const event::LoadsOrStores& event) {
    if (pages && event.mode >= abi::Stores)
      stores(self, self.core->l1 + event.address, event.size);
  }
  void on(const Processor& self, const event::SignalsWord& event) {
    if (pages)
      stores(self, machine.l1(event.worker) + event.address, sizeof(uint32_t));
  }
  void on(const event::LaunchSettled&);

private:
  [[gnu::noinline]] void run(const Processor& processor, const Command& command);
  void stores(const Processor& processor, const std::byte* bytes, uint32_t size);
  void copied(const std::byte* from, const std::byte* to, size_t size);

  Machine& machine;
  std::unique_ptr<TensorPages> pages; ///< Null unless the launch asks for the check.
  std::unique_ptr<NonFiniteTracer> tracer;
};

} // namespace tw::tensix
