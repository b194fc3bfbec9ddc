#include "tensix/observe/values/NonFinite.h"

#include "support/Text.h"
#include "tensix/run/Core.h"

#include <cmath>

namespace tw::tensix {
namespace {

using abi::FpuOp, abi::Part;
using Kind = Command::Kind;

bool isFinite(float value) { return std::isfinite(value); }

const char* nameOf(float value) {
  if (std::isnan(value))
    return "a NaN";
  return value > 0 ? "an infinity" : "a negative infinity";
}

std::string digitsOf(float value) { return std::isnan(value) ? "nan" : concat(value); }

bool isIn(Part part, uint32_t row, uint32_t column) {
  return (part == Part::Whole || part == Part::Column || row == 0) &&
         (part == Part::Whole || part == Part::Row || column == 0);
}

} // namespace

/// Finds the origins of one tile that a command has made.
class NonFiniteTracer::Step {
public:
  struct Operand {
    const std::byte* bytes = nullptr;
    DataFormat format = DataFormat::Float32;
  };

  /// `a`, `b` and `c`, and then the result's own place, which held `before`.
  Step(NonFiniteTracer& tracer, const Processor& processor, const Command& command,
       const std::array<Operand, 4>& operands, bool accumulates, const FloatTile& before)
      : tracer(tracer), processor(processor), command(command), accumulates(accumulates) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const auto [bytes, format] = operands[i];
      if (!bytes)
        continue;
      if (bytes == operands[kHeld].bytes)
        inputs[i].values = before;
      else
        decodeElements(bytes, format, inputs[i].values);
      tracer.readOrigins(bytes, format, inputs[i].origins);
      const Page* source = i == kHeld ? nullptr : tracer.sourceOf(bytes);
      if (source && std::ranges::count(sources, source) == 0)
        sources.push_back(source);
    }
  }

  const Origin* originOf(uint32_t element, float result) {
    used.clear();
    collect(tileRow(element), tileColumn(element));
    const auto first = [&](auto suits) -> const Use* {
      const auto found = std::ranges::find_if(used, suits, &Use::value);
      return found == used.end() ? nullptr : &*found;
    };
    const Use* anyNonFinite = first(std::not_fn(isFinite));
    const Use* explanation = first(
        [&](float value) { return std::isnan(result) ? std::isnan(value) : value == result; });
    if (!explanation && !std::isnan(result))
      explanation = anyNonFinite;
    if (explanation && explanation->origin)
      return explanation->origin;

    const Origin* cause = anyNonFinite ? anyNonFinite->origin : nullptr;
    const Origin*& made = arisen[{nameOf(result), explanation != nullptr, cause}];
    if (!made)
      made = &tracer.origins.emplace_back(&processor, processor.site, nullptr,
                                          describe(element, result, explanation), cause);
    return made;
  }

private:
  enum Input : uint8_t { kA, kB, kC, kHeld };

  struct Use {
    float value;
    const Origin* origin;
  };

  void use(Input input, uint32_t element) {
    used.push_back({inputs[input].values[element], inputs[input].origins[element]});
  }

  /// Lists the elements from which the result at (`row`, `column`) is computed.
  void collect(uint32_t row, uint32_t column) {
    const uint32_t here = tileOffset(row, column);
    if (command.kind == Kind::Sfpu) {
      collectSfpu(row, column);
      return;
    }
    if (command.kind == Kind::Pack) {
      if (isIn(command.part, row, column))
        use(kA, here);
    } else if (command.op < FpuOp::Add) {
      use(kA, movedFrom(command, row, column));
    } else if (command.op < FpuOp::Matmul) {
      use(kA, here);
      use(kB, movedFrom(command, row, column));
    } else if (command.op == FpuOp::Matmul) {
      for (uint32_t k = 0; k < kTileSide; ++k) {
        use(kA, tileOffset(row, k));
        use(kB, command.transposes ? tileOffset(column, k) : tileOffset(k, column));
      }
    } else if (isIn(command.part, row, column)) {
      for (uint32_t i = 0; i < (command.part == Part::Element ? kTileElements : kTileSide); ++i)
        use(kA, command.part == Part::Element
                    ? i
                    : (command.part == Part::Row ? tileOffset(i, column) : tileOffset(row, i)));
      use(kB, 0);
    }
    if (accumulates)
      use(kHeld, here);
  }

  void collectSfpu(uint32_t row, uint32_t column) {
    const uint32_t here = tileOffset(row, column);
    const TileFunction& function = tileFunctions()[command.function];
    if (!isIn(command.part, row / kFaceSide, column / kFaceSide))
      use(kHeld, here);
    else if (function.call == "where_tile")
      use(inputs[kA].values[here] != 0 ? kB : kC, here);
    else if (function.takes != TileFunction::Values::Integers)
      for (uint32_t i = 0; i < function.operands; ++i)
        use(static_cast<Input>(i), here);
  }

  std::string nameOperation() const {
    constexpr const char* kOps[] = {"",    "a copy", "a transpose", "a broadcast", "add",
                                    "sub", "mul",    "a matmul",    "a sum",       "a maximum"};
    if (command.kind == Kind::Pack)
      return concat("a pack to ", info(command.formatA).name);
    const bool isSfpu = command.kind == Kind::Sfpu;
    std::string name(isSfpu ? tileFunctions()[command.function].name
                            : kOps[static_cast<size_t>(command.op)]);
    if (isSfpu ? used.empty() : command.op < FpuOp::Add || command.op >= FpuOp::Matmul)
      return name;
    std::vector<std::string> values;
    values.reserve(used.size());
    for (const Use& each : used)
      values.push_back(digitsOf(each.value));
    return concat(name, '(', joined(values, ", "), ')');
  }

  /// `unexplained` is an operand that was not finite, for no reason that is known.
  std::string describe(uint32_t element, float result, const Use* unexplained) const {
    std::string text =
        concat(nameOf(result),
               unexplained ? " is read from L1 that nothing has written, by " : " arises in ",
               nameOperation(), " at element (", tileRow(element), ", ", tileColumn(element),
               ") of a tile");
    for (const Page* source : sources)
      text += concat(source == sources.front() ? " that comes from " : " and ",
                     tracer.pages.describe(*source));
    return text;
  }

  struct Traced {
    FloatTile values = {};
    Origins origins = {};
  };

  NonFiniteTracer& tracer;
  const Processor& processor;
  const Command& command;
  bool accumulates;
  std::array<Traced, 4> inputs;
  std::vector<const Page*> sources;
  std::vector<Use> used;
  std::map<std::tuple<std::string_view, bool, const Origin*>, const Origin*> arisen;
};

