// What a launch tells its observers; see Observer.h.
//
// An event whose name is in the present tense comes just before the machine acts, and one in the
// past tense just after. A few are questions: the machine keeps no history of memory, so an
// observer that does sets the answer that the event refers to.
#pragma once

#include "tensix/chip/Buffer.h"
#include "tensix/data/Executor.h"
#include "tensix/fabric/Noc.h"
#include "tensix/fabric/Path.h"
#include "tensix/run/VectorClock.h"

#include <span>

namespace tw::tensix {

class SyncWord;
struct CircularBuffer;
struct Processor;

/// What a processor waits for.
enum class Stall : uint8_t {
  BufferFull,
  BufferEmpty,
  ReadBarrier,
  WriteBarrier, ///< Also a flush, and the barrier for atomics.
  NocBusy,      ///< Its port cannot take another transfer yet.
  Semaphore,    ///< Also any other word of L1.
  Unpack,
  Math,
  Pack
};

/// A read transfer fetches at its source and fills its destination; a write sends and delivers.
enum class AccessKind : uint8_t { Load, Unpack, Send, Fetch, Store, Pack, Fill, Deliver };

constexpr bool isWrite(AccessKind kind) { return kind >= AccessKind::Store; }

struct MemoryAddress {
  Buffer* tensor; ///< Null for L1 that is no tensor's.
  uint32_t bank;  ///< For L1, the worker.
  uint32_t address;
};

struct ByteRange {
  uint32_t begin;
  uint32_t end;
};

/// A tile in the processor's own L1. With a `rowStride`, it lies there as rows.
struct TileInL1 {
  uint32_t address;
  DataFormat format;
  uint32_t rowStride = 0;
  TileShape shape;
};

namespace event {

// The launch as a whole.

/// The kernels are loaded, and none has run.
struct LaunchBegins {};
/// Nothing can run any more, and all data work is done. Some kernels may be blocked for ever.
struct LaunchSettled {};
/// The last event, also after a fault.
struct LaunchEnded {
  bool succeeded;
};

// A processor's progress.

/// Any call of the kernel API, at `Processor::site`.
struct Calls {};
struct Returned {};
/// The clock is about to move on to `until`.
struct Stalls {
  Cycles until;
  Stall cause;
  const CircularBuffer* buffer; ///< The one waited for, if any.
};
struct KernelEnded {};

/// These follow `Returned`. `begin` is when the call was made.
struct CalledBuffer {
  enum class Call : uint8_t { Reserve, Push, Wait, Pop };
  Call call;
  uint32_t index;
  uint32_t pages;
  Cycles begin;
};
struct CalledTransfer {
  TransferKind kind;
  uint32_t local; ///< Its address in the processor's own L1.
};
struct CalledBarrier {
  TransferKind kind;
  Cycles begin;
};
/// A region that the kernel marks for the profilers.
struct CalledZone {
  enum class Call : uint8_t { Begin, End, Mark };
  Call call;
  std::string_view name;
  uint64_t value = 0;
};

// Memory.

/// A load or a store of the processor's own, in L1.
struct LoadsOrStores {
  uint32_t address;
  uint32_t size;
  abi::AccessMode mode;
  const SyncWord* word; ///< Null unless kernels synchronise by the bytes.
};
/// By unpack, pack or a transfer. The kind is a part of the type, since observers' work for the
/// one kind is a small part of that for all.
template <AccessKind Kind>
struct AccessesL1 {
  uint32_t worker;
  uint32_t begin;
  uint32_t end;
  Path path;
  uint32_t source = 0; ///< For a fill: the same for two that bring the same bytes.
};
/// By a transfer, of a tensor in DRAM that some kernel may write. The bytes count from the page.
struct AccessesPage {
  const Buffer& tensor;
  uint32_t page;
  uint32_t begin;
  uint32_t end;
  AccessKind kind;
  Path path;
};
/// A push or a pop, of pages from that side's pointer on.
struct ReleasesPages {
  const CircularBuffer& buffer;
  bool pushes;
  uint32_t count;
};
/// A buffer's pages are dropped: by a reset, or because another ring takes its index or its memory.
struct EmptiesBuffer {
  const CircularBuffer& buffer;
  bool resets;
};
/// A ring has been laid over memory that others may have had.
struct InstalledBuffer {
  const CircularBuffer& buffer;
};
/// A transfer's, or a `memcpy` within L1.
struct MovedBytes {
  MemoryAddress from;
  MemoryAddress to;
  uint32_t size;
};
/// The bytes of a packet leave for another chip. Which of them are unwritten?
struct SendsBytes {
  MemoryAddress from;
  uint32_t size;
  std::vector<ByteRange>& unwritten;
};
/// A visitor is about to act on a packet.
struct PacketLands {};
/// A visitor has written `size` bytes of a packet, from `offset` on.
struct ReceivedBytes {
  MemoryAddress to;
  uint32_t offset;
  uint32_t size;
  std::span<const ByteRange> unwritten; ///< Of the whole packet.
};
/// Has anything written this byte of the core's L1 in this launch?
struct AsksIfWritten {
  uint32_t address;
  bool& answer;
};
/// Has anything looked at a page of this buffer of the core's?
struct AsksIfRead {
  const CircularBuffer& buffer;
  bool& answer;
};
/// For a load that polls: which writes to the bytes do not yet happen before it?
struct AsksForWriters {
  struct Writer {
    NodeId node;
    uint32_t lane;
    std::optional<Path> path; ///< If it wrote over the NoC.
  };
  uint32_t begin;
  uint32_t end;
  std::vector<Writer>& answer;
};

// The network.

/// A call that writes to this NoC address.
struct AimsAt {
  uint64_t destination;
};
/// One piece of a transfer. An observer may log commands of its own with the same dependency.
struct Copies {
  const Command& copy;
  const Dependency& dependency;
};
struct Copied {
  const Command& copy;
};
/// The network has timed a transfer, which may be long after it was issued.
struct Transferred {
  TransferKind kind;
  uint32_t noc;
  uint32_t site;
  uint32_t bytes;
  Cycles issued;
  Cycles arrived; ///< At the reader, or at the last receiver.
  Endpoint remote;
  std::span<const uint8_t> workers; ///< That receive a multicast or a signal.
  bool multicast;
  bool signal;
  bool toRouter;
  const Buffer* tensor; ///< At the far end, if any.
};
/// A barrier or a flush has returned. It covers the transfers that are posted if `path` is, and of
/// those the ones with its transaction id, if it has one.
struct AwaitedTransfers {
  enum class Until : uint8_t { ReadsLand, WritesLeave, WritesLand };
  Until until;
  Path path;
};
/// For each worker that a signal goes to.
struct SignalsWord {
  uint32_t worker;
  uint32_t address;
  const SyncWord* word; ///< Null on a worker outside the program's grid.
  bool adds;
  uint32_t value;
};
struct SendsSignal {
  Epoch number; ///< Among the processor's signals.
  Path path;
  std::span<const uint8_t> workers;
  bool atomic;
};
struct AwaitedValue {
  const SyncWord& word;
  uint32_t value; ///< That it had to equal.
};

// The compute engines.

/// The operands of an `Fpu` command go to a bank of SrcA and SrcB.
struct Unpacks {
  size_t bank;
  const Command& command;
};
struct UnpacksRows {
  size_t bank;
  TileInL1 rows;
};
struct RunsFpu {
  size_t bank;
  const Command& command;
  uint32_t written; ///< A bit for each slot of the result that held a value.
};
struct RunsSfpu {
  const Command& command;
  bool written;
};
struct RunsVector {
  const Command& command;
  uint32_t written; ///< A bit for each slot of the section that held a value.
};
struct Packs {
  const Command& command;
  TileInL1 target;
  bool written;
};
/// Will an observer run this command of unpack, math or pack itself, in place of the executor?
struct OffersCommand {
  const Command& command;
  bool& taken;
};

// Prints.

/// Is this print to be formatted? Unless both threads are `abi::kThisProcessor`, all compute
/// processors make the call: `reader` prints, and the text appears among that of `speaker`.
struct BeginsPrint {
  uint32_t reader;
  uint32_t speaker;
  bool& wanted;
};
/// One that was wanted.
struct Printed {
  std::string_view text;
};

} // namespace event
} // namespace tw::tensix
