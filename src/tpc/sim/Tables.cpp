#include "tpc/sim/Tables.h"

#include "tpc/isa/Floats.h"
#include "tpc/sim/Numbers.h"
#include "tpc/sim/Step.h"

#include <cstring>
#include <functional>
#include <numbers>
#include <set>
#include <span>
#include <vector>

namespace tw::tpc::sim {
namespace {

using Function = double (*)(double);
/// C0, C1 and C2. A narrow coefficient is repeated to fill its word.
using Entry = std::array<uint32_t, 3>;
using Entries = std::vector<Entry>;
/// Returns the nearest value that coefficient k can have.
using Quantiser = std::function<double(int k, double value)>;

/// The polynomial in d that follows f(start + d) over [0, width]. It interpolates at Chebyshev's
/// nodes, which comes within a few percent of the best error. The highest coefficient is rounded
/// first, so that the lower ones make up for it.
std::array<double, 3> fit(Function f, double start, double width, int degree,
                          const Quantiser& quantise) {
  std::array<double, 3> coefficients{};
  for (int k = degree; k >= 0; --k) {
    // What the higher terms leave, projected on Chebyshev's polynomial k.
    double sum = 0;
    for (int node = 0; node <= degree; ++node) {
      const double angle = (node + 0.5) * std::numbers::pi / (degree + 1);
      const double d = width * (1 + std::cos(angle)) / 2;
      sum += (f(start + d) - d * (coefficients[1] + d * coefficients[2])) * std::cos(k * angle);
    }
    coefficients[k] = quantise(k, sum / (degree + 1) * std::pow(4 / width, k));
  }
  return coefficients;
}

struct Piece {
  Function f;
  double begin;
  double end;
};

Entries floatTable(uint32_t intervals, std::initializer_list<Piece> pieces) {
  Entries entries;
  for (const Piece& piece : pieces) {
    const double width = (piece.end - piece.begin) / intervals;
    for (uint32_t i = 0; i < intervals; ++i) {
      const auto coefficients = fit(piece.f, piece.begin + i * width, width, 2,
                                    [](int, double value) { return static_cast<float>(value); });
      std::ranges::transform(coefficients, entries.emplace_back().begin(),
                             [](double value) { return bitsOf(static_cast<float>(value)); });
    }
  }
  return entries;
}

/// 2^m intervals of each piece, with coefficients of 16 bits. A line has its two in the places of
/// C1 and C2, and a constant is the function at the interval's start.
Entries shortTable(Type type, int m, int degree, std::span<const Piece> pieces) {
  const FloatFormat format = FloatFormat::of(type);
  const auto bits = [&](double value) { return format.encode(value, Rounding::NearestEven); };
  Entries entries;
  for (const Piece& piece : pieces) {
    const double width = std::ldexp(piece.end - piece.begin, -m);
    for (int i = 0; i < 1 << m; ++i) {
      // A quotient such as sin(x) / x is continued to where it is 0 / 0.
      const auto coefficients =
          fit(piece.f, piece.begin + i * width, degree == 0 ? 0x1p-30 : width, degree,
              [&](int, double value) { return format.decode(bits(value)); });
      Entry& entry = entries.emplace_back();
      for (int k = 0; k <= degree; ++k)
        entry[degree == 1 ? k + 1 : k] = bits(coefficients[k]);
    }
  }
  return entries;
}

/// 64 intervals from 0, of which those before the piece stay empty. Coefficient k counts units of
/// 2^-scales[k]. A line has its two coefficients in the places of C1 and C2.
template <typename T>
Entries fixedTable(const Piece& piece, std::initializer_list<int> scales) {
  Entries entries(64);
  const double width = piece.end / static_cast<double>(entries.size());
  const int degree = static_cast<int>(scales.size()) - 1;
  const auto units = [&](int k, double value) {
    return saturated<T>(std::round(std::ldexp(value, scales.begin()[k])));
  };
  for (auto i = static_cast<size_t>(piece.begin / width); i < entries.size(); ++i) {
    const auto coefficients =
        fit(piece.f, static_cast<double>(i) * width, width, degree,
            [&](int k, double value) { return std::ldexp(units(k, value), -scales.begin()[k]); });
    for (int k = 0; k <= degree; ++k)
      entries[i][2 - degree + k] =
          bitsOf(units(k, coefficients[k])) * (UINT32_MAX / std::numeric_limits<Bits<T>>::max());
  }
  return entries;
}

/// SHUFFLE controls for a reduction: each lane takes the first lane of the neighbouring run of 1,
/// 2, 4... lanes. `firstColumn` is where the first map stands; the fourth is C1 of entry 64.
Entries shuffleMaps(uint32_t laneBytes, uint32_t firstColumn) {
  constexpr uint32_t kWords = kVectorBytes / 4;
  const uint32_t groupLanes = kGroupBytes / laneBytes;
  Entries entries(laneBytes == 4 ? kWords : 2 * kWords);
  for (uint32_t run = 1, place = firstColumn; run < groupLanes; run *= 2, ++place) {
    for (uint32_t byte = 0; byte < kVectorBytes; ++byte) {
      const uint32_t lane = byte % kGroupBytes / laneBytes;
      const uint32_t control = 0x80 | (byte & kGroupBytes) | ((lane ^ run) & ~(run - 1));
      Entry& entry = entries[byte / 4 + (place < 3 ? 0 : kWords)];
      entry[place < 3 ? place : place - 2] |= control << (8 * (byte % 4));
    }
  }
  return entries;
}

/// One generation's tables: a region of memory for each of the four sizes.
class Image {
public:
  explicit Image(unsigned numberBits) : numberBits(numberBits) {}

