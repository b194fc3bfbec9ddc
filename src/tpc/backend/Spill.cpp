// A spilled value is stored after each write and reloaded before it is read. Scalars, scalar
// predicates and index registers go to scalar local memory, vectors and their predicates to vector
// local memory. Slots whose lives do not meet share an address.
#include "tpc/backend/Spill.h"

#include "tpc/backend/Builder.h"
#include "tpc/backend/Liveness.h"
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <map>
#include <set>

namespace tw::tpc::mir {

class Spiller::Rewriter {
public:
  Rewriter(Spiller& spiller, const Cfg& cfg, std::span<const Value> tuples)
      : spiller(spiller), function(spiller.function), cfg(cfg),
        spilled(tuples.begin(), tuples.end()) {}

  void run() {
    survey();
    for (const BlockId id : cfg.order)
      rewrite(id);
    for (auto& [block, reloads] : beforeLoops) {
      std::vector<Instr>& instrs = function.blocks[block].instrs;
      instrs.insert(instrs.end(), reloads.begin(), reloads.end());
    }
  }

private:
  /// A short live range that replaces part of a spilled tuple's.
  struct Piece {
    Value first = kNoValue;
    unsigned validLanes = 0;
    size_t lastUse = 0;
    std::array<std::optional<size_t>, 4> lastStore;
  };

  Value tupleOf(Value value) const { return value - function.values[value].lane; }
  bool isSpilled(Value value) const { return spilled.contains(tupleOf(value)); }

  void survey() {
    std::map<Value, std::vector<const Instr*>> writers;
    for (const BlockId id : cfg.order)
      for (const Instr& instr : function.blocks[id].instrs)
        if (instr.results() != 0 && isSpilled(instr.result())) {
          writers[tupleOf(instr.result())].push_back(&instr);
          writtenIn.emplace(tupleOf(instr.result()), cfg.loopOf[id]);
        }
    for (const Value tuple : spilled) {
      const auto [entry, isNew] = spiller.homes.try_emplace(tuple);
      if (!isNew)
        continue;
      const ValueInfo info = function.values[tuple];
      if (info.width == 1 && writers[tuple].size() == 1 && isConstant(*writers[tuple][0])) {
        entry->second.constant = *writers[tuple][0];
        entry->second.constant->cycle = -1;
        continue;
      }
      entry->second.slot = newSpillSlots(function, info.file);
      for (unsigned lane = 1; lane < info.width; ++lane)
        newSpillSlots(function, info.file);
    }
  }

  Value newPiece(Value tuple, Span span) {
    const ValueInfo info = function.values[tuple];
    const Value first = function.newValue(info.file, info.width);
    for (unsigned lane = 0; lane < info.width; ++lane)
      function.values[first + lane] = function.values[tuple + lane];
    Home home = spiller.homes.at(tuple);
    home.span = span;
    spiller.homes[first] = home;
    spiller.madeShortest |= span == Span::Instruction;
    return first;
  }

  /// The words of an index register pass through scalars, which must not be spilled themselves.
  template <class Emit>
  void withShortestTemporaries(Emit&& emit) {
    const auto first = static_cast<Value>(function.values.size());
    emit();
    for (Value value = first; value < function.values.size(); ++value)
      spiller.homes[value].span = Span::Instruction;
  }

  Value load(Piece& piece, Value value, std::vector<Instr>& out, Place place) {
    const unsigned lane = function.values[value].lane;
    const Home home = spiller.homes.at(tupleOf(value));
    if ((piece.validLanes >> lane & 1) == 0) {
      if (home.constant)
        out.emplace_back(*home.constant).dest.value = piece.first;
      else
        withShortestTemporaries(
            [&] { Builder(function, out, place).reload(piece.first + lane, home.slot + lane); });
    }
    piece.validLanes |= 1U << lane;
    return piece.first + lane;
  }

  Value loadBeforeLoop(int loop, Value value, Span span) {
    const BlockId preheader = cfg.loops[loop].preheader;
    Piece& piece = loopPieces[{loop, tupleOf(value), span}];
    if (piece.first == kNoValue)
      piece.first = newPiece(tupleOf(value), span);
    return load(piece, value, beforeLoops[preheader], function.blocks[preheader].exit.place);
  }

  Piece& pieceFor(Value tuple, size_t index) {
    constexpr size_t kLongestGap = 8;
    const bool isShortest = spiller.span(tuple) == Span::Stretch || function.file(tuple) == Kind::I;
    Piece& piece = pieces[tuple];
    if (piece.first == kNoValue || index > piece.lastUse + (isShortest ? 0 : kLongestGap))
      piece = {newPiece(tuple, isShortest ? Span::Instruction : Span::Stretch)};
    piece.lastUse = index;
    return piece;
  }

  /// Whether `instr` is a reload or store from an earlier round whose own value is now spilled,
  /// which makes it redundant.
  bool isOwnTransfer(const Instr& instr) const {
    const Operand& moved = instr.c.present() ? instr.c : instr.dest;
    if (fileSize(moved.kind) == 0 || !isSpilled(moved.value))
      return false;
    const Home& home = spiller.homes.at(tupleOf(moved.value));
    if (home.constant)
      return isConstant(instr);
    return spillSlotOf(instr) == home.slot + function.values[moved.value].lane;
  }

