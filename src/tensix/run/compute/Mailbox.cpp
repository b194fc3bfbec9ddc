// Words that unpack sends to math and pack, so that all three can act on data in a circular buffer.

#include "tensix/run/compute/Costs.h"
#include "tensix/run/compute/Engines.h"

namespace tw::tensix::api {

uint32_t frontAddress(Processor& self, uint32_t cb, uint32_t index) {
  const CircularBuffer& buffer = bufferOf(self, cb);
  return buffer.pageAddress(buffer.consumer.index + index);
}

uint32_t shareWord(Processor& self, uint32_t word) {
  ComputeUnit::Mailbox& mailbox = self.core->compute.mailbox;
  auto& messages = mailbox.messages;
  self.clock += costs::handshake(*self.timing);
  if (self.kind == ProcessorKind::Unpack) {
    self.blockUntil({Wait::Kind::SourceFree}, [&] {
      return mailbox.sent - std::ranges::min(mailbox.read) < messages.size();
    });
    auto& message = messages[mailbox.sent++ % messages.size()];
    message.word = word;
    self.release(message.sent);
    wake(self, ProcessorKind::Math);
    wake(self, ProcessorKind::Pack);
    return word;
  }
  uint64_t& read = mailbox.read[self.kind == ProcessorKind::Pack];
  self.blockUntil({Wait::Kind::SourceFilled}, [&] { return read != mailbox.sent; });
  const auto& message = messages[read++ % messages.size()];
  self.acquire(message.sent, Stall::Unpack);
  wake(self, ProcessorKind::Unpack);
  return message.word;
}

} // namespace tw::tensix::api
