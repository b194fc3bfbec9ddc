#include "tensix/observe/values/NonFinite.h"

#include "support/Text.h"
#include "tensix/data/numerics/TileMath.h"
#include "tensix/data/numerics/vector/Interpreter.h"
#include "tensix/observe/values/IeeeResults.h"
#include "tensix/run/Core.h"

#include <cmath>

namespace tw::tensix {
namespace {

using abi::FpuOp, abi::Part;
using Kind = Command::Kind;
using Values = TileFunction::Values;

bool isFinite(float value) { return std::isfinite(value); }

bool isAllFinite(const FloatTile& tile) { return std::ranges::all_of(tile, isFinite); }

bool isIn(Part part, uint32_t row, uint32_t column) {
  return (part == Part::Whole || part == Part::Column || row == 0) &&
         (part == Part::Whole || part == Part::Row || column == 0);
}

/// A tile in L1 or in DST.
struct Place {
  const std::byte* bytes = nullptr;
  DataFormat format = DataFormat::Float32;
  TileShape tile;

  template <typename T>
  std::span<T> part(std::array<T, kTileElements>& elements) const {
    return std::span(elements).first(tile.elements());
  }
};

/// In the order that `computeAsIeee` wants.
std::vector<Place> placesOf(const Command& command) {
  if (command.kind == Kind::Pack)
    return {{command.a}};
  if (command.kind == Kind::Sfpu)
    return {{command.a}, {command.b}, {command.c}};
  const FpuOperands operands = operandsOf(command);
  std::vector<Place> places(operands.count);
  for (size_t i = 0; i < operands.count; ++i)
    places[i] = i < command.rows ? Place{operands.tiles[i], command.formatA, command.tileA}
                                 : Place{operands.tiles[i], command.formatB, command.tileB};
  return places;
}

} // namespace

/// Finds the origins of one tile that a command has made.
class NonFiniteTracer::Step {
public:
  struct Operand {
    Place place;
    const FloatTile* values = nullptr; ///< Before the command; null if it has no such operand.
  };

  /// `a`, `b` and `c`, and then the result's own place.
  Step(NonFiniteTracer& tracer, const Processor& processor, const Command& command,
       const std::array<Operand, 4>& operands, bool accumulates)
      : tracer(tracer), processor(processor), command(command), accumulates(accumulates) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const Place& place = operands[i].place;
      inputs[i].tile = place.tile;
      if (!operands[i].values)
        continue;
      inputs[i].values = *operands[i].values;
      tracer.readOrigins(place.bytes, place.format, place.part(inputs[i].origins));
      const Page* source = i == kHeld ? nullptr : tracer.sourceOf(place.bytes);
      if (source && std::ranges::count(sources, source) == 0)
        sources.push_back(source);
    }
  }

  /// `ieee` is what IEEE 754 gives where the chip has `actual`.
  std::shared_ptr<const Elements> trace(const FloatTile& ieee, const FloatTile& actual) {
    auto each = std::make_shared<Elements>();
    const TileShape tile = inputs[kHeld].tile;
    for (uint32_t i = 0; i < tile.elements(); ++i) {
      const uint32_t element = tileOffset(tile.rowOf(i), tile.columnOf(i));
      const float value = isFinite(ieee[i]) ? actual[i] : ieee[i];
      // What a function makes of the rest of a small tile's slot would hide the real origin.
      const bool counts = command.kind != Kind::Sfpu || (tileRow(i) < command.tileA.height &&
                                                         tileColumn(i) < command.tileA.width);
      (*each)[i] = {isFinite(value) || !counts ? nullptr : originOf(element, value, actual[i]),
                    value};
    }
    return each;
  }