  void rewrite(BlockId id) {
    Block& block = function.blocks[id];
    const int loop = cfg.loopOf[id];
    std::vector<Instr> out;
    pieces.clear();
    size_t index = 0;
    const auto read = [&](Value& value, Place place) {
      if (!isSpilled(value))
        return;
      const Value tuple = tupleOf(value);
      if (loop != kNoLoop && cfg.loops[loop].isInnermost && spiller.span(tuple) == Span::Whole &&
          !writtenIn.contains({tuple, loop}) && function.file(value) != Kind::I)
        value = loadBeforeLoop(loop, value, Span::Loop);
      else
        value = load(pieceFor(tuple, index), value, out, place);
    };

    for (Instr instr : block.instrs) {
      ++index;
      if (isOwnTransfer(instr))
        continue;
      Instr::forEachUse(instr, [&](Value& value) { read(value, instr.place); });
      if (instr.results() == 0 || !isSpilled(instr.result())) {
        out.push_back(instr);
        continue;
      }
      const Value tuple = tupleOf(instr.result());
      const unsigned firstLane = instr.result() - tuple;
      Piece& piece = pieceFor(tuple, index);
      instr.dest.value = piece.first + firstLane;
      out.push_back(instr);
      for (unsigned lane = firstLane; lane < firstLane + instr.results(); ++lane) {
        if (piece.lastStore[lane])
          out[*piece.lastStore[lane]].op = Op::Nop;
        piece.lastStore[lane] = out.size();
        piece.validLanes |= 1U << lane;
        const uint32_t slot = spiller.homes.at(tuple).slot + lane;
        withShortestTemporaries(
            [&] { Builder(function, out, instr.place).spill(slot, piece.first + lane); });
      }
    }

    ++index;
    Exit& exit = block.exit;
    // The loop unit may read a bound or a step in any iteration.
    if (exit.kind == Exit::Kind::LoopStart || exit.kind == Exit::Kind::LoopTest)
      for (Operand* operand : {&exit.bound, &exit.step})
        if (operand->isRegister() && isSpilled(operand->value))
          operand->value =
              loadBeforeLoop(cfg.loopOf[exit.target], operand->value, Span::Instruction);
    Exit::forEachUse(exit, [&](Value& value) { read(value, exit.place); });
    std::erase_if(out, [](const Instr& instr) { return instr.isNop(); });
    block.instrs = std::move(out);
  }

  Spiller& spiller;
  Function& function;
  const Cfg& cfg;
  const std::set<Value> spilled;
  std::set<std::pair<Value, int>> writtenIn;
  std::map<Value, Piece> pieces;
  std::map<std::tuple<int, Value, Span>, Piece> loopPieces;
  std::map<BlockId, std::vector<Instr>> beforeLoops;
};

void Spiller::spill(const Cfg& cfg, std::span<const Value> tuples) {
  Rewriter(*this, cfg, tuples).run();
}

PerFile<uint32_t> placeSpillSlots(Function& function) {
  const Cfg cfg(function);
  const Liveness live = Liveness::ofSpillSlots(function, cfg);
  std::vector<std::pair<Position, uint32_t>> byStart;
  for (uint32_t slot = 0; slot < live.segments.size(); ++slot)
    if (!live.segments[slot].empty())
      byStart.emplace_back(live.segments[slot].front().start, slot);
  std::ranges::sort(byStart);

  // A slot occupies its address from its first position to its last. Among the free addresses, the
  // one that has been free for longest leaves the scheduler the most freedom.
  PerFile<std::multimap<Position, uint32_t>> freeFrom;
  PerFile<uint32_t> places;
  std::vector<uint32_t> placeOf(live.segments.size());
  for (const auto& [start, slot] : byStart) {
    const Kind file = function.spillSlots[slot];
    const auto first = freeFrom[file].begin();
    const bool isFree = first != freeFrom[file].end() && first->first <= start;
    placeOf[slot] = isFree ? freeFrom[file].extract(first).mapped() : places[file]++;
    freeFrom[file].emplace(live.segments[slot].back().end, placeOf[slot]);
  }

  PerFile<uint32_t> size, base, bytes;
  size[Kind::S] = kWordBytes;
  size[Kind::V] = kVectorBytes;
  for (const Kind file : {Kind::S, Kind::V}) {
    const uint32_t used = file == Kind::S ? function.scalarLocalBytes : function.vectorLocalBytes;
    base[file] = (used + size[file] - 1) / size[file] * size[file];
    bytes[file] = places[file] == 0 ? 0 : base[file] - used + places[file] * size[file];
  }
  for (const BlockId id : cfg.order)
    for (Instr& instr : function.blocks[id].instrs)
      if (const std::optional<uint32_t> slot = spillSlotOf(instr)) {
        const Kind file = function.spillSlots[*slot];
        instr.a = Operand::imm(base[file] + placeOf[*slot] * size[file]);
        instr.access.object = spillObject(placeOf[*slot]);
      }
  return bytes;
}

} // namespace tw::tpc::mir
