// Prepares a loop's body for modulo scheduling. It removes as many dependences between iterations
// as it can, and makes every copy that the loop will need explicit, so that the scheduler sees it.
// It then builds the dependence graph.
#include "tpc/backend/LoopBody.h"

#include "tpc/backend/Builder.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>

namespace tw::tpc::mir {
namespace {

using Carried = LoopBody::Carried;
using Source = LoopBody::Source;

class Analyser {
public:
  Analyser(Machine& machine, Function& function, const Loop& loop, std::vector<Instr> instrs,
           const std::unordered_set<Value>& liveOut)
      : machine(machine), function(function), start(function.blocks[loop.preheader].exit) {
    const Block& header = function.blocks[loop.header];
    body.instrs = std::move(instrs);
    body.counter = header.exit.counter;
    for (const Phi& phi : header.phis)
      body.carried.push_back({phi.result, phi.from(loop.preheader), phi.from(loop.latch),
                              phi.isCursor, liveOut.contains(phi.result)});
    isolateCounter(liveOut.contains(body.counter));
  }

  LoopBody run() && {
    freeInductions();
    removeDeadCode();
    separateCarriedValues();
    insertCopies();
    index();
    markGuards();
    for (const Instr& instr : body.instrs) {
      Issue& issue = body.issues.emplace_back(machine.issue(function, instr));
      // The immediates of these instructions are known only after unrolling, so each is assumed to
      // differ from all others.
      const bool mayGrow = has(machine.arch, Feature::ShortImmediates) &&
                           (instr.a.isImm() || (instr.b.isImm() && !is(instr.op, OpClass::Tensor)));
      if ((issue.immediate || mayGrow) && (instr.stride != 0 || body.readsCounter(instr)))
        issue.immediate = uint64_t{body.issues.size()} << 32;
    }
    addRegisterEdges();
    addOrderEdges();
    return std::move(body);
  }

private:
  /// Computes the trip count, if the step is a power of two.
  std::optional<Operand> tripCount() {
    const bool isUp = start.compare == Compare::Less;
    const uint32_t stride = isUp ? start.step.value : -start.step.value;
    if (!trips && std::has_single_bit(stride)) {
      Builder build(function, body.finals, start.place);
      const Operand low = isUp ? start.start : start.bound, high = isUp ? start.bound : start.start;
      const Operand span = build.scalar(Op::Sub, build.scalar(Op::Max, high, low), low);
      trips = build.scalar(Op::Shr, build.scalar(Op::Add, span, Operand::imm(stride - 1)),
                           Operand::imm(std::countr_zero(stride)), Type::U32);
    }
    return trips;
  }

  /// Computes an induction variable's value after the loop from the trip count. Returns false if
  /// the trip count cannot be computed.
  bool computeFinal(Value result, Operand first, uint32_t step) {
    const std::optional<Operand> count = tripCount();
    if (!count)
      return false;
    Builder build(function, body.finals, start.place);
    build.scalar(Op::Add, build.scalar(Op::Mul, *count, Operand::imm(step)), first);
    body.finals.back().dest.value = result;
    return true;
  }

  /// Makes every read of the counter an ADD of a constant. A trip runs several iterations, and each
  /// of them adds its own constant.
  void isolateCounter(bool isLiveOut) {
    std::vector<Instr> head;
    Builder build(function, head, start.place);
    const Value current =
        build.scalar(Op::Add, function.operand(body.counter), Operand::imm(0)).value;
    const auto replace = [&](Value& value) { value = value == body.counter ? current : value; };
    for (Instr& instr : body.instrs)
      if (!isScalar(instr, Op::Add) || !instr.b.isImm())
        Instr::forEachUse(instr, replace);
    for (Carried& carried : body.carried)
      replace(carried.next);
    if (isLiveOut && !computeFinal(body.counter, start.start, start.step.value)) {
      const Value next = build.scalar(Op::Add, function.operand(body.counter), start.step).value;
      const Value first = Builder(function, body.setup, start.place).inRegister(start.start).value;
      const Value phi = function.newValue(Kind::S);
      body.carried.push_back({.phi = phi, .initial = first, .next = next, .isLiveOut = true});
      body.finals.push_back(function.copy(body.counter, phi, start.place));
    }
    body.instrs.insert(body.instrs.begin(), head.begin(), head.end());
  }

