#include "tensix/launch/Workspaces.h"

#include "tensix/run/Workspace.h"

#include <algorithm>
#include <map>

namespace tw::tensix {
namespace {

/// A launch of many chips together is seldom the last, so its workspaces are kept for a while:
/// until so many have been borrowed without them.
constexpr uint64_t kPatience = 4096;

/// The first free one is lent, so launches on few chips at a time always get the same few.
class Pool {
public:
  std::shared_ptr<Workspace> lend(const Chip& chip) {
    const std::scoped_lock lock(mutex);
    std::vector<Entry>& own = entries[&chip];
    ++loans;
    while (!own.empty() && !own.back().isLent && loans - own.back().lastLoan > kPatience)
      own.pop_back();
    const size_t index = std::ranges::find(own, false, &Entry::isLent) - own.begin();
    if (index == own.size())
      own.push_back({std::make_unique<Workspace>(chip)});
    own[index].isLent = true;
    own[index].lastLoan = loans;
    return {own[index].workspace.get(), [this, &own, index](const Workspace*) {
              const std::scoped_lock again(mutex);
              own[index].isLent = false;
            }};
  }

private:
  struct Entry {
    std::unique_ptr<Workspace> workspace;
    bool isLent = false;
    uint64_t lastLoan = 0;
  };

  std::mutex mutex;
  std::map<const Chip*, std::vector<Entry>> entries;
  uint64_t loans = 0;
};

} // namespace

std::shared_ptr<Workspace> borrowWorkspace(const Chip& chip) {
  static Pool& pool = *new Pool; // A thread may still be in a launch when the process ends.
  return pool.lend(chip);
}

} // namespace tw::tensix
