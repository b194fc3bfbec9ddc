// Expands a modulo schedule into code that is correct for any number of iterations.
//
// With three stages A, B and C of which only C has effects, unrolled twice:
//
//   prologue   A0  A1 B0                  speculated: these iterations may not exist
//   kernel     A2 B1 C0  A3 B2 C1         a hardware loop, while iteration 1 exists
//   tail       C0                         under the predicate "iteration 0 exists"
//
// Iterations are numbered from the oldest one in flight. The kernel (the steady state of the loop)
// takes a trip only if every side effect in the trip belongs to an iteration that exists, and it
// may take none. In the prologue and the tail (the epilogue), each side effect is predicated on its
// iteration existing. Only pure instructions and vector loads are speculated; a vector load out of
// range returns the padding value. The prologue and the tail are ordinary code, and are scheduled
// with the code around them. Only a long tail has branches, which leave it when no iteration
// remains.
#include "tpc/backend/Builder.h"
#include "tpc/backend/ModuloSchedule.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <map>

namespace tw::tpc::mir {
namespace {

class Expander {
public:
  Expander(Machine& machine, Function& function, const Loop& loop, const LoopBody& body,
           const ModuloSchedule& schedule)
      : machine(machine), function(function), loop(loop), body(body), schedule(schedule),
        start(function.blocks[loop.preheader].exit), isUp(start.compare == Compare::Less),
        lookahead(schedule.lookahead()) {}

  void run() {
    const Value counter = function.newValue(Kind::S);
    function.values[counter].fixed = std::exchange(function.values[body.counter].fixed, -1);
    prologue.counter = start.start;
    kernel.counter = tail.counter = function.operand(counter);
    Exit loopStart = start;
    loopStart.step = Operand::imm(start.step.value * schedule.unroll);
    loopStart.isEntered &= lookahead == 0;
    if (start.start.isImm() && start.bound.isImm()) {
      const uint32_t trips = constantTrips();
      tail.counter = Operand::imm(start.start.value + trips * loopStart.step.value);
      loopStart.isEntered = trips != 0;
    }

    prologue.instrs = body.setup;
    loopStart.bound =
        Builder(function, prologue.instrs, start.place)
            .saturating(Op::Sub, start.bound, Operand::imm(start.step.value * lookahead));
    emit(prologue, [&](unsigned node) { return std::pair(0, firstInKernel(node)); });
    emit(kernel, [&](unsigned node) {
      return std::pair(firstInKernel(node), firstInKernel(node) + schedule.unroll);
    });
    emit(tail, [&](unsigned node) { return std::pair(firstInKernel(node), lookahead); });
    addTailExit(lookahead, kNoValue);
    install(loopStart, counter);
  }

private:
  using Instance = std::pair<Value, int>;

  struct Region {
    std::vector<Instr> instrs;
    Operand counter; ///< The counter's value for iteration 0.
    std::map<Instance, Value> values, coordinateBases;
    std::map<int, Value> exists;
    Operand remaining; ///< The distance from the counter to the bound.
  };

  /// An exit from the tail. It is taken if `goesOn` is false, and `results` are then the loop's.
  struct TailExit {
    size_t position;
    Value goesOn;
    std::vector<Value> results;
  };

  void addTailExit(int finished, Value goesOn) {
    TailExit& exit = tailExits.emplace_back(tail.instrs.size(), goesOn);
    for (const LoopBody::Carried& carried : body.carried)
      exit.results.push_back(carried.isLiveOut ? instance(tail, carried.next, finished - 1)
                                               : kNoValue);
  }

  /// Returns the iterations before which the tail tests for an early exit. Iterations that began
  /// during the kernel's last side effects nearly always exist, so they are not tested.
  std::deque<int> earlyEnds() const {
    constexpr int kWorthABranch = 14;
    std::deque<int> ends;
    for (int iteration = lookahead - schedule.unroll + 1, last = -kWorthABranch;
         (lookahead - iteration) * schedule.interval >= kWorthABranch; ++iteration)
      if ((iteration - last) * schedule.interval >= kWorthABranch)
        ends.push_back(last = iteration);
    return ends;
  }

  uint32_t constantTrips() const {
    const auto asInt = [](const Operand& operand) -> int64_t {
      return static_cast<int32_t>(operand.value);
    };
    const int64_t stride = std::abs(asInt(start.step)), perTrip = stride * schedule.unroll;
    const int64_t span =
        (asInt(start.bound) - asInt(start.start)) * (isUp ? 1 : -1) - lookahead * stride;
    return span <= 0 ? 0 : (span + perTrip - 1) / perTrip;
  }

  int firstInKernel(unsigned node) const { return schedule.stages - 1 - schedule.stage(node); }

