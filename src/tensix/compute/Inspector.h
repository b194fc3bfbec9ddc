// Watches all data work of a launch under --exact or --check-values. Both must see each command's
// operands as it runs, so commands then run at once, on the thread that owns time.
#pragma once

#include "tensix/Command.h"

#include <memory>

namespace tw::tensix {

class ExactValues;
class Machine;
class NonFiniteTracer;
class TensorPages;
struct Processor;

class Inspector {
public:
  explicit Inspector(Machine& machine);
  ~Inspector();

  /// In place of queueing a command of unpack, math or pack.
  void run(const Processor& processor, const Command& command);
  /// After any other copy has been queued or run.
  void queued(const Processor& processor, const Command& copy);
  /// Before a processor itself stores to these bytes of L1.
  void stores(const Processor& processor, const std::byte* bytes, uint32_t size);
  /// After the launch has ended well. Throws `Error` if an output is not finite.
  void finish();

private:
  void copied(const std::byte* from, const std::byte* to, size_t size);

  Machine& machine;
  std::unique_ptr<TensorPages> pages;
  std::unique_ptr<ExactValues> exact;
  std::unique_ptr<NonFiniteTracer> tracer;
};

} // namespace tw::tensix