  /// A scalar that goes up by a constant becomes a cursor, which takes the ADD's latency out of the
  /// loop's recurrences.
  void freeInductions() {
    std::vector<Instr> head;
    for (Carried& carried : body.carried) {
      const auto next = std::ranges::find_if(body.instrs, [&](const Instr& instr) {
        return isScalar(instr, Op::Add) && instr.result() == carried.next &&
               instr.a.value == carried.phi && instr.b.isImm();
      });
      const Operand first = function.operand(carried.initial);
      if (next == body.instrs.end() ||
          (carried.isLiveOut && !computeFinal(carried.phi, first, next->b.value)))
        continue;
      Instr advance = *next;
      advance.dest.value = carried.phi;
      advance.a.value = advance.tied[0] = function.newValue(Kind::S);
      advance.stride = advance.b.value;
      head.push_back(advance);
      const Operand before = Builder(function, body.setup, start.place)
                                 .scalar(Op::Add, first, Operand::imm(-advance.stride));
      carried = {advance.a.value, before.value, carried.phi, true};
    }
    body.instrs.insert(body.instrs.begin(), head.begin(), head.end());
  }

  void removeDeadCode() {
    std::unordered_set<Value> live;
    const auto isNeeded = [&](const Instr& instr) {
      for (unsigned member = 0; member < instr.results(); ++member)
        if (live.contains(instr.result(member)))
          return true;
      return !isRemovable(machine, instr);
    };
    for (size_t known = ~size_t{0}; std::exchange(known, live.size()) != live.size();) {
      for (const Carried& carried : body.carried)
        if (carried.isLiveOut || live.contains(carried.phi))
          live.insert({carried.phi, carried.next});
      for (auto instr = body.instrs.rbegin(); instr != body.instrs.rend(); ++instr)
        if (isNeeded(*instr))
          Instr::forEachUse(*instr, [&](Value value) { live.insert(value); });
    }
    std::erase_if(body.instrs, [&](const Instr& instr) { return !isNeeded(instr); });
    std::erase_if(body.carried,
                  [&](const Carried& carried) { return !live.contains(carried.phi); });
  }

  void separateCarriedValues() {
    std::unordered_set<Value> available;
    for (const Instr& instr : body.instrs)
      for (unsigned member = 0; member < instr.results(); ++member)
        available.insert(instr.result(member));
    for (Carried& carried : body.carried)
      if (available.erase(carried.next) == 0)
        carried.next = Builder(function, body.instrs, start.place).copy(carried.next);
  }

  /// Fills in `sources`, and records which tied operands can share their result's register.
  void index() {
    body.sources.clear();
    for (unsigned node = 0; node < body.instrs.size(); ++node)
      for (unsigned member = 0; member < body.instrs[node].results(); ++member)
        body.sources[body.instrs[node].result(member)].node = node;
    for (int i = 0; i < static_cast<int>(body.carried.size()); ++i) {
      Source& next = body.sources.at(body.carried[i].next);
      next.nextOf = i;
      body.sources[body.carried[i].phi] = {.node = next.node, .carried = i};
    }
    for (unsigned node = 0; node < body.instrs.size(); ++node)
      Instr::forEachUse(body.instrs[node], [&](Value value) {
        if (const auto entry = body.sources.find(value); entry != body.sources.end())
          entry->second.readers.push_back(node);
      });
    for (unsigned node = 0; node < body.instrs.size(); ++node)
      for (unsigned member = 0; member < body.instrs[node].results(); ++member)
        if (canTie(node, member))
          body.sources.at(body.instrs[node].tied[member]).tiedTo = body.instrs[node].result(member);

    for (int i = 0; i < static_cast<int>(body.carried.size()); ++i) {
      Carried& carried = body.carried[i];
      Value last = carried.phi;
      while (body.sources.at(last).tiedTo != kNoValue)
        last = body.sources.at(last).tiedTo;
      carried.isInPlace = last == carried.next;
      carried.isCursor &= carried.isInPlace;
      // A speculated iteration must not overwrite the result of the last iteration that exists.
      if (!carried.isInPlace && (carried.isLiveOut || body.sources.at(last).nextOf != kNone))
        body.sources.at(carried.phi).tiedTo = kNoValue;
      for (Value value = carried.phi; carried.isCursor && value != kNoValue;
           value = body.sources.at(value).tiedTo)
        body.sources.at(value).cursor = i;
    }
  }

