// The calls by which a kernel sends packets to other chips; see abi.h, and packet.h for their
// words.
#pragma once

// A connection is a kernel's way into the router of one Ethernet link. A packet takes one of its
// slots: `fabricPayload` fills the slot, and `fabricSend` adds the header and hands the slot over.
// Bytes of `fabricSend` past the header are payload. The flags are those of a NoC call.
// clang-format off
#define TW_FABRIC_CALLS(X)                                                                         \
  X(uint32_t, fabricProperty, uint32_t property)                                                   \
  X(uint32_t, fabricDirectionTo, uint32_t chip)                                                    \
  X(void, fabricOpen, uint32_t connection)                                                         \
  X(void, fabricClose, uint32_t connection)                                                        \
  X(uint32_t, fabricFreeSlots, uint32_t connection)                                                \
  X(void, fabricAwaitSlots, uint32_t connection, uint32_t count)                                   \
  X(void, fabricPayload, uint32_t connection, uint32_t source, uint32_t size, uint32_t flags)      \
  X(void, fabricSend, uint32_t connection, uint32_t source, uint32_t size, uint32_t headerBytes,   \
    uint32_t flags)
// clang-format on
