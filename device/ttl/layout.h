// The layout of scratch memory, which the compiler plans and kernels use. Both include this file.
//
// Scratch memory is L1 at one address on every node, counted in words of 4 bytes. In order:
//
//   staging      a word for each data-movement kernel to send a semaphore's value from
//   semaphores   those of pipes that have no id in the hardware
//   mailboxes    for each pipe that starts here, each destination, and each outstanding receive
//   counters     of pipes, if there are too many for a processor's own memory
//   turns        for each end of a pipe between chips, the mailbox that it uses next
//   tickets      for each link that kernels share, each one's place in the queue
//   windows      through which tensors are printed
//   barrier      where a node's kernels meet for a reset or a reconfiguration
//   tables       the 1 that a multicast signals with, the pipes if they are many, long constants
//
// The launch fills in the tables. All before them start as zero.
#pragma once

#include <cstdint>

namespace ttlang {

/// Words that the NoC reads or changes lie 16 bytes apart, as Metalium's own semaphores do.
inline constexpr uint32_t kSignalWords = 4;
inline constexpr uint32_t kStagingWords = 2 * kSignalWords;
/// Semaphores with lower numbers are the hardware's.
inline constexpr uint32_t kFirstScratchSemaphore = 16;
/// A tensor is printed through this many bytes, aligned to as many.
inline constexpr uint32_t kPrintWindowBytes = 64;
/// See barriers.h.
inline constexpr uint32_t kBarrierWords = 2 * kSignalWords;

// A post is the one word with which a receiver asks for a block: from the highest bits down, the
// semaphore on which it will wait, the block's address, and a count of 1.
inline constexpr uint32_t kPostSemaphoreShift = 21;
inline constexpr uint32_t kPostCountBits = 0xF;
inline constexpr uint32_t kPostAddressBits = (1U << kPostSemaphoreShift) - 1 - kPostCountBits;
// In place of an address, a post can have the number of a *target*: a tensor and a size of slice.
// The mailbox's next word then gets the slice's first page, counted from 1.
inline constexpr uint32_t kPostTargetShift = 4;
inline constexpr uint32_t kMostTargets = 255;

struct Pipe {
  uint8_t x, y;           ///< The source.
  uint8_t x0, y0, x1, y1; ///< The first and the last destination.
  uint16_t mailbox;       ///< In steps of `kSignalWords`.
};

/// Each data-movement kernel has these for each pipe.
struct PipeCounters {
  uint32_t posts, sends;
  // A source that sends a block and only then receives into it has its data already.
  uint32_t sends_kept, kept_block;
};

inline constexpr uint32_t kCounterWords = sizeof(PipeCounters) / sizeof(uint32_t);

// On a mesh, the launch gives each kernel these runtime arguments, from TTL_MESH_ARGUMENT on. They
// are written by python/tilewright/_card/mesh_launcher.py.

inline constexpr uint32_t kDirections = 4;

enum MeshArgument : uint8_t {
  kChip,
  kFirstLink, ///< For each of the kernel's links, the position of its `LinkArgument`s.
  kFirstEnd = kFirstLink + kDirections
};

/// For each of the node's ends of pipes.
enum EndArgument : uint8_t {
  kRoute,   ///< The far chip's id and, from bit 16, its mesh's; on a line or a ring, the hops.
  kFarNode, ///< Its x and y, and then the link that leads there, in a byte each.
  kMailbox, ///< An address on the pipe's source.
  kEndArguments
};

enum LinkArgument : uint8_t {
  kUsers,       ///< The number of kernels that share the link.
  kRank,        ///< This kernel's among them.
  kFirstTicket, ///< Among all tickets.
  kUserNodes,   ///< The number of their nodes. Each one's x and y follow, and then the connection.
  kLinkArguments
};

} // namespace ttlang