  /// Whether a value can be that member of a tuple of `count`, given where it is made.
  bool fitsLane(Value value, unsigned member, unsigned count) const {
    const Source& source = *body.source(value);
    const Instr& maker = body.instrs[source.node];
    const Value made = source.carried == kNone ? value : body.carried[source.carried].next;
    return count == 1 || maker.results() == 1 ||
           (maker.results() == count && made == maker.result(member));
  }

  bool canTie(unsigned node, unsigned member) const {
    const Instr& instr = body.instrs[node];
    const Value tied = instr.tied[member];
    const Source* source = body.source(tied);
    return source && source->nextOf == kNone && source->readers.back() == node &&
           function.values[tied].fixed < 0 && std::ranges::count(instr.tied, tied) == 1 &&
           fitsLane(tied, member, instr.results());
  }

  void insertCopies() {
    index();
    std::vector<Instr> out;
    std::unordered_set<Value> paired;
    for (Instr instr : body.instrs) {
      Builder build(function, out, instr.place);
      for (unsigned member = 0; member < instr.results(); ++member) {
        Value& tied = instr.tied[member];
        const Source* source = body.source(tied);
        if (tied != kNoValue && (!source || source->tiedTo != instr.result(member)))
          tied = build.copy(tied);
      }
      for (const Role role : {Role::A, Role::C}) {
        const unsigned count = instr[role].count;
        bool isComputedHere = false;
        for (unsigned member = 0; count > 1 && member < count; ++member)
          isComputedHere |= body.source(Instr::member(instr, role, member)) != nullptr;
        for (unsigned member = 0; isComputedHere && member < count; ++member) {
          Value& value = Instr::member(instr, role, member);
          if (!body.source(value) || !fitsLane(value, member, count) ||
              !paired.insert(value).second)
            value = build.copy(value);
        }
      }
      out.push_back(instr);
    }
    body.instrs = std::move(out);
  }

  void markGuards() {
    for (const Instr& instr : body.instrs)
      body.needsGuard.push_back(!isSpeculable(machine, instr));
    for (const Carried& carried : body.carried) {
      if (!carried.isLiveOut)
        continue;
      for (Value value = carried.phi; value != kNoValue;
           value = carried.isInPlace ? body.source(value)->tiedTo : kNoValue)
        body.needsGuard[body.source(value)->node] = true;
    }
  }

  const Shape& shape(unsigned node) const { return *body.issues[node].shape; }

  void addRegisterEdges() {
    for (unsigned node = 0; node < body.instrs.size(); ++node)
      forEachRead(body.instrs[node],
                  [&](Role role, Value value) { addReadEdges(node, role, value); });

    // A register is overwritten only when its readers have issued.
    for (unsigned node = 0; node < body.instrs.size(); ++node)
      for (const Value tied : body.instrs[node].tied) {
        const Source* source = body.source(tied);
        if (!source)
          continue;
        for (const unsigned reader : source->readers)
          if (reader != node)
            body.edges.push_back({reader, node, 0});
        if (source->carried != kNone)
          for (const unsigned reader : body.source(body.carried[source->carried].next)->readers)
            body.edges.push_back({reader, node, 0, 1, source->cursor});
      }
  }

