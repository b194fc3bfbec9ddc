// Entries of the program cache that have a program for each chip of a mesh.

#include "ops/framework/DeviceOperation.h"

namespace tw::ops::detail {
namespace {

class ProgramsOfChips final : public AnyProgram {
public:
  explicit ProgramsOfChips(std::vector<std::shared_ptr<AnyProgram>> each) : chips(std::move(each)) {
    factory = chips.front()->factory;
  }

  Runnable program() override {
    Workload workload = {.usesFabric = true};
    for (const auto& chip : chips) {
      const Runnable own = chip->program();
      if (!std::holds_alternative<Workload>(own) || std::get<Workload>(own).usesFabric)
        throw Error(ErrorKind::Type, "create_at must make a Program");
      workload.programs.push_back(std::get<Workload>(own).programs.front());
    }
    return workload;
  }

  void refresh(AnyOperation& operation, std::vector<Tensor>& outputs) override {
    for (const auto& chip : chips)
      chip->refresh(operation, outputs);
  }

private:
  std::vector<std::shared_ptr<AnyProgram>> chips;
};

} // namespace

Runnable runnable(MeshWorkload& made) {
  Workload workload = {.usesFabric = true, .fabric = made.fabric};
  for (Program& program : made.programs)
    workload.programs.push_back(&program);
  return workload;
}

std::shared_ptr<AnyProgram>
forEachChip(const Mesh& mesh,
            const std::function<std::shared_ptr<AnyProgram>(MeshCoordinate)>& create) {
  std::vector<std::shared_ptr<AnyProgram>> chips;
  chips.reserve(mesh.size());
  for (uint32_t index = 0; index < mesh.size(); ++index)
    chips.push_back(create(mesh.coordinateOf(index)));
  return std::make_shared<ProgramsOfChips>(std::move(chips));
}

} // namespace tw::ops::detail