  const std::byte* find(uint32_t function) const {
    return functions.contains(function) ? &regions[function >> numberBits][offsetOf(function)]
                                        : nullptr;
  }

  void add(uint32_t function, const Entries& entries) {
    std::byte* table = claim(function);
    for (uint32_t i = 0; i < entries.size(); ++i)
      std::memcpy(table + coefficientOffset(i), entries[i].data(), sizeof(Entry));
  }

  /// Gaudi keeps 16 bits of each narrow coefficient, and C0 in a table of its own. A number of 0 is
  /// no table.
  void addNarrow(uint32_t function, uint32_t functionOfC0, const Entries& entries) {
    for (uint32_t i = 0; i < entries.size(); ++i) {
      if (functionOfC0 != 0)
        std::memcpy(claim(functionOfC0) + 2 * i, &entries[i][0], 2);
      if (function == 0)
        continue;
      std::memcpy(claim(function) + 4 * i, &entries[i][1], 2);
      std::memcpy(claim(function) + 4 * i + 2, &entries[i][2], 2);
    }
  }

private:
  uint32_t offsetOf(uint32_t function) const {
    constexpr std::array<uint32_t, 4> kLines{26, 13, 7, 4};
    return (function & ((1U << numberBits) - 1)) * kLines[function >> numberBits] * 128;
  }

  std::byte* claim(uint32_t function) {
    functions.insert(function);
    std::vector<std::byte>& region = regions[function >> numberBits];
    const size_t reach = offsetOf(function) + coefficientOffset(2 * kTableIndices);
    region.resize(std::max(region.size(), reach));
    return &region[offsetOf(function)];
  }

  unsigned numberBits;
  std::array<std::vector<std::byte>, 4> regions;
  std::set<uint32_t> functions;
};

struct Images {
  Image goya{4};
  Image gaudi{7};

