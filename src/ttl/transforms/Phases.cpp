#include "ttl/transforms/Phases.h"

#include "ttl/transforms/Passes.h"

namespace tw::ttl {
namespace {

using namespace mlir;

/// A change to a buffer, or its state.
struct Count {
  int64_t pages = 0;  ///< Pushed, less popped.
  int64_t blocks = 0; ///< Acquired, less released.
  bool known = true;

  static Count unknown() { return {.known = false}; }

  bool operator==(const Count&) const = default;
  Count either(Count other) const { return *this == other ? *this : unknown(); }
  Count plus(Count other, int64_t times = 1) const {
    const auto fits = [](int64_t number) { return llvm::isInt<31>(number); };
    if (!known || !other.known || !fits(times) || !fits(other.pages) || !fits(other.blocks))
      return unknown();
    return {pages + other.pages * times, blocks + other.blocks * times};
  }
};

/// Returns whether that has changed the entry.
template <typename Key>
bool merge(std::map<Key, Count>& counts, const Key& key, Count count) {
  const auto [entry, isNew] = counts.try_emplace(key, count);
  const Count old = std::exchange(entry->second, entry->second.either(count));
  return isNew || old != entry->second;
}

std::optional<int64_t> tripsOf(scf::ForOp loop) {
  const std::optional<APInt> trips = loop.getStaticTripCount();
  if (!trips || !loop.getOps<ExitIfOp>().empty())
    return std::nullopt;
  return trips->getSExtValue();
}

Count changeBy(CallOp call, BufferOp buffer) {
  using Action = BufferEffect::Action;
  const SmallVector<BufferEffect> effects = effectsOn(call, buffer);
  int64_t pages = 0;
  int64_t reserved = 0;
  for (const auto [action, tiles] : effects) {
    pages += action == Action::Push ? tiles : action == Action::Pop ? -tiles : 0;
    reserved = action == Action::Reserve ? std::max(reserved, tiles) : reserved;
    reserved -= action == Action::Push ? std::min(reserved, tiles) : 0;
  }
  return call.getUnknownAccess() || effects.empty() || reserved != 0 ? Count::unknown()
                                                                     : Count{.pages = pages};
}

/// Nothing unless the op itself uses the buffer.
std::optional<Count> changeBy(Operation* op, BufferOp buffer) {
  if (isa<BarrierOp, HandleOp>(op))
    return std::nullopt;
  if (auto call = dyn_cast<CallOp>(op))
    return mayUse(call, buffer) ? std::optional(changeBy(call, buffer)) : std::nullopt;
  const Attribute name = FlatSymbolRefAttr::get(buffer.getSymNameAttr());
  if (isa<ReserveOp, WaitOp>(op))
    return op->getAttr("buffer") == name ? std::optional(Count{.blocks = 1}) : std::nullopt;
  for (const Value operand : op->getOperands()) {
    if (!isa<SlotType>(operand.getType()) || operand.getDefiningOp()->getAttr("buffer") != name)
      continue;
    const int64_t pages = op->hasAttr("external") ? 0 : buffer.getType().getTiles();
    return isa<PushOp, PopOp>(op) ? Count{isa<PushOp>(op) ? pages : -pages, -1} : Count{};
  }
  // A tile program reaches the buffers of its spills and constants by their names.
  for (const NamedAttribute attribute : op->getAttrs())
    if (const auto list = dyn_cast<ArrayAttr>(attribute.getValue());
        attribute.getValue() == name || (list && llvm::is_contained(list, name)))
      return Count::unknown();
  return std::nullopt;
}

/// Follows one kernel's use of some buffers from phase to phase.
class KernelWalk {
public:
  KernelWalk(func::FuncOp kernel, ArrayRef<BufferOp> buffers, const DenseSet<Operation*>& holders)
      : holders(holders) {
    kernel.front().walk([&](Operation* op) {
      for (const BufferOp buffer : buffers) {
        if (const std::optional<Count> change = changeBy(op, buffer)) {
          changes[op] = changes.lookup(op).plus(*change);
          isExternal |= isa<CallOp>(op);
          for (Operation* outer = op; outer != kernel; outer = outer->getParentOp())
            users.insert(outer);
        }
      }
    });
    State state = {.counts = {{0, {}}}};
    follow(kernel.front(), state);
    cross(Phases::kEnd, state);
    usedAfterLast = std::move(state.usedSince);
  }

