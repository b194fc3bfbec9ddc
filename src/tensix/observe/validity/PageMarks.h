// The marks of memory: of each page of a circular buffer or a tensor.
//
// Nearly every page is valid as a whole, and has one byte of state, so that all cores' pages stay
// in the host's cache. Any other has an entry, which goes along when the page is moved whole. Only
// a page that is written in part has a list of the bytes that are still missing. Margins do not
// survive such a write, since that is how kernels overwrite padding.
#pragma once

#include "tensix/chip/Buffer.h"
#include "tensix/observe/validity/ElementSets.h"
#include "tensix/observe/validity/Findings.h"
#include <span>

namespace tw::tensix {

struct CircularBuffer;
struct Core;

class PageMarks {
public:
  PageMarks(Machine& machine, Findings& findings, ElementSets& sets)
      : machine(machine), findings(findings), sets(sets) {}

  /// When the cores have their buffers.
  void start();
  /// When the kernels have ended: what is still unwritten in a tensor has reached a result.
  void finish();

  void copy(const Processor& self, MemoryAddress from, MemoryAddress to, uint32_t size);
  /// Writes bytes that are valid, or unwritten if `origin` is not 0.
  void store(const Processor& self, MemoryAddress to, uint32_t size, OriginId origin = 0);
  /// Not 0 if none of the bytes is written.
  OriginId load(const Processor& self, MemoryAddress from, uint32_t size);
  /// Marks do not cross to another chip. Only what is unwritten does.
  void send(const Processor& self, const event::SendsBytes& sent);
  void receive(const Processor& visitor, const event::ReceivedBytes& received);
  /// Marks those pages that nothing has written since they were last pushed.
  void push(const Processor& self, const CircularBuffer& buffer, uint32_t first, uint32_t count);
  /// The ring's pages are unwritten, whatever the memory held for others.
  void install(uint32_t worker, const CircularBuffer& buffer);
  /// Whether anything has looked at a page of the buffer.
  bool wasRead(uint32_t worker, const CircularBuffer& buffer) const;

  /// Whether the bytes that are about to be read lie in one page of L1 that has no marks.
  bool isValid(MemoryAddress at, uint32_t size);

  /// What the packer `accumulates` onto has been pushed and popped only to bring it round again.
  Marks read(const Processor& self, TileInL1 tile, bool accumulates = false);
  void write(const Processor& self, TileInL1 tile, const Marks& marks);

private:
  /// Bytes of a page that are unwritten.
  struct Hole {
    uint32_t begin;
    uint32_t end;
    OriginId origin;
  };
  using Holes = std::vector<Hole>; ///< In order.

  struct Page {
    Marks marks;
    DataFormat format = DataFormat::BFloat16; ///< Of the elements that `marks` counts.
    TileShape tile;
    OriginId stale = 0; ///< It has been pushed, and nothing has written it since the push before.
    Holes holes;        ///< Only while `marks.unwritten` is empty.

    bool isWritten() const { return marks.unwritten == kNoElements && holes.empty(); }
  };

  /// Of a page of L1. With neither of the first two, nothing has touched it.
  struct State {
    bool valid : 1;
    bool hasEntry : 1;
    bool fresh : 1; ///< It has been written since it was last pushed.
    bool read : 1;
  };

  /// A circular buffer, or the L1 that nothing owns.
  struct Region {
    uint32_t begin;
    uint32_t bytes;
    uint32_t pageBytes;
    const CircularBufferSpec* spec;
    bool aliased = false;
    uint32_t first = 0; ///< The number of its first page, among those of the core.

    uint32_t pages() const { return (bytes + pageBytes - 1) / pageBytes; }
    bool operator==(const Region&) const = default;
  };

  /// Most cores have the same regions, and share them.
  struct Worker {
    std::span<const Region> regions;
    uint32_t first = 0; ///< In `states`.
  };

  /// An address, as a place in a page. With neither a region nor a tensor, it is always valid.
  struct Spot {
    const Region* region = nullptr;
    Buffer* tensor = nullptr;
    uint32_t index = 0; ///< In `states`, or of the tensor's page.
    uint32_t offset = 0;
    uint32_t bytes = 0;         ///< That the page holds.
    uint32_t room = UINT32_MAX; ///< From the offset to the next page.
  };

  /// A page of a tensor to which the launch has written what is not valid.
  struct Tainted {
    Page page;
    CallSite writer;
  };

  static const Page kValid;

  bool isPlain(const Buffer* tensor) const;
  std::vector<Region> regionsOf(const Core& core) const;
  Spot find(MemoryAddress at) const;
  Spot findInTensor(MemoryAddress at) const;
  Page& storageOf(uint32_t index);
  /// For a page of L1. It makes the entry if there is none.
  Page& entryOf(const Spot& spot);
  /// It is good until the next call.
  const Page& contentsOf(const Processor& self, const Spot& spot);
  const Page& contentsOfTensor(const Processor& self, const Spot& spot);
  void replace(const Processor& self, const Spot& spot, const Page& contents);
  void replaceInTensor(const Processor& self, const Spot& spot, const Page& contents);

  /// Both count the holes from the start of the bytes.
  Holes readHoles(const Processor& self, MemoryAddress from, uint32_t size);
  void writeHoles(const Processor& self, MemoryAddress to, uint32_t size, const Holes& holes);

  Holes holesOf(const Page& page, uint32_t bytes) const;
  Marks marksOf(const Holes& holes, DataFormat format, TileShape tile);
  /// The origin of what is unwritten in a page outside its padding, for each piece of that.
  std::vector<OriginId> unwrittenData(const Buffer& tensor, uint32_t index, const Page& page);

  Machine& machine;
  Findings& findings;
  ElementSets& sets;
  std::deque<std::vector<Region>> layouts;
  std::vector<Worker> workers;
  /// Of a worker on which rings have been installed.
  struct OwnLayout {
    std::vector<Region> regions;
    std::map<const CircularBufferSpec*, uint32_t> firstPages; ///< Of all that it has had.
  };
  std::map<uint32_t, OwnLayout> ownLayouts;
  std::vector<State> states;
  std::vector<Page*> entries; ///< By the index in `states`. Empty until a page needs one.
  std::deque<Page> storage;
  std::map<std::pair<Buffer*, uint32_t>, Tainted> tainted;
  Page made; ///< What `contentsOf` gives for a page that has no entry.
};

} // namespace tw::tensix
