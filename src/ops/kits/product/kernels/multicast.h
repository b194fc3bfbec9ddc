// Hands the blocks of an operand to all the nodes of a line. Each listener tells the sender that it
// has room, and the sender multicasts once all have.
#pragma once

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"

class Multicast {
public:
  Multicast(const product_arguments::Line& line, uint32_t side)
      : line(line), listeners(line.size[0] * line.size[1] - 1),
        ready(get_semaphore(product_arguments::readySemaphore(side))),
        sent(get_semaphore(product_arguments::sentSemaphore(side))) {}

  /// Chooses the sender of the block that begins at tile `k`. Returns whether that is this node.
  bool turnTo(uint32_t k) {
    const uint32_t turn = line.turnDepth == 0 ? line.firstTurn : k / line.turnDepth;
    senderX = line.corner[0] + turn % line.turnsAcross;
    senderY = line.corner[1] + turn / line.turnsAcross;
    return senderX == get_absolute_logical_x() && senderY == get_absolute_logical_y();
  }

  void send(uint32_t block, uint32_t bytes) { send(block, block, bytes); }

  void send(uint32_t source, uint32_t block, uint32_t bytes) {
    if (listeners == 0)
      return;
    noc_semaphore_wait_min(wordAt(ready), awaited += listeners);
    noc_async_write_multicast(source, toListeners(block), bytes, listeners, line.linked != 0);
    // It keeps the signal behind the data, and ends the reading of the last signal's word.
    noc_async_writes_flushed();
    noc_semaphore_set(wordAt(sent), ++count);
    noc_semaphore_set_multicast(sent, toListeners(sent), listeners);
    if (line.turnDepth != 0) // The next sender overwrites that word.
      noc_async_writes_flushed();
  }

  void receive() {
    noc_semaphore_inc(get_noc_addr(x(senderX), y(senderY), ready), 1);
    noc_semaphore_wait_min(wordAt(sent), ++count);
  }

private:
  static volatile tt_l1_ptr uint32_t* wordAt(uint32_t address) {
    return reinterpret_cast<volatile tt_l1_ptr uint32_t*>(address);
  }
  static uint32_t x(uint32_t column) { return worker_logical_col_to_virtual_col[column]; }
  static uint32_t y(uint32_t row) { return worker_logical_row_to_virtual_row[row]; }

  /// A line that is one node wide leaves out a sender at its start, which shortens the path.
  uint64_t toListeners(uint32_t address) const {
    const bool leads = line.turnDepth == 0 && line.firstTurn == 0;
    const uint32_t left = x(line.corner[0] + (leads && line.size[1] == 1));
    const uint32_t top = y(line.corner[1] + (leads && line.size[0] == 1));
    const uint32_t right = x(line.corner[0] + line.size[0] - 1);
    const uint32_t bottom = y(line.corner[1] + line.size[1] - 1);
    return noc_index == 0 ? get_noc_multicast_addr(left, top, right, bottom, address)
                          : get_noc_multicast_addr(right, bottom, left, top, address);
  }

  const product_arguments::Line line;
  const uint32_t listeners;
  const uint32_t ready;
  const uint32_t sent;
  uint32_t senderX = 0;
  uint32_t senderY = 0;
  uint32_t count = 0;
  uint32_t awaited = 0;
};