  std::map<std::pair<Phase, Phase>, Count> edges;
  PhaseSet used;
  PhaseSet usedAfterLast; ///< A use may follow the last time that such a barrier is passed.
  bool isExternal = false;

private:
  struct State {
    std::map<Phase, Count> counts; ///< For each phase that this may be: since it began.
    PhaseSet passed;
    PhaseSet usedSince;

    bool operator==(const State&) const = default;
    void join(const State& other) {
      for (const auto& [phase, count] : other.counts)
        merge(counts, phase, count);
      passed.insert(other.passed.begin(), other.passed.end());
      usedSince.insert(other.usedSince.begin(), other.usedSince.end());
    }
  };

  Count totalOf(Region& region) const {
    Count total;
    for (Operation& op : region.getOps())
      total = users.contains(&op) ? total.plus(totalOf(&op)) : total;
    return total;
  }

  /// Of an op with no barrier in it.
  Count totalOf(Operation* op) const {
    if (isa<scf::IfOp>(op))
      return totalOf(op->getRegion(0)).either(totalOf(op->getRegion(1)));
    Count inside;
    for (Region& region : op->getRegions())
      inside = inside.plus(totalOf(region));
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || inside == Count{})
      return inside.plus(changes.lookup(op));
    const std::optional<int64_t> trips = tripsOf(loop);
    return trips ? Count{}.plus(inside, *trips) : Count::unknown();
  }

  void cross(Phase next, State& state) {
    for (const auto& [phase, count] : state.counts)
      merge(edges, {phase, next}, count);
    state.counts = {{next, {}}};
    state.passed.insert(next);
    state.usedSince.erase(next);
  }

  void followLoop(scf::ForOp loop, State& state) {
    State first = state;
    for (State earlier; earlier != first; first.join(state)) {
      state = earlier = first;
      follow(*loop.getBody(), state);
    }
    if (tripsOf(loop).value_or(0) == 0)
      state = std::move(first);
  }

  void follow(Block& block, State& state) {
    for (Operation& op : block) {
      if (!holders.contains(&op)) {
        if (!users.contains(&op))
          continue;
        const Count change = totalOf(&op);
        for (auto& [phase, count] : state.counts) {
          count = count.plus(change);
          used.insert(phase);
        }
        state.usedSince = state.passed;
      } else if (auto barrier = dyn_cast<BarrierOp>(op)) {
        cross(barrier.getId(), state);
      } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
        followLoop(loop, state);
      } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
        State other = state;
        follow(*branch.thenBlock(), state);
        if (branch.elseBlock())
          follow(*branch.elseBlock(), other);
        state.join(other);
      }
    }
  }

  const DenseSet<Operation*>& holders;
  DenseMap<Operation*, Count> changes;
  DenseSet<Operation*> users; ///< Those with a change, and the ops that they are in.
};

using EdgeCounts = std::map<std::pair<Phase, Phase>, Count>;

/// A buffer's state when the kernels arrive at each barrier, and at their end.
std::map<Phase, Count> statesOf(const EdgeCounts& edges, const PhaseSet& emptied) {
  std::map<Phase, Count> arriving = {{0, {}}};
  for (bool changed = true; std::exchange(changed, false);) {
    for (const auto& [edge, change] : edges) {
      if (const auto from = arriving.find(edge.first); from != arriving.end())
        changed |= merge(arriving, edge.second,
                         (emptied.contains(edge.first) ? Count{} : from->second).plus(change));
    }
  }
  return arriving;
}

