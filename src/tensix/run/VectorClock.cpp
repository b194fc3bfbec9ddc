#include "tensix/run/VectorClock.h"

namespace tw::tensix {
namespace {

using Table = VectorClock::Table;
using Tables = VectorClock::Tables;
using TableList = std::vector<std::shared_ptr<const Table>>;

struct Order {
  bool ahead;  ///< Somewhere the first is later than the second.
  bool behind; ///< Somewhere it is earlier.
};

Order compare(const Table& mine, const Table& theirs) {
  Epoch ahead = mine.size() > theirs.size();
  Epoch behind = mine.size() < theirs.size();
  for (size_t node = 0, count = std::min(mine.size(), theirs.size()); node < count; ++node) {
    for (uint32_t lane = 0; lane < VectorClock::kLanes; ++lane) {
      ahead |= mine[node][lane] > theirs[node][lane];
      behind |= mine[node][lane] < theirs[node][lane];
    }
  }
  return {ahead != 0, behind != 0};
}

const Table* tableOf(const Tables& tables, size_t chip) {
  return tables && chip < tables->size() ? (*tables)[chip].get() : nullptr;
}

Tables replaced(const Tables& tables, size_t chip, std::shared_ptr<const Table> table) {
  auto list = tables ? std::make_shared<TableList>(*tables) : std::make_shared<TableList>();
  list->resize(std::max(list->size(), chip + 1));
  (*list)[chip] = std::move(table);
  return list;
}

} // namespace

void VectorClock::raise(Table& table, const Table& to) {
  table.resize(std::max(table.size(), to.size()));
  for (size_t node = 0; node < to.size(); ++node)
    raise(table[node], to[node]);
}

// The result shares what it can, and prefers `theirs`, so that later joins find equal pointers.
Tables VectorClock::joined(const Tables& mine, const Tables& theirs) {
  if (!mine || !theirs || mine == theirs)
    return mine ? mine : theirs;
  std::shared_ptr<TableList> both;
  bool anyBehind = theirs->size() > mine->size();
  for (size_t chip = 0; chip < mine->size(); ++chip) {
    const Table* ours = tableOf(mine, chip);
    const Table* other = tableOf(theirs, chip);
    if (ours == other)
      continue;
    const Order order = ours && other ? compare(*ours, *other) : Order{!other, !ours};
    anyBehind |= order.behind;
    if (!order.ahead)
      continue;
    if (!both) {
      both = std::make_shared<TableList>(*theirs);
      both->resize(std::max(mine->size(), theirs->size()));
    }
    (*both)[chip] = (*mine)[chip];
    if (order.behind) {
      auto table = std::make_shared<Table>(*ours);
      raise(*table, *other);
      (*both)[chip] = std::move(table);
    }
  }
  if (!both)
    return theirs;
  return anyBehind ? both : mine;
}

Epoch VectorClock::ofOtherChip(NodeId id, uint32_t lane) const {
  const Table* table = tableOf(others->otherChips, chipOf(id));
  return table && nodeOf(id) < table->size() ? (*table)[nodeOf(id)][lane] : 0;
}

void VectorClock::joinOthers(const VectorClock& other) {
  if (!others) {
    others = other.others;
    return;
  }
  const Order order = compare(others->nodes, other.others->nodes);
  Tables otherChips = joined(others->otherChips, other.others->otherChips);
  if (!order.ahead && otherChips == other.others->otherChips) {
    others = other.others;
  } else if (order.behind || otherChips != others->otherChips) {
    const boost::intrusive_ptr<Others> both(new Others);
    both->chip = others->chip;
    both->nodes = others->nodes;
    raise(both->nodes, other.others->nodes);
    both->otherChips = std::move(otherChips);
    others = both;
  }
}

void VectorClock::joinRemote(const VectorClock& other, NodeId from, NodeId to, uint32_t nodes) {
  if (from == to) {
    join(other);
    return;
  }
  // Nobody else can see a part that only this clock holds, so it may change in place.
  const auto next = others && others->use_count() == 1
                        ? boost::const_pointer_cast<Others>(others)
                        : boost::intrusive_ptr<Others>(others ? new Others(*others) : new Others);
  next->chip = chipOf(to);
  next->nodes.resize(nodes);
  next->exported.reset();
  if (other.others) {
    raise(next->nodes, other.others->nodes);
    next->otherChips = joined(next->otherChips, other.others->otherChips);
  }
  if (chipOf(from) == chipOf(to)) {
    raise(next->nodes[nodeOf(from)], other.own);
  } else {
    const Table* known = tableOf(next->otherChips, chipOf(from));
    auto table = known ? std::make_shared<Table>(*known) : std::make_shared<Table>();
    table->resize(std::max<size_t>(table->size(), nodeOf(from) + 1));
    raise((*table)[nodeOf(from)], other.own);
    next->otherChips = replaced(next->otherChips, chipOf(from), std::move(table));
  }
  raise(own, next->nodes[nodeOf(to)]);
  others = next;
}

Tables VectorClock::exportOthers() const {
  if (!others)
    return nullptr;
  if (!others->exported)
    others->exported =
        replaced(others->otherChips, others->chip, std::make_shared<Table>(others->nodes));
  return others->exported;
}

void VectorClock::importOthers(const Tables& tables, uint32_t chip, uint32_t nodes) {
  if (!tables) {
    others.reset();
    return;
  }
  if (others && others->exported == tables)
    return;
  const boost::intrusive_ptr<Others> next(new Others);
  next->chip = chip;
  if (const Table* here = tableOf(tables, chip))
    next->nodes = *here;
  next->nodes.resize(nodes);
  next->otherChips = replaced(tables, chip, nullptr);
  next->exported = tables;
  others = next;
}

} // namespace tw::tensix