  Images() {
    const Function tanh = [](double x) { return std::tanh(x); };
    const Function tanhOverX = [](double x) { return std::tanh(x) / x; };
    const Function sqrt = [](double x) { return std::sqrt(x); };
    const Function rsqrt = [](double x) { return 1 / std::sqrt(x); };
    const Function log2 = [](double x) { return std::log2(x); };
    const Function log2OverRest = [](double x) { return std::log2(x) / (x - 1); };
    const Function reciprocal = [](double x) { return 1 / x; };
    const Function sinOverX = [](double x) { return std::sin(x) / x; };
    const Function cos = [](double x) { return std::cos(x); };
    const Function pow2 = [](double x) { return std::exp2(x - 1); };
    const Function sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
    const Function decay = [](double x) { return std::exp(-x); };

    add(0, 0, floatTable(64, {{tanhOverX, 0, 1}, {tanh, 1, 2}, {tanh, 2, 4}, {tanh, 4, 8}}));
    add(1, 1, floatTable(128, {{rsqrt, 1, 2}, {rsqrt, 2, 4}}));
    add(2, 2, floatTable(128, {{log2OverRest, 1, 2}, {log2, 1, 2}}));
    add(16, 128, floatTable(64, {{sqrt, 1, 2}, {sqrt, 2, 4}}));
    add(17, 129, floatTable(128, {{reciprocal, 1, 2}}));
    add(18, 130, floatTable(64, {{sinOverX, 0, 1}, {cos, 0, 1}}));
    add(32, 256, floatTable(64, {{pow2, 1, 2}}));
    goya.add(19, floatTable(128, {{pow2, 1, 2}}));
    add(42, 282, shuffleMaps(4, 0));
    add(29, 140, shuffleMaps(2, 1));
    add(30, 141, shuffleMaps(1, 0));

    addNarrow(34, 258, fixedTable<int16_t>({tanh, 0, 8}, {15, 14, 16}));
    addNarrow(35, 259, fixedTable<int16_t>({sigmoid, 0, 8}, {15, 16, 19}));
    addNarrow(36, 260, fixedTable<int16_t>({decay, 0, 16}, {15, 15, 16}));
    addNarrow(37, 261, fixedTable<int16_t>({reciprocal, 1, 4}, {15, 15, 15}));
    addNarrow(38, 262, fixedTable<int8_t>({tanh, 0, 8}, {7, 7}));
    addNarrow(39, 263, fixedTable<int8_t>({sigmoid, 0, 8}, {7, 9}));
    addNarrow(40, 264, fixedTable<int8_t>({decay, 0, 8}, {7, 7}));

    struct Short {
      int m, degree;
      uint32_t function, functionOfC0;
    };
    const auto addShort = [&](Type type, const std::vector<Piece>& pieces,
                              std::initializer_list<Short> tables) {
      for (const auto& [m, degree, function, functionOfC0] : tables)
        gaudi.addNarrow(function, functionOfC0, shortTable(type, m, degree, pieces));
    };
    const std::vector<Piece> tanhs{{tanhOverX, 0, 1}, {tanh, 1, 2}, {tanh, 2, 4}};
    const std::vector<Piece> sines{{sinOverX, 0, 1}, {cos, 0, 1}},
        roots{{sqrt, 1, 2}, {sqrt, 2, 4}};
    const std::vector<Piece> logs{{log2OverRest, 1, 2}, {log2, 1, 2}},
        inverseRoots{{rsqrt, 1, 2}, {rsqrt, 2, 4}};
    addShort(Type::BF16, {{reciprocal, 1, 2}},
             {{7, 0, 0, 131},
              {7, 0, 0, 288},
              {2, 1, 399, 0},
              {3, 1, 400, 0},
              {4, 1, 401, 0},
              {2, 2, 402, 405},
              {3, 2, 403, 406},
              {4, 2, 404, 407}});
    addShort(Type::BF16, roots,
             {{6, 0, 0, 276},
              {2, 1, 409, 0},
              {3, 1, 410, 0},
              {4, 1, 411, 0},
              {2, 2, 412, 415},
              {3, 2, 413, 416},
              {4, 2, 414, 417}});
    addShort(Type::BF16, tanhs,
             {{2, 1, 418, 0},
              {3, 1, 419, 0},
              {4, 1, 273, 0},
              {2, 2, 421, 424},
              {3, 2, 422, 425},
              {4, 2, 274, 275}});
    addShort(Type::BF16, sines,
             {{7, 0, 0, 132},
              {2, 1, 427, 0},
              {3, 1, 428, 0},
              {4, 1, 429, 0},
              {5, 1, 278, 0},
              {6, 1, 133, 0},
              {2, 2, 430, 431},
              {3, 2, 432, 433},
              {4, 2, 434, 435},
              {5, 2, 279, 280},
              {6, 2, 134, 135}});
    addShort(Type::BF16, logs, {{5, 1, 277, 0}});
    addShort(Type::BF16, {{log2OverRest, 0.75, 1}}, {{2, 1, 426, 0}});
    addShort(Type::BF16, inverseRoots, {{4, 0, 0, 384}});
    addShort(Type::BF16, {{pow2, 1, 2}}, {{2, 2, 389, 396}});
    // The older names of the first five say bf16, but the runtime's coefficients are halves.
    addShort(Type::F16, {tanhs[0], tanhs[1], tanhs[2], {tanh, 4, 8}}, {{4, 2, 257, 265}});
    addShort(Type::F16, logs, {{3, 2, 385, 392}});
    addShort(Type::F16, roots, {{2, 2, 386, 393}});
    addShort(Type::F16, sines, {{4, 2, 388, 395}});
    addShort(Type::F16, {{reciprocal, 1, 2}}, {{3, 2, 387, 394}, {3, 2, 398, 408}});
    addShort(Type::F16, inverseRoots, {{3, 2, 440, 441}});
    addShort(Type::F16, {{pow2, 1, 2}}, {{2, 2, 444, 445}});
  }

  void add(uint32_t onGoya, uint32_t onGaudi, const Entries& entries) {
    goya.add(onGoya, entries);
    gaudi.add(onGaudi, entries);
  }

  void addNarrow(uint32_t onGoya, uint32_t onGaudi, const Entries& entries) {
    goya.add(onGoya, entries);
    gaudi.addNarrow(onGaudi, onGaudi + 8, entries);
  }
};

} // namespace

const std::byte* findTable(Arch arch, uint32_t function) {
  static const Images images;
  return (has(arch, Feature::SubLaneLookups) ? images.goya : images.gaudi).find(function);
}

} // namespace tw::tpc::sim