/// Whether some phase pops pages that would not be there.
bool starves(const EdgeCounts& edges, const PhaseSet& emptied) {
  const std::map<Phase, Count> arriving = statesOf(edges, emptied);
  return llvm::any_of(edges, [&](const auto& entry) {
    const Phase from = entry.first.first;
    return (emptied.contains(from) ? Count{} : arriving.at(from)).plus(entry.second).pages < 0;
  });
}

} // namespace

Phases::Phases(ModuleOp module) : module(module) {
  for (BarrierOp barrier : collect<BarrierOp>(module)) {
    declared.try_emplace(barrier.getId(), barrier);
    for (Operation* outer = barrier; outer; outer = outer->getParentOp())
      holders.insert(outer);
  }
  std::map<Edge, size_t> takers;
  const SmallVector<func::FuncOp> kernels = collect<func::FuncOp>(module);
  for (const func::FuncOp kernel : kernels) {
    const KernelWalk walk(kernel, {}, holders);
    for (const Edge& edge : llvm::make_first_range(walk.edges))
      if (++takers[edge] == kernels.size())
        edges.insert(edge);
  }
  reached = after({0});
  reached.insert(0);
  std::erase_if(edges, [&](const Edge& edge) { return !reached.contains(edge.first); });
}

PhaseSet Phases::after(const PhaseSet& phases) const {
  PhaseSet found;
  for (bool grew = true; std::exchange(grew, false);)
    for (const auto& [from, to] : edges)
      grew |= (phases.contains(from) || found.contains(from)) && found.insert(to).second;
  return found;
}

Tenure Phases::tenureOf(BufferOp buffer) const {
  const SmallVector<BufferOp> names =
      llvm::filter_to_vector(ModuleOp(module).getOps<BufferOp>(), [&](BufferOp other) {
        return other == buffer || other.getShares() == buffer.getSymName();
      });
  Tenure tenure = {.buffer = buffer};
  EdgeCounts changes;
  PhaseSet usedAfterLast;
  bool isExternal = false;
  forEachKernel(module, [&](func::FuncOp kernel) {
    KernelWalk walk(kernel, names, holders);
    for (const Edge& edge : edges)
      changes[edge] = changes[edge].plus(walk.edges.at(edge));
    tenure.resident.merge(walk.used);
    usedAfterLast.merge(walk.usedAfterLast);
    isExternal |= walk.isExternal;
  });

  PhaseSet reset;
  PhaseSet dropped;
  for (auto [phase, barrier] : declared) {
    if (empties(barrier, buffer))
      reset.insert(phase);
    if (reset.contains(phase) ||
        (barrier.getDiscards() && !buffer.getHidden() && !usedAfterLast.contains(phase)))
      dropped.insert(phase);
  }
  const PhaseSet& emptied = starves(changes, dropped) ? reset : dropped;
  const std::map<Phase, Count> arriving = statesOf(changes, emptied);

  // A reset keeps a buffer's bytes, and only the user's C++ can tell.
  const PhaseSet touched = after(tenure.resident);
  const auto carriesInto = [&](Phase phase) {
    BarrierOp barrier = declared.at(phase);
    return touched.contains(phase) && ((isExternal && !barrier.getReconfigures()) ||
                                       (!emptied.contains(phase) && arriving.at(phase) != Count{}));
  };
  for (bool grew = true; std::exchange(grew, false);)
    for (const auto& [from, to] : edges)
      grew |=
          tenure.resident.contains(to) && carriesInto(to) && tenure.resident.insert(from).second;

  // What a later barrier would drop goes as soon as nothing needs it.
  const auto losesPages = [&](Phase phase) {
    return emptied.contains(phase) ||
           (!tenure.resident.contains(phase) &&
            llvm::any_of(after({phase}), [&](Phase later) { return emptied.contains(later); }));
  };
  for (const auto& [from, to] : edges) {
    if (to == kEnd)
      continue;
    if (tenure.resident.contains(to) && !tenure.resident.contains(from))
      tenure.installed.insert(to);
    if (tenure.resident.contains(from) && losesPages(to))
      tenure.emptied.insert(to);
    if (arriving.at(to).known)
      tenure.pages[to] = arriving.at(to).pages;
  }
  return tenure;
}

} // namespace tw::ttl