NonFiniteTracer::NonFiniteTracer(const TensorPages& pages) : pages(pages) {
  for (const Page& page : pages.all())
    notes.set(page.bytes, {{.source = &page, .ofAll = &origins.emplace_back(Origin{.page = &page})},
                           pages.tensorOf(page).pageStride()});
}

void NonFiniteTracer::stored(const Processor& processor, const std::byte* bytes, size_t size) {
  const Origin*& origin = storeOrigins[{&processor, processor.site}];
  if (!origin)
    origin = &origins.emplace_back(&processor, processor.site);
  // With the address as offset, the stores of a loop become one piece.
  notes.set(bytes, {{.ofAll = origin}, size, reinterpret_cast<uintptr_t>(bytes)});
}

void NonFiniteTracer::readOrigins(const std::byte* bytes, DataFormat format,
                                  std::span<const Origin*> found) const {
  std::ranges::fill(found, nullptr);
  notes.forEach(bytes, bytesOf(format, found.size()), [&](size_t position, const auto& piece) {
    const Trace& trace = piece.note;
    if (trace.ofEach && trace.format == format) {
      forEachCopiedElement(
          format, position, piece.offset, piece.size,
          [&](size_t here, size_t there) { found[here] = (*trace.ofEach)[there]; });
    } else if (trace.ofAll && isBlockFloat(format)) {
      std::ranges::fill(found, trace.ofAll);
    } else if (trace.ofAll) {
      const size_t each = info(format).elementBytes;
      std::fill(found.begin() + position / each,
                found.begin() + (position + piece.size + each - 1) / each, trace.ofAll);
    }
  });
}

const NonFiniteTracer::Page* NonFiniteTracer::sourceOf(const std::byte* tile) const {
  const Page* source = nullptr;
  notes.forEach(tile, 1, [&](size_t, const auto& piece) { source = piece.note.source; });
  return source;
}

void NonFiniteTracer::follow(const Processor& processor, const Command& command,
                             const std::function<void()>& run) {
  const bool isFpu = command.kind == Kind::Fpu;
  const DataFormat format = command.kind == Kind::Pack ? command.formatA : DataFormat::Float32;
  const uint32_t size = info(format).tileBytes;
  const uint32_t tiles = command.rows * command.columns;
  const bool givesIntegers = command.kind == Kind::Sfpu ? tileFunctions()[command.function].gives ==
                                                              TileFunction::Values::Integers
                                                        : isInteger(command.formatA);
  if (command.kind == Kind::Clear || givesIntegers) {
    run();
    notes.set(command.out, {{.source = command.a ? sourceOf(command.a) : nullptr}, size});
    return;
  }
  for (uint32_t tile = 0; tile < tiles; ++tile)
    decodeElements(command.out + tile * size, format, overwritten[tile]);
  run();

  const bool readsA = command.kind != Kind::Sfpu || tileFunctions()[command.function].operands != 0;
  for (uint32_t tile = 0; tile < tiles; ++tile) {
    const std::byte* out = command.out + tile * size;
    std::array<Step::Operand, 4> operands = {{{readsA ? command.a : nullptr},
                                              {readsA ? command.b : nullptr},
                                              {readsA ? command.c : nullptr},
                                              {out, format}}};
    if (isFpu) {
      operands[0] = {command.a + tile / command.columns * command.words[0], command.formatA};
      if (command.b)
        operands[1] = {command.b + tile % command.columns * command.words[1], command.formatB};
    }
    Trace trace = {.format = format};
    for (size_t i = 0; i < 3 && !trace.source; ++i)
      trace.source = operands[i].bytes ? sourceOf(operands[i].bytes) : nullptr;

    FloatTile result;
    decodeElements(out, format, result);
    if (!std::ranges::all_of(result, isFinite)) {
      const auto step =
          std::make_unique<Step>(*this, processor, command, operands,
                                 (command.accumulate >> tile & 1) != 0, overwritten[tile]);
      auto each = std::make_shared<Origins>();
      for (uint32_t i = 0; i < kTileElements; ++i)
        (*each)[i] = isFinite(result[i]) ? nullptr : step->originOf(i, result[i]);
      trace.ofEach = std::move(each);
    }
    notes.set(out, {std::move(trace), size});
  }
}