  /// Adds the edges from the writers of `value` to `reader`. If a write keeps part of the old
  /// value, the reader also depends on the earlier writes.
  void addReadEdges(unsigned reader, Role role, Value value) {
    int distance = 0, cursor = kNone;
    for (unsigned depth = 0;
         depth < generationOf(machine.arch).longestLatency && body.source(value); ++depth) {
      const Source& source = *body.source(value);
      if (source.carried != kNone) {
        if (distance++ != 0)
          return;
        cursor = source.cursor;
        value = body.carried[source.carried].next;
      }
      const Shape& writer = shape(source.node);
      unsigned latency = Machine::latency(writer, shape(reader), role);
      if (role == Role::Dest)
        latency = std::max(latency, machine.writeDistance(writer, shape(reader)));
      body.edges.push_back({source.node, reader, static_cast<int>(latency), distance, cursor});
      const Instr& instr = body.instrs[source.node];
      value = writer.keepsOld ? instr.tied[value - instr.result()] : kNoValue;
    }
  }

  /// Whether `instr` reads the given pinned S register, which all iterations share.
  bool usesFixed(const Instr& instr, Kind file, int8_t fixed) const {
    bool uses = false;
    Instr::forEachUse(instr, [&](Value value) {
      uses |= function.file(value) == file && function.values[value].fixed == fixed;
    });
    return uses;
  }

  void addOrderEdges() {
    std::vector<Footprint> touches;
    std::vector<unsigned> accesses;
    for (unsigned node = 0; node < body.instrs.size(); ++node) {
      const Instr& instr = body.instrs[node];
      touches.push_back(footprint(machine, instr));
      if (touches.back().space != Space::None)
        accesses.push_back(node);
      const int8_t fixed = instr.results() != 0 ? function.values[instr.result()].fixed : -1;
      for (unsigned other = 0; fixed >= 0 && other < body.instrs.size(); ++other)
        if (usesFixed(body.instrs[other], instr.dest.kind, fixed))
          body.edges.push_back({other, node, 0, other < node ? 0 : 1});
    }
    for (const unsigned first : accesses)
      for (const unsigned second : accesses) {
        const auto follows = [&](bool acrossIterations) {
          return mustFollow(body.instrs[first], touches[first], body.instrs[second],
                            touches[second], acrossIterations);
        };
        if (first < second && follows(false))
          body.edges.push_back({first, second, 1});
        else if (first != second && follows(true))
          body.edges.push_back({first, second, 1, 1});
      }
  }

  Machine& machine;
  Function& function;
  const Exit start;
  LoopBody body;
  std::optional<Operand> trips;
};

} // namespace

std::optional<Role> movableStep(const LoopBody& body, const Instr& instr) {
  if (instr.dest.kind == Kind::I && instr.op == Op::Add && instr.a.isImm())
    return Role::A;
  if (is(instr.op, OpClass::Lanewise) && instr.a.kind == Kind::S && instr.b.isImm() &&
      instr.dest.kind != Kind::I && laneBytes(instr.type) == kWordBytes &&
      !body.readsCounter(instr))
    return Role::B;
  return std::nullopt;
}

LoopBody withStepsInRegisters(Machine& machine, Function& function, LoopBody body) {
  const Operand standIn = function.operand(function.newValue(Kind::S));
  std::unordered_set<uint64_t> constants;
  for (size_t node = 0; node < body.instrs.size(); ++node)
    if (const std::optional<Role> role = movableStep(body, body.instrs[node])) {
      Instr instr = body.instrs[node];
      constants.insert(uint64_t{instr.stride} << 32 | instr[*role].value);
      instr[*role] = standIn;
      body.issues[node] = machine.issue(function, instr);
    }
  body.stepsInRegisters = static_cast<int>(constants.size());
  return body;
}

LoopBody analyseLoop(Machine& machine, Function& function, const Loop& loop,
                     std::vector<Instr> instrs, const std::unordered_set<Value>& liveOut) {
  return Analyser(machine, function, loop, std::move(instrs), liveOut).run();
}

} // namespace tw::tpc::mir
