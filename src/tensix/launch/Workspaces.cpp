#include "tensix/launch/Workspaces.h"

#include "tensix/run/Workspace.h"

#include <map>

namespace tw::tensix {
namespace {

struct Pool {
  std::mutex mutex;
  std::map<const Chip*, std::vector<std::unique_ptr<Workspace>>> idle;
};

} // namespace

std::shared_ptr<Workspace> borrowWorkspace(const Chip& chip) {
  static Pool& pool = *new Pool; // A thread may still be in a launch when the process ends.
  std::unique_ptr<Workspace> found;
  if (const std::scoped_lock lock(pool.mutex); !pool.idle[&chip].empty()) {
    found = std::move(pool.idle[&chip].back());
    pool.idle[&chip].pop_back();
  }
  return {found ? found.release() : new Workspace(chip), [&chip](Workspace* returned) {
            const std::scoped_lock lock(pool.mutex);
            pool.idle[&chip].emplace_back(returned);
          }};
}

} // namespace tw::tensix