Note NonFiniteTracer::describe(const Origin* origin, float value,
                               const SourceLocation& launch) const {
  if (!origin)
    return {launch, concat(nameOf(value), " is copied from L1 that nothing has written")};
  if (!origin->processor)
    return {launch, concat(nameOf(value), " is already in ", pages.describe(*origin->page),
                           " when the launch begins")};
  return {origin->processor->locate(origin->site),
          concat(origin->what.empty() ? concat(nameOf(value), " is stored here") : origin->what,
                 ", in ", origin->processor->describe())};
}

std::optional<Diagnostic> NonFiniteTracer::checkOutputs(const SourceLocation& launch) const {
  struct Finding {
    const Origin* origin;
    float value;
    std::string place; ///< Of the first element.
    uint64_t count = 0;
  };
  std::vector<const Page*> outputs;
  for (const Page& page : pages.all())
    if (page.written && !isInteger(pages.tensorOf(page).contents.format))
      outputs.push_back(&page);
  std::ranges::sort(outputs, {},
                    [](const Page* page) { return std::pair(page->tensor, page->index); });

  // One finding for each line of the user's, and for each input.
  std::vector<Finding> findings;
  std::map<std::tuple<std::string, uint32_t, uint32_t>, size_t> byPlace;
  std::map<const Origin*, size_t> byOrigin;
  const auto placeOf = [](const Origin* origin) -> decltype(byPlace)::key_type {
    if (!origin || !origin->processor)
      return {"", 0, origin ? origin->page->tensor + 1 : 0};
    const SourceLocation location = origin->processor->locate(origin->site);
    return {location.file, location.line, location.column};
  };
  for (const Page* page : outputs) {
    const DataFormat format = pages.tensorOf(*page).contents.format;
    std::vector<float> values(pages.elementsOf(*page));
    decodeElements(page->bytes, format, values);
    if (std::ranges::all_of(values, isFinite))
      continue;
    std::vector<const Origin*> found(values.size());
    readOrigins(page->bytes, format, found);
    for (uint32_t i = 0; i < values.size(); ++i) {
      const std::vector<uint32_t> coordinates =
          isFinite(values[i]) ? std::vector<uint32_t>() : pages.coordinatesOf(*page, i);
      if (coordinates.empty())
        continue;
      const auto [known, isNew] = byOrigin.try_emplace(found[i]);
      if (isNew)
        known->second = byPlace.try_emplace(placeOf(found[i]), findings.size()).first->second;
      if (known->second == findings.size())
        findings.push_back(
            {found[i], values[i],
             concat("element [", joined(coordinates, ", "), "], in ", pages.describe(*page))});
      ++findings[known->second].count;
    }
  }
  if (findings.empty())
    return std::nullopt;

  constexpr size_t kMostFindings = 4;
  constexpr size_t kMostCauses = 4;
  std::vector<Note> story;
  for (const Finding& finding :
       std::span(findings).first(std::min(findings.size(), kMostFindings))) {
    story.push_back(describe(finding.origin, finding.value, launch));
    story.push_back(
        {{},
         concat("it reaches the output as ", digitsOf(finding.value), " at ", finding.place,
                finding.count == 1
                    ? ""
                    : concat(", and ", counted(finding.count - 1, "more element")))});
    const Origin* cause = finding.origin ? finding.origin->cause : nullptr;
    for (size_t depth = 0; cause && depth < kMostCauses; cause = cause->cause, ++depth) {
      story.push_back(describe(cause, INFINITY, launch));
      story.back().message.insert(0, "before that, ");
    }
  }
  if (findings.size() > kMostFindings)
    story.push_back(
        {{}, concat("others come from ", counted(findings.size() - kMostFindings, "more place"))});
  return Diagnostic{.location = story.front().location,
                    .message = story.front().message,
                    .notes = {story.begin() + 1, story.end()}};
}

} // namespace tw::tensix