  /// `range(node)` gives the iterations for which the region runs that instruction.
  template <class Range>
  void emit(Region& region, Range&& range) {
    std::vector<std::array<int, 3>> order;
    for (unsigned node = 0; node < body.instrs.size(); ++node)
      for (auto [iteration, end] = range(node); iteration < end; ++iteration)
        order.push_back({iteration * schedule.interval + schedule.time[node], iteration,
                         static_cast<int>(node)});
    std::ranges::sort(order);
    std::deque<int> ends = &region == &tail ? earlyEnds() : std::deque<int>{};
    for (const int end : ends)
      iterationExists(tail, end);
    for (const auto [time, iteration, node] : order) {
      if (!ends.empty() && time >= (ends.front() - 1 + schedule.stages) * schedule.interval) {
        addTailExit(ends.front(), iterationExists(tail, ends.front()));
        ends.pop_front();
      }
      const Instr instr = instantiate(region, node, iteration);
      if (&region == &kernel) {
        Instr& placed = region.instrs.emplace_back(instr);
        placed.cycle = time - (schedule.stages - 1) * schedule.interval;
        placed.slot = schedule.slot[node];
      } else if (body.needsGuard[node]) {
        emitGuarded(region, node, iteration, instr);
      } else {
        region.instrs.push_back(instr);
      }
    }
  }

  Instr instantiate(Region& region, unsigned node, int iteration) {
    const Instr& original = body.instrs[node];
    Instr instr = original;
    Instr::forEachUse(instr, [&](Value& value) { value = instance(region, value, iteration); });
    if (body.readsCounter(original)) {
      instr.a = Builder(function, region.instrs, instr.place).inRegister(region.counter);
      instr.b.value += iteration * start.step.value;
    }
    const int cursor = instr.stride != 0 ? body.source(instr.result())->cursor : kNone;
    if (cursor != kNone) {
      (instr.a.isImm() ? instr.a : instr.b).value +=
          (schedule.registerCounts[cursor] - 1) * instr.stride;
      if (instr.dest.kind == Kind::S && &region != &kernel)
        instr.tied = {};
    }
    instr.stride = 0;
    if (instr.facts.order != 0) {
      instr.facts.pipeline = function.blocks[loop.header].report + 1;
      instr.facts.iteration = iteration;
    }
    if (const std::optional<Role> role = movableStep(body, original);
        role && &region == &kernel && body.stepsInRegisters != 0)
      instr[*role] = Builder(function, prologue.instrs, instr.place).inRegister(instr[*role]);
    if (instr.access.at)
      for (Coordinate& coordinate : *instr.access.at)
        shift(region, coordinate, iteration);
    renameResults(function, instr);
    for (unsigned member = 0; member < instr.results(); ++member)
      region.values[{original.result(member), iteration}] = instr.result(member);
    return instr;
  }

  /// A coordinate's base that changes in the loop has a different value in each region, so each
  /// region gets a new name for it.
  void shift(Region& region, Coordinate& coordinate, int iteration) {
    if (coordinate.step == 0)
      return;
    Value& base = region.coordinateBases[{coordinate.base, coordinate.step ? 0 : iteration}];
    if (base == kNoValue)
      base = function.newValue(Kind::S);
    coordinate = {base, coordinate.offset + iteration * coordinate.step.value_or(0)};
  }

  void emitGuarded(Region& region, unsigned node, int iteration, Instr instr) {
    Builder build(function, region.instrs, instr.place);
    const Value exists = iterationExists(region, iteration);
    // A result that is read after the loop must keep its value from the last iteration that exists.
    std::vector<std::pair<Value, Value>> kept;
    for (unsigned member = 0; member < instr.results(); ++member) {
      const Value result = body.instrs[node].result(member);
      const int carried = body.source(result)->nextOf;
      if (carried != kNone && body.carried[carried].isLiveOut && !body.carried[carried].isInPlace)
        kept.emplace_back(result, instance(region, result, iteration - 1));
    }
    if (kept.size() == 1 && instr.results() == 1 && instr.tied[0] == kNoValue &&
        machine.shape(instr).read(Role::Dest).dims == 0) {
      instr.tied[0] = kept[0].second;
      kept.clear();
    }
    build.guarded(instr, exists, false);
    for (const auto& [result, previous] : kept) {
      Value& value = region.values[{result, iteration}];
      value = build.select(exists, false, value, previous);
    }
  }

  Value iterationExists(Region& region, int iteration) {
    Value& exists = region.exists[iteration];
    if (exists != kNoValue)
      return exists;
    Builder build(function, region.instrs, start.place);
    const Op before = isUp ? Op::CmpLess : Op::CmpGrt, after = isUp ? Op::CmpGrt : Op::CmpLess;
    const int64_t ahead = int64_t{static_cast<int32_t>(start.step.value)} * iteration;
    const int64_t at = static_cast<int32_t>(region.counter.value) + ahead;
    if (region.counter.isImm() && at == static_cast<int32_t>(at))
      return exists = build.scalar(after, start.bound, Operand::imm(at)).value;
    if (iteration == 0)
      return exists = build.scalar(before, region.counter, start.bound).value;
    if (!region.remaining.present())
      region.remaining = build.saturating(Op::Sub, start.bound, region.counter);
    return exists = build.scalar(after, region.remaining, Operand::imm(ahead)).value;
  }