private:
  /// `result` is not finite, and the chip has `actual` in its place.
  const Origin* originOf(uint32_t element, float result, float actual) {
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
                                          describe(element, result, actual, explanation), cause);
    return made;
  }

  enum Input : uint8_t { kA, kB, kC, kHeld };

  struct Use {
    float value;
    const Origin* origin;
  };

  /// `element` counts as in a full tile.
  void use(Input input, uint32_t element) {
    const auto& [values, origins, tile] = inputs[input];
    if (tileRow(element) >= tile.height || tileColumn(element) >= tile.width)
      return;
    const uint32_t index = tile.offsetOf(tileRow(element), tileColumn(element));
    used.push_back({values[index], origins[index]});
  }

  /// Lists the elements from which the result at (`row`, `column`) is computed.
  void collect(uint32_t row, uint32_t column) {
    const uint32_t here = tileOffset(row, column);
    if (command.kind == Kind::Sfpu) {
      collectSfpu(row, column);
      return;
    }
    if (command.kind == Kind::Vector) {
      for (const Input input : {kA, kB, kC})
        use(input, here);
    } else if (command.kind == Kind::Pack) {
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

  bool holds(const TileFunction& function, float condition) const {
    const bool byBits = function.takes == Values::Bits || isChips(command.arithmetic);
    return byBits ? std::bit_cast<uint32_t>(condition) != 0 : condition != 0;
  }

  void collectSfpu(uint32_t row, uint32_t column) {
    const uint32_t here = tileOffset(row, column);
    const TileFunction& function = tileFunctions()[command.function];
    if (!isIn(command.part, row / kFaceSide, column / kFaceSide))
      use(kHeld, here);
    else if (function.call == "where_tile")
      use(holds(function, inputs[kA].values[here]) ? kB : kC, here);
    else if (function.takes != Values::Integers)
      for (uint32_t i = 0; i < function.operands; ++i)
        use(static_cast<Input>(i), here);
  }

  std::string nameOperation() const {
    constexpr const char* kOps[] = {"",    "a copy", "a transpose", "a broadcast", "add",
                                    "sub", "mul",    "a matmul",    "a sum",       "a maximum"};
    if (command.kind == Kind::Pack)
      return concat("a pack to ", info(command.formatA).name);
    if (command.kind == Kind::Vector)
      return "SFPI code";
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
  std::string describe(uint32_t element, float result, float actual, const Use* unexplained) const {
    const bool isHidden = std::isnan(result) ? !std::isnan(actual) : actual != result;
    std::string text =
        concat(nameOf(result),
               unexplained ? " is read from L1 that nothing has written, by " : " arises in ",
               nameOperation(),
               isHidden ? concat(", for which the chip gives ", digitsOf(actual), ',') : "",
               " at element (", tileRow(element), ", ", tileColumn(element), ") of a tile");
    for (const Page* source : sources)
      text += concat(source == sources.front() ? " that comes from " : " and ",
                     tracer.pages.describe(*source));
    return text;
  }

  struct Traced {
    FloatTile values = {};
    std::array<const Origin*, kTileElements> origins = {};
    TileShape tile;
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

void NonFiniteTracer::readValues(const std::byte* bytes, DataFormat format,
                                 std::span<float> values) const {
  decodeElements(bytes, format, values);
  notes.forEach(bytes, bytesOf(format, values.size()), [&](size_t position, const auto& piece) {
    if (!piece.note.ofEach || piece.note.format != format)
      return;
    forEachCopiedElement(
        format, values.size(), position, piece.offset, piece.size,
        [&](size_t here, size_t there) { values[here] = (*piece.note.ofEach)[there].value; });
  });
}

void NonFiniteTracer::readOrigins(const std::byte* bytes, DataFormat format,
                                  std::span<const Origin*> found) const {
  std::ranges::fill(found, nullptr);
  notes.forEach(bytes, bytesOf(format, found.size()), [&](size_t position, const auto& piece) {
    const Trace& trace = piece.note;
    if (trace.ofEach && trace.format == format) {
      forEachCopiedElement(
          format, found.size(), position, piece.offset, piece.size,
          [&](size_t here, size_t there) { found[here] = (*trace.ofEach)[there].origin; });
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

void NonFiniteTracer::followVector(const Processor& processor, const Command& command,
                                   const std::function<void()>& run) {
  const VectorProgram& program = programOf(command);
  const auto place = [&](uint32_t slot) { return Place{command.out + slot * kSlotBytes}; };
  std::array<Step::Operand, 4> used = {};
  size_t count = 0; // Only the first three slots that it reads can explain a result.
  const Page* source = nullptr;
  for (uint32_t slot = 0; slot < kDstSlots; ++slot) {
    if (((program.reads | program.writes) >> slot & 1) == 0)
      continue;
    readValues(place(slot).bytes, DataFormat::Float32, operands[slot]);
    ieee[slot] = operands[slot];
    if ((program.reads >> slot & 1) != 0 && count < 3) {
      used[count++] = {place(slot), &operands[slot]};
      source = source ? source : sourceOf(place(slot).bytes);
    }
  }
  executeVectorAside(command, std::as_writable_bytes(std::span(ieee)).data());
  run();

  std::array<Trace, kDstSlots> traces; // A slot that it writes may also explain the next.
  for (uint32_t slot = 0; slot < kDstSlots; ++slot) {
    const VectorProgram::Effect& effect = program.effects[slot];
    traces[slot].source = source;
    if (effect.stored == 0 || effect.elements != DstElements::Floats)
      continue;
    FloatTile actual;
    decodeElements(place(slot).bytes, DataFormat::Float32, actual);
    used.back() = {place(slot), &operands[slot]};
    if (!isAllFinite(actual) || !isAllFinite(ieee[slot]))
      traces[slot].ofEach =
          std::make_unique<Step>(*this, processor, command, used, effect.replaced != ~0U)
              ->trace(ieee[slot], actual);
  }
  for (uint32_t slot = 0; slot < kDstSlots; ++slot)
    if ((program.writes >> slot & 1) != 0)
      notes.set(place(slot).bytes, {std::move(traces[slot]), kSlotBytes});
}

void NonFiniteTracer::follow(const Processor& processor, const Command& command,
                             const std::function<void()>& run) {
  if (command.kind == Kind::Vector) {
    followVector(processor, command, run);
    return;
  }
  const DataFormat format = command.kind == Kind::Pack ? command.formatA : DataFormat::Float32;
  const Place result = {command.out, format,
                        command.kind == Kind::Pack ? command.tileA : TileShape()};
  const uint32_t size = result.tile.bytes(format);
  const TileFunction* function =
      command.kind == Kind::Sfpu ? &tileFunctions()[command.function] : nullptr;
  if (command.kind == Kind::Clear ||
      (function ? function->gives == Values::Integers : isInteger(command.formatA))) {
    run();
    for (uint32_t tile = 0; tile < command.rows * command.columns; ++tile)
      notes.set(command.out + tile * size,
                {{.source = command.a ? sourceOf(command.a) : nullptr}, size});
    return;
  }

  const std::vector<Place> places = placesOf(command);
  const std::span given = std::span(operands).first(places.size());
  const std::span held = std::span(overwritten).first(command.rows * command.columns);
  const auto read = [&](const Place& place, FloatTile& values) {
    readValues(place.bytes, place.format, place.part(values));
    std::fill(values.begin() + place.tile.elements(), values.end(), 0.0F);
  };
  for (size_t i = 0; i < places.size(); ++i)
    read(places[i], given[i]);
  for (size_t tile = 0; tile < held.size(); ++tile)
    read({command.out + tile * size, format, result.tile}, held[tile]);
  run();

  const bool mayDiffer = (!function || function->takes != Values::Integers) &&
                         (isChips(command.arithmetic) || !std::ranges::all_of(given, isAllFinite) ||
                          !std::ranges::all_of(held, isAllFinite));
  if (mayDiffer) {
    std::ranges::copy(held, ieee.begin());
    computeAsIeee(command, given, std::span(ieee).first(held.size()));
  }

  for (uint32_t tile = 0; tile < held.size(); ++tile) {
    const std::byte* out = command.out + tile * size;
    std::array<Step::Operand, 4> used = {{{}, {}, {}, {{out, format, result.tile}, &held[tile]}}};
    for (size_t i = 0; i < (function ? function->operands : (command.b ? 2 : 1)); ++i) {
      const size_t index =
          function ? i : (i == 0 ? tile / command.columns : command.rows + tile % command.columns);
      used[i] = {places[index], &given[index]};
    }
    Trace trace = {.format = format};
    for (size_t i = 0; i < 3 && !trace.source; ++i)
      trace.source = used[i].values ? sourceOf(used[i].place.bytes) : nullptr;

    FloatTile actual = {};
    decodeElements(out, format, result.part(actual));
    if (!isAllFinite(actual) || (mayDiffer && !isAllFinite(ieee[tile])))
      trace.ofEach = std::make_unique<Step>(*this, processor, command, used,
                                            (command.accumulate >> tile & 1) != 0)
                         ->trace(mayDiffer ? ieee[tile] : actual, actual);
    notes.set(out, {std::move(trace), size});
  }
}

} // namespace tw::tensix
