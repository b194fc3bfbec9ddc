#include "tensix/observe/validity/PageMarks.h"

#include "tensix/run/Machine.h"

namespace tw::tensix {
namespace {

using Kind = Origin::Kind;
using Reach = Findings::Reach;

constexpr uint32_t kStrayPageBytes = 65536;

/// The byte of a tile at which its `element`-th element begins. Block floats have their exponents
/// first.
uint32_t byteOf(DataFormat format, TileShape tile, uint32_t element) {
  const uint32_t exponents = isBlockFloat(format) ? tile.exponentBytes() : 0;
  return exponents + element * (tile.bytes(format) - exponents) / tile.elements();
}

} // namespace

const PageMarks::Page PageMarks::kValid;

std::vector<PageMarks::Region> PageMarks::regionsOf(const Core& core) const {
  std::vector<Region> regions;
  for (const CircularBuffer& buffer : core.buffers) {
    if (!buffer.spec || buffer.spec->backing)
      continue;
    const uint32_t bytes = buffer.pages * buffer.pageBytes;
    if (const auto shared = std::ranges::find(regions, buffer.address, &Region::begin);
        shared != regions.end()) {
      shared->aliased = true;
      shared->bytes = std::max(shared->bytes, bytes);
    } else {
      regions.push_back({buffer.address, bytes, buffer.pageBytes, buffer.spec});
    }
  }
  const L1Layout& layout = machine.layout;
  const uint32_t free = layout.scratchAddress() + layout.scratchBytes;
  regions.push_back({free, std::max(free, layout.tensorsBegin) - free, kStrayPageBytes, nullptr});
  for (size_t i = 1; i < regions.size(); ++i)
    regions[i].first = regions[i - 1].first + regions[i - 1].pages();
  return regions;
}

void PageMarks::start() {
  workers.resize(machine.chip.workers.size());
  uint32_t count = 0;
  for (const Core& core : machine.cores()) {
    if (std::vector<Region> regions = regionsOf(core); layouts.empty() || regions != layouts.back())
      layouts.push_back(std::move(regions));
    workers[core.worker] = {layouts.back(), count};
    count += layouts.back().back().first + layouts.back().back().pages();
  }
  states.resize(count);
}

void PageMarks::install(uint32_t worker, const CircularBuffer& buffer) {
  Worker& owner = workers[worker];
  auto& [regions, firstPages] = ownLayouts[worker];
  if (regions.empty())
    regions.assign(owner.regions.begin(), owner.regions.end());
  std::erase_if(regions, [&](const Region& region) {
    return region.begin < buffer.limit && buffer.address < region.begin + region.bytes;
  });
  const auto [first, isNew] = firstPages.try_emplace(buffer.spec, states.size() - owner.first);
  if (isNew)
    states.resize(states.size() + buffer.pages);
  if (!entries.empty())
    entries.resize(states.size());
  std::fill_n(states.begin() + owner.first + first->second, buffer.pages, State{});
  regions.push_back({.begin = buffer.address,
                     .bytes = buffer.limit - buffer.address,
                     .pageBytes = buffer.pageBytes,
                     .spec = buffer.spec,
                     .first = first->second});
  owner.regions = regions;
}

bool PageMarks::isPlain(const Buffer* tensor) const {
  return tensor && tensor->unwritten.count() == 0 && tainted.empty() && !tensor->hasPadding();
}

PageMarks::Spot PageMarks::findInTensor(MemoryAddress at) const {
  const uint32_t stride = at.tensor->pageStride();
  const uint32_t offset = at.address - at.tensor->address();
  const std::optional<uint32_t> index = at.tensor->pageAt(at.bank, offset / stride);
  return {.tensor = index ? at.tensor : nullptr,
          .index = index.value_or(0),
          .offset = offset % stride,
          .bytes = at.tensor->pageBytes(),
          .room = stride - offset % stride};
}

[[gnu::always_inline]] inline PageMarks::Spot PageMarks::find(MemoryAddress at) const {
  if (at.tensor)
    return findInTensor(at);
  const Worker& worker = workers[at.bank];
  for (const Region& region : worker.regions) {
    const uint32_t offset = at.address - region.begin;
    if (offset < region.bytes)
      return {.region = &region,
              .index = worker.first + region.first + offset / region.pageBytes,
              .offset = offset % region.pageBytes,
              .bytes = region.pageBytes,
              .room = region.pageBytes - offset % region.pageBytes};
  }
  return {};
}

PageMarks::Page& PageMarks::storageOf(uint32_t index) {
  if (entries.empty()) [[unlikely]]
    entries.resize(states.size());
  if (!entries[index]) [[unlikely]]
    entries[index] = &storage.emplace_back();
  return *entries[index];
}

PageMarks::Page& PageMarks::entryOf(const Spot& spot) {
  State& state = states[spot.index];
  Page& entry = storageOf(spot.index);
  if (state.valid)
    entry = {};
  else if (!state.hasEntry)
    entry = {{kAllElements, findings.numberOf({.kind = Kind::L1, .buffer = spot.region->spec})}};
  state.valid = false;
  state.hasEntry = true;
  return entry;
}

const PageMarks::Page& PageMarks::contentsOf(const Processor& self, const Spot& spot) {
  if (spot.tensor)
    return contentsOfTensor(self, spot);
  if (spot.region)
    states[spot.index].read = true;
  if (!spot.region || states[spot.index].valid)
    return kValid;
  const Page& entry = entryOf(spot);
  return entry.stale == 0 ? entry : made = {{kAllElements, entry.stale}};
}

const PageMarks::Page& PageMarks::contentsOfTensor(const Processor& self, const Spot& spot) {
  const Buffer& tensor = *spot.tensor;
  const auto found = tainted.find({spot.tensor, spot.index});
  made = found == tainted.end() ? Page{} : found->second.page;
  if (tensor.unwritten.contains(spot.index))
    made.marks = {kAllElements, findings.numberOf({.kind = Kind::EmptyTensor, .tensor = &tensor})};

  const auto [rows, columns] = tensor.paddingOf(spot.index);
  const auto [height, width] = tensor.matrixShape();
  const auto margin = [&](Kind kind, bool ofRows, bool ofColumns) {
    Margin result = {static_cast<uint8_t>(ofRows * rows),
                     static_cast<uint8_t>(ofColumns * columns)};
    if (result)
      result.origin = findings.numberOf({kind, CallSite(self), &tensor});
    return result;
  };
  made.marks.padding = margin(Kind::Padding, height != 1, width != 1);
  made.marks.rest = margin(Kind::Vector, height == 1, width == 1);
  made.marks.repeated = false;
  return made;
}

void PageMarks::replace(const Processor& self, const Spot& spot, const Page& contents) {
  if (spot.region) {
    const bool valid = &contents == &kValid || (!contents.marks.any() && contents.holes.empty());
    if (!valid) {
      Page& entry = storageOf(spot.index) = contents;
      entry.stale = 0;
    }
    states[spot.index] = {valid, !valid, true, states[spot.index].read};
  } else if (spot.tensor) {
    replaceInTensor(self, spot, contents);
  }
}

void PageMarks::replaceInTensor(const Processor& self, const Spot& spot, const Page& contents) {
  Buffer& tensor = *spot.tensor;
  tensor.unwritten.set(spot.index, false);
  if (contents.isWritten())
    tainted.erase({&tensor, spot.index});
  else
    tainted[{&tensor, spot.index}] = {contents, CallSite(self)};

  for (const Margin margin : {contents.marks.padding, contents.marks.rest}) {
    if (!margin || findings[margin.origin].use == Origin::Use::None || !tensor.contents.tiled)
      continue;
    const auto [rows, columns] = tensor.paddingOf(spot.index);
    if (margin.exceeds({rows, columns}))
      findings.add(margin.origin, Reach::Tensor, CallSite(self), &tensor, spot.index);
  }
}

PageMarks::Holes PageMarks::holesOf(const Page& page, uint32_t bytes) const {
  const auto [set, origin] = std::pair(page.marks.unwritten, page.marks.unwrittenOrigin);
  if (set <= kAllElements)
    return set == kAllElements ? Holes{{0, bytes, origin}} : page.holes;
  Holes holes;
  for (uint32_t element = 0; element < page.tile.elements(); ++element) {
    if ((sets[set][page.tile.rowOf(element)] >> page.tile.columnOf(element) & 1) == 0)
      continue;
    const uint32_t begin = byteOf(page.format, page.tile, element);
    if (holes.empty() || holes.back().end < begin)
      holes.push_back({begin, begin, origin});
    holes.back().end = byteOf(page.format, page.tile, element + 1);
  }
  return holes;
}

Marks PageMarks::marksOf(const Holes& holes, DataFormat format, TileShape tile) {
  if (holes.empty())
    return {};
  const uint32_t first = byteOf(format, tile, 0);
  const uint32_t faceRowBytes = byteOf(format, tile, kFaceSide) - first;
  const auto elementAt = [&](uint32_t byte, uint32_t roundsUp) {
    const uint32_t scaled = (std::max(byte, first) - first) * kFaceSide;
    return std::min((scaled + roundsUp * (faceRowBytes - 1)) / faceRowBytes, tile.elements());
  };
  ElementSets::Rows rows = {};
  for (const Hole& hole : holes) {
    const uint32_t end = elementAt(hole.end, 1);
    for (uint32_t element = elementAt(hole.begin, 0); element < end;) {
      const uint32_t run = std::min(end - element, kFaceSide - element % kFaceSide);
      rows[tile.rowOf(element)] |= ((1U << run) - 1) << tile.columnOf(element);
      element += run;
    }
  }
  return {sets.numberOf(rows), holes.front().origin};
}

PageMarks::Holes PageMarks::readHoles(const Processor& self, MemoryAddress from, uint32_t size) {
  Holes found;
  for (uint32_t done = 0; done < size && !isPlain(from.tensor);) {
    const Spot spot = find({from.tensor, from.bank, from.address + done});
    const uint32_t end = spot.offset + std::min(size - done, spot.room);
    if (const Page& page = contentsOf(self, spot); !page.isWritten())
      for (const Hole& hole : holesOf(page, spot.bytes))
        if (hole.begin < end && hole.end > spot.offset)
          found.push_back({std::max(hole.begin, spot.offset) - spot.offset + done,
                           std::min(hole.end, end) - spot.offset + done, hole.origin});
    done += end - spot.offset;
  }
  return found;
}

void PageMarks::writeHoles(const Processor& self, MemoryAddress to, uint32_t size,
                           const Holes& holes) {
  for (uint32_t done = 0; done < size && !(holes.empty() && isPlain(to.tensor));) {
    const Spot spot = find({to.tensor, to.bank, to.address + done});
    const uint32_t part = std::min(size - done, spot.room);
    const uint32_t end = spot.offset + part;
    const Page& old =
        !spot.region ? contentsOf(self, spot) : (states[spot.index].valid ? kValid : entryOf(spot));
    Page patched;
    if (!old.isWritten() || !holes.empty()) {
      const Holes before = holesOf(old, spot.bytes);
      const auto keep = [&](const Hole& hole, uint32_t from, uint32_t until, uint32_t shift) {
        if (std::max(hole.begin, from) < std::min(hole.end, until))
          patched.holes.push_back(
              {std::max(hole.begin, from) + shift, std::min(hole.end, until) + shift, hole.origin});
      };
      patched.holes.reserve(before.size() + holes.size() + 1);
      for (const Hole& hole : before)
        keep(hole, 0, spot.offset, 0);
      for (const Hole& hole : holes)
        keep(hole, done, done + part, spot.offset - done);
      for (const Hole& hole : before)
        keep(hole, end, spot.bytes, 0);
    }
    replace(self, spot, patched);
    done += part;
  }
}

bool PageMarks::isValid(MemoryAddress at, uint32_t size) {
  const Spot spot = find(at);
  if (!spot.region || !states[spot.index].valid || size > spot.room)
    return false;
  states[spot.index].read = true;
  return true;
}

void PageMarks::copy(const Processor& self, MemoryAddress from, MemoryAddress to, uint32_t size) {
  const bool plain = isPlain(from.tensor);
  if (isPlain(to.tensor) && (plain || isValid(from, size)))
    return;
  while (size != 0) {
    const Spot source = plain ? Spot{} : find(from);
    const Spot target = find(to);
    const uint32_t part = std::min({size, source.room, target.room});
    const bool alike = plain || (source.offset == 0 && source.bytes == target.bytes);
    if (alike && target.offset == 0 && part >= target.bytes) [[likely]]
      replace(self, target, plain ? kValid : contentsOf(self, source));
    else
      writeHoles(self, to, part, readHoles(self, from, part));
    from.address += part;
    to.address += part;
    size -= part;
  }
}

void PageMarks::store(const Processor& self, MemoryAddress to, uint32_t size, OriginId origin) {
  writeHoles(self, to, size, origin != 0 ? Holes{{0, size, origin}} : Holes{});
  if (const Spot spot = find(to); spot.region && states[spot.index].hasEntry)
    for (Hole& hole : entryOf(spot).holes)
      if (const Origin& old = findings[hole.origin]; old.kind == Kind::L1 && origin == 0)
        hole.origin = findings.numberOf(
            {.kind = Kind::StoredInPart, .arose = CallSite(self), .buffer = old.buffer});
}

OriginId PageMarks::load(const Processor& self, MemoryAddress from, uint32_t size) {
  const Holes holes = readHoles(self, from, size);
  return holes.size() == 1 && holes[0].end - holes[0].begin == size ? holes[0].origin : 0;
}

void PageMarks::send(const Processor& self, const event::SendsBytes& sent) {
  for (const Hole& hole : readHoles(self, sent.from, sent.size))
    sent.unwritten.push_back({hole.begin, hole.end});
}

void PageMarks::receive(const Processor& visitor, const event::ReceivedBytes& received) {
  const auto& [to, offset, size, unwritten] = received;
  Holes holes;
  for (const auto [begin, end] : unwritten)
    if (begin < offset + size && end > offset)
      holes.push_back({std::max(begin, offset) - offset, std::min(end - offset, size),
                       findings.numberOf({.kind = Kind::Sent, .arose = CallSite(visitor)})});
  writeHoles(visitor, to, size, holes);
}

void PageMarks::push(const Processor& self, const CircularBuffer& buffer, uint32_t first,
                     uint32_t count) {
  if (buffer.spec->backing || buffer.spec->reusesPages)
    return;
  const auto origin = [&](Kind kind) {
    return findings.numberOf({.kind = kind, .arose = CallSite(self), .buffer = buffer.spec});
  };
  Spot spot = find({nullptr, self.core->worker, buffer.pageAddress(first)});
  for (; count != 0 && spot.region && !spot.region->aliased; --count, ++spot.index) {
    State& state = states[spot.index];
    const bool fresh = state.fresh;
    state.fresh = false;
    if (fresh && state.valid) [[likely]]
      continue;
    Page& page = entryOf(spot);
    if (!fresh) {
      const bool again = page.marks.unwritten != kAllElements && self.kernel->origins.empty();
      page.stale = origin(again ? Kind::PushedAgain : Kind::Pushed);
      ++findings[page.stale].pages;
    }
    for (Hole& hole : page.holes)
      if (findings[hole.origin].kind == Kind::L1 && findings[hole.origin].buffer == buffer.spec)
        hole.origin = origin(Kind::PushedInPart);
  }
}

bool PageMarks::wasRead(uint32_t worker, const CircularBuffer& buffer) const {
  const Spot spot = find({nullptr, worker, buffer.address});
  return spot.region &&
         std::ranges::any_of(std::span(states).subspan(spot.index, spot.region->pages()),
                             [](State state) { return state.read; });
}

Marks PageMarks::read(const Processor& self, TileInL1 tile, bool accumulates) {
  const MemoryAddress at = machine.inL1(self.core->worker, tile.address);
  const uint32_t bytes = tile.shape.bytes(tile.format);
  if (tile.rowStride == 0) {
    const Spot spot = find(at);
    if (spot.offset != 0 || spot.bytes != bytes) [[unlikely]]
      return marksOf(readHoles(self, at, bytes), tile.format, tile.shape);
    if (spot.region && states[spot.index].hasEntry) [[likely]] {
      states[spot.index].read = true;
      if (const Page& entry = *entries[spot.index]; entry.stale == 0 && entry.holes.empty())
        return entry.marks;
    }
    const Page& page = accumulates && spot.region && !states[spot.index].valid
                           ? entryOf(spot)
                           : contentsOf(self, spot);
    return page.holes.empty() ? page.marks : marksOf(page.holes, tile.format, tile.shape);
  }
  const uint32_t size = info(tile.format).elementBytes;
  ElementSets::Rows rows = {};
  OriginId origin = 0;
  for (uint32_t row = 0; row < kTileSide; ++row) {
    const MemoryAddress line = {at.tensor, at.bank, at.address + row * tile.rowStride};
    for (const Hole& hole : readHoles(self, line, kTileSide * size)) {
      rows[row] |= (uint64_t{1} << (hole.end + size - 1) / size) - (1U << hole.begin / size);
      origin = origin != 0 ? origin : hole.origin;
    }
  }
  return origin != 0 ? Marks{sets.numberOf(rows), origin} : Marks{};
}

void PageMarks::write(const Processor& self, TileInL1 tile, const Marks& marks) {
  const MemoryAddress at = machine.inL1(self.core->worker, tile.address);
  const uint32_t bytes = tile.shape.bytes(tile.format);
  if (tile.rowStride == 0) {
    const Spot spot = find(at);
    if (spot.offset != 0 || spot.bytes != bytes) [[unlikely]]
      writeHoles(self, at, bytes, holesOf({marks, tile.format, tile.shape}, bytes));
    else if (marks.any())
      replace(self, spot, {marks, tile.format, tile.shape});
    else
      replace(self, spot, kValid);
    return;
  }
  const uint32_t size = info(tile.format).elementBytes;
  for (uint32_t row = 0; row < kTileSide; ++row) {
    Holes holes;
    for (uint64_t bits = sets[marks.unwritten][row]; bits != 0;) {
      const uint32_t begin = std::countr_zero(bits);
      const uint32_t end = begin + std::countr_one(bits >> begin);
      holes.push_back({begin * size, end * size, marks.unwrittenOrigin});
      bits = bits >> end << end;
    }
    writeHoles(self, {at.tensor, at.bank, at.address + row * tile.rowStride}, kTileSide * size,
               holes);
  }
}

std::vector<OriginId> PageMarks::unwrittenData(const Buffer& tensor, uint32_t index,
                                               const Page& page) {
  const auto [rows, columns] = tensor.paddingOf(index);
  std::vector<OriginId> origins;
  for (const Hole& hole : holesOf(page, tensor.pageBytes())) {
    const bool isData =
        tensor.contents.tiled
            ? sets.within(marksOf({hole}, tensor.contents.format, tensor.contents.tile).unwritten,
                          {rows, columns}) != 0
            : hole.begin < tensor.pageBytes();
    if (isData)
      origins.push_back(hole.origin);
  }
  return origins;
}

void PageMarks::finish() {
  for (const auto& [place, entry] : tainted) {
    const auto [tensor, index] = place;
    const size_t position = std::ranges::find(machine.tensors, tensor) - machine.tensors.begin();
    const std::vector<TensorUse>& uses = machine.program.tensorUses;
    const bool inherits = position < uses.size() && uses[position].inheritsUnwritten;
    for (const OriginId id : unwrittenData(*tensor, index, entry.page)) {
      const Origin& origin = findings[id];
      const bool onlyMoved = origin.kind == Kind::EmptyTensor && origin.use == Origin::Use::None;
      if (!onlyMoved || (!inherits && origin.tensor != tensor)) {
        findings.add(id, Reach::Tensor, entry.writer, tensor, index);
      } else if (entry.page.marks.unwritten == kAllElements) {
        tensor->unwritten.set(index, true);
        tensor->unwritten.allocatedAt = origin.tensor->unwritten.allocatedAt;
      }
    }
  }
}

} // namespace tw::tensix
