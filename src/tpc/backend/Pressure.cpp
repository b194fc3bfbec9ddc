#include "tpc/backend/Pressure.h"

#include <algorithm>

namespace tw::tpc::mir {

Pressure::Pressure(const Machine& machine, const Function& function, const Block& block,
                   std::span<const Value> liveIn, std::span<const Value> liveOut)
    : reads(block.instrs.size()), writes(block.instrs.size()) {
  std::unordered_map<Value, uint32_t> current;
  const auto begin = [&](Value value) {
    current[value] = static_cast<uint32_t>(lives.size());
    lives.push_back({function.file(value)});
    return current[value];
  };
  const auto counts = [&](Value value) {
    const ValueInfo& info = function.values[value];
    return info.fixed < 0 ||
           (info.file == Kind::S && std::cmp_less(info.fixed, machine.endRegister(Kind::S)) &&
            !machine.isCounter(Kind::S, info.fixed));
  };
  for (const Value value : liveIn)
    if (counts(value)) {
      begin(value);
      ++live[function.file(value)];
    }
  const size_t entering = lives.size();
  for (size_t node = 0; node < block.instrs.size(); ++node) {
    const Instr& instr = block.instrs[node];
    Instr::forEachUse(instr, [&](Value value) {
      if (counts(value) && std::ranges::count(reads[node], current.at(value)) == 0)
        ++lives[reads[node].emplace_back(current.at(value))].readers;
    });
    for (unsigned member = 0; member < instr.results(); ++member)
      writes[node].push_back(begin(instr.result(member)));
  }

  // In a long block, it is cheaper to spill the vectors that are live through it but unused than to
  // constrain the schedule, so most of them are not counted.
  constexpr size_t kLongBlock = 64;
  constexpr int kKeptWhilePassing = 6;
  const auto passing =
      std::ranges::count_if(std::span(lives).first(entering), [](const Life& life) {
        return life.file == Kind::V && life.readers == 0;
      });
  if (block.instrs.size() >= kLongBlock)
    live[Kind::V] -= std::max(0, static_cast<int>(passing) - kKeptWhilePassing);

  const auto keep = [&](Value value) {
    if (counts(value))
      ++lives[current.at(value)].readers;
  };
  std::ranges::for_each(liveOut, keep);
  Exit::forEachUse(block.exit, keep);
  for (const Kind file : kFiles)
    limit[file] = machine.capacity(file) - 2;
}

bool Pressure::admits(uint32_t node) const {
  if (writes[node].empty())
    return true;
  const Kind file = lives[writes[node][0]].file;
  int growth = static_cast<int>(writes[node].size());
  for (const uint32_t life : reads[node])
    growth -= lives[life].file == file && lives[life].readers == 1 ? 1 : 0;
  return growth <= 0 || live[file] + growth <= limit[file];
}

void Pressure::issue(uint32_t node) {
  for (const uint32_t life : reads[node])
    live[lives[life].file] -= --lives[life].readers == 0 ? 1 : 0;
  for (const uint32_t life : writes[node]) {
    const Kind file = lives[life].file;
    live[file] += lives[life].readers != 0 ? 1 : 0;
    peak[file] = std::max(peak[file], live[file]);
  }
}

int Pressure::shortfall() const {
  int sum = 0;
  for (const Kind file : kFiles)
    sum += std::max(0, peak[file] - limit[file] - 1);
  return sum;
}

} // namespace tw::tpc::mir