  /// Returns the value that holds `value` of the body in the given iteration.
  Value instance(Region& region, Value value, int iteration) {
    const LoopBody::Source* source = body.source(value);
    if (!source)
      return value;
    if (source->carried != kNone)
      return instance(region, body.carried[source->carried].next,
                      iteration - schedule.registerCounts[source->carried]);
    if (&region == &prologue)
      return iteration < 0 ? beforeLoop(source->nextOf, iteration)
                           : region.values.at({value, iteration});
    if (iteration >= firstInKernel(source->node))
      return region.values.at({value, iteration});
    Value& phi = phis[{value, iteration}];
    if (phi == kNoValue) {
      phi = function.newValue(function.file(value));
      function.values[phi].fixed = function.values[value].fixed;
      unfinishedPhis.emplace_back(value, iteration);
    }
    return phi;
  }

  /// Returns a carried value for an iteration before the first. A cursor that rotates through
  /// several registers initialises them as if those iterations had run.
  Value beforeLoop(int carried, int iteration) {
    const auto [entry, isNew] = prologue.values.try_emplace({body.carried[carried].next, iteration},
                                                            body.carried[carried].initial);
    Value& value = entry->second;
    Builder build(function, prologue.instrs, start.place);
    for (const Instr& instr : body.instrs) {
      if (!isNew || iteration == -1 || instr.stride == 0 ||
          body.source(instr.result())->cursor != carried)
        continue;
      const uint32_t back = (iteration + 1) * instr.stride;
      value = instr.dest.kind == Kind::I
                  ? build.addToDims(value, instr.get(Switch::Dims), back)
                  : build.scalar(Op::Add, function.operand(value), Operand::imm(back)).value;
    }
    return value;
  }

  void install(const Exit& loopStart, Value counter) {
    Block& header = function.blocks[loop.header];
    header.phis.clear();
    while (!unfinishedPhis.empty()) {
      const auto [value, iteration] = unfinishedPhis.back();
      unfinishedPhis.pop_back();
      header.phis.push_back({phis.at({value, iteration}),
                             {{loop.preheader, instance(prologue, value, iteration)},
                              {loop.latch, instance(kernel, value, iteration + schedule.unroll)}}});
    }
    header.exit.counter = counter;
    header.exit.bound = loopStart.bound;
    header.exit.step = loopStart.step;

    Block& before = function.blocks[loop.preheader];
    before.instrs.insert(before.instrs.end(), prologue.instrs.begin(), prologue.instrs.end());
    before.exit = loopStart;
    function.blocks[loop.latch].instrs = std::move(kernel.instrs);
    function.blocks[loop.latch].length = schedule.unroll * schedule.interval;
    installTail(header.exit.other);
  }

  /// Each exit from the tail ends a block, and all exits lead to one new block. `normalize` later
  /// merges the blocks that need not be separate.
  void installTail(BlockId first) {
    const BlockId join = function.newBlock();
    Block rest = std::exchange(function.blocks[first], {});
    rest.instrs.insert(rest.instrs.begin(), body.finals.begin(), body.finals.end());
    for (const BlockId next : successors(rest))
      renamePredecessor(function.blocks[next], first, join);
    std::vector<Phi> results(body.carried.size());
    BlockId current = first;
    auto from = tail.instrs.begin();
    for (const TailExit& exit : tailExits) {
      const BlockId next = exit.goesOn != kNoValue ? function.newBlock() : kNoBlock;
      const auto to = tail.instrs.begin() + static_cast<ptrdiff_t>(exit.position);
      function.blocks[current].instrs.assign(std::exchange(from, to), to);
      function.blocks[current].exit = next != kNoBlock
                                          ? Exit::branch(exit.goesOn, next, join, start.place)
                                          : Exit::jump(join, start.place);
      for (size_t i = 0; i < results.size(); ++i)
        results[i].inputs.push_back({current, exit.results[i]});
      current = next;
    }
    for (size_t i = 0; i < results.size(); ++i)
      if (body.carried[i].isLiveOut)
        rest.phis.push_back({body.carried[i].phi, results[i].inputs});
    function.blocks[join] = std::move(rest);
  }

  Machine& machine;
  Function& function;
  const Loop& loop;
  const LoopBody& body;
  const ModuloSchedule& schedule;
  const Exit start;
  const bool isUp;
  const int lookahead;
  Region prologue, kernel, tail;
  /// The phis of the values that are in flight at the top of the kernel.
  std::map<Instance, Value> phis;
  std::vector<Instance> unfinishedPhis;
  std::vector<TailExit> tailExits;
};

} // namespace

void expandLoop(Machine& machine, Function& function, const Loop& loop, const LoopBody& body,
                const ModuloSchedule& schedule) {
  Expander(machine, function, loop, body, schedule).run();
}

} // namespace tw::tpc::mir
