#include "tensix/precision/Changes.h"

namespace tw::tensix::precision {
namespace {

using Kind = Change::Kind;

/// Each costs a trial or two.
constexpr size_t kMostBuffers = 12;

DataFormat widerThan(DataFormat format) {
  if (format == DataFormat::BFloat4)
    return DataFormat::BFloat8;
  return format == DataFormat::BFloat8 ? DataFormat::BFloat16 : DataFormat::Float32;
}

template <typename Visit>
void forEachConfig(Program& program, Visit visit) {
  visit(program.compute);
  for (Kernel& kernel : program.kernels)
    if (kernel.compute)
      visit(*kernel.compute);
}

std::optional<Change> formatChange(const Bench& bench, const Rounding& pack) {
  const auto& specs = bench.program.buffers;
  const auto spec = std::ranges::find(specs, pack.subject, &CircularBufferSpec::name);
  if (spec == specs.end()) // Kernels lay its ring themselves, so it cannot be widened here.
    return std::nullopt;
  const Bench::UsedBuffer& use = bench.buffers[spec - specs.begin()];
  if (bench.author == Author::Library && use.tensor.empty())
    return std::nullopt;
  const DataFormat format = widerThan(pack.format);
  return Change{.kind = Kind::Format,
                .subject = spec->name,
                .location = spec->location,
                .format = format,
                .tensor = use.tensor,
                .staysInCompute = use.staysInCompute,
                .unpacksToDst =
                    use.staysInCompute && !use.feedsFpu && format == DataFormat::Float32};
}

const Change* find(std::span<const Change> changes, Kind kind) {
  const auto found = std::ranges::find(changes, kind, &Change::kind);
  return found == changes.end() ? nullptr : &*found;
}

/// The program from which the kernels are built.
Program builtFor(const Bench& bench, std::span<const Change> changes) {
  const Change* wide = find(changes, Kind::WideDst);
  if (wide && bench.author == Author::Compiler)
    return *bench.request.withWideDst;
  Program program = bench.program;
  forEachConfig(program, [&](ComputeConfig& config) {
    config.fp32Dst |= wide != nullptr;
    config.fullSync |= wide && wide->needsFullSync;
  });
  return program;
}

/// With `everyBuffer`, also those are widened whose kernels could not run so.
Program changed(Program program, std::span<const Change> changes, bool everyBuffer) {
  for (const Change& change : changes) {
    if (change.kind == Kind::Fidelity)
      forEachConfig(program, [&](ComputeConfig& config) {
        config.fidelity = std::max(config.fidelity, change.fidelity);
      });
    for (CircularBufferSpec& spec : program.buffers) {
      if (spec.name != change.subject || spec.backing || change.kind < Kind::Format)
        continue;
      if (change.kind == Kind::Format && (change.staysInCompute || everyBuffer) &&
          widerThan(spec.format) == change.format) {
        spec.rawPageBytes =
            uint64_t{spec.rawPageBytes} * spec.tile.bytes(change.format) / spec.tileBytes();
        spec.format = change.format;
      }
      spec.unpackToDst |= change.unpacksToDst && spec.format == DataFormat::Float32;
    }
  }
  return program;
}

} // namespace

bool Change::bearsOn(const Rounding& rounding) const {
  switch (kind) {
  case Kind::WideDst:
    return rounding.narrowDst;
  case Kind::Fidelity:
    return rounding.fidelity && *rounding.fidelity < fidelity;
  case Kind::Accurate:
    return rounding.isSame(
        {.line = location, .kind = Rounding::Kind::Approximation, .subject = subject});
  case Kind::Format:
    return rounding.kind == Rounding::Kind::Pack && rounding.subject == subject;
  case Kind::UnpackToDst:
    return rounding.cutsFloat32 && rounding.kind == Rounding::Kind::Elementwise;
  }
  return false;
}

std::vector<Change> possibleChanges(const Bench& bench) {
  std::vector<Change> changes;
  const auto consider = [&](const Change& change) {
    if (std::ranges::any_of(bench.roundings,
                            [&](const auto& each) { return change.bearsOn(each); }))
      changes.push_back(change);
  };
  if (bench.author == Author::User || bench.request.withWideDst)
    consider({.kind = Kind::WideDst});
  for (const auto fidelity : {MathFidelity::HiFi2, MathFidelity::HiFi3, MathFidelity::HiFi4})
    consider({.kind = Kind::Fidelity, .fidelity = fidelity});

  std::set<std::string> buffers;
  const auto isNew = [&](const std::string& buffer) {
    return buffers.size() < kMostBuffers && buffers.insert(buffer).second;
  };
  for (const Rounding& rounding : bench.roundings) {
    if (rounding.kind == Rounding::Kind::Approximation)
      consider({.kind = Kind::Accurate, .subject = rounding.subject, .location = rounding.line});
    else if (rounding.kind == Rounding::Kind::Pack && isNew(rounding.subject))
      if (const std::optional<Change> change = formatChange(bench, rounding))
        consider(*change);
  }
  for (size_t i = 0; bench.author == Author::User && i < bench.buffers.size(); ++i)
    if (const CircularBufferSpec& spec = bench.program.buffers[i];
        spec.format == DataFormat::Float32 && !spec.unpackToDst && bench.buffers[i].isCopiedToDst &&
        !bench.buffers[i].feedsFpu && isNew(spec.name))
      consider({.kind = Kind::UnpackToDst,
                .subject = spec.name,
                .location = spec.location,
                .unpacksToDst = true});
  return changes;
}

void requireRoom(const Bench& bench, std::span<const Change> changes) {
  if (bench.author != Author::Library) // It would choose smaller blocks.
    bench.requireRoom(changed(builtFor(bench, changes), changes, true));
}

Outcome measure(Bench& bench, std::span<const Change> changes) {
  const Program builtAs = builtFor(bench, changes);
  const Program program = changed(builtAs, changes, false);
  Severities severities = bench.options.severities;
  severities.apply(find(changes, Kind::Format) ? "precision=off,format=off" : "precision=off",
                   "--precision");
  const auto isOnlyNoted = [](const Change& change) {
    return change.kind == Kind::Format && !change.staysInCompute;
  };
  const auto choose = [&](const Rounding& rounding) {
    Treatment treatment;
    for (const Change& change : changes) {
      treatment.isAccurate |= change.kind == Kind::Accurate && change.bearsOn(rounding);
      if (isOnlyNoted(change) && change.bearsOn(rounding))
        treatment.packAs = change.format;
      // The library computes a float32 result in a 32-bit DST.
      treatment.hasWideDst |= bench.author == Author::Library && change.kind == Kind::Format &&
                              change.format == DataFormat::Float32;
    }
    return treatment;
  };
  return bench.measure(
      {program, builtAs, severities, choose, std::ranges::any_of(changes, isOnlyNoted)});
}

} // namespace tw::tensix::precision
