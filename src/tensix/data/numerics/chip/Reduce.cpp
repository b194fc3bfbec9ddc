// Reductions, in the steps that Metalium takes. Each face of the data meets row 0 of a face of the
// scaler. Outside the result, the chip leaves leftovers of its registers in the slot; here that is
// left alone.

#include "tensix/data/numerics/Engines.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/chip/Reduce.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/Moves-inl.h"
#include "tensix/data/numerics/chip/Unpacker-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::chip::HWY_NAMESPACE {

/// Below every value, as a maximum sees a cleared DST.
constexpr uint32_t kCleared = kAllBits;

/// Takes into each of the 16 values of `results` the greatest of a column of `face`. Row `k` is
/// scaled by only the exponent of `scaler[k]`, and left out if that is 0.
void poolMaxima(const float* face, uint32_t rows, const float* scaler, float* results) {
  // A key is a value's magnitude with a wider exponent, as a signed integer.
  const auto keyOf = [](Floats value, int32_t scale) HWY_ATTR {
    const Ints magnitude = hn::ShiftRight<13>(signedBits(value)) & integer(0x3FFFF);
    return withSign(magnitude + integer(scale << 10), signOf(value));
  };
  for (size_t column = 0; column < kFaceSide; column += kLanes) {
    Ints greatest = keyOf(load(results + column), 127);
    for (size_t k = 0; k < rows; ++k) {
      const Floats value = load(face + k * kFaceSide + column);
      if (const int32_t scale = std::bit_cast<int32_t>(scaler[k]) >> 23 & 0xFF; scale != 0)
        greatest = hn::Max(
            greatest, hn::IfThenZeroElse(exponentOf(value) == integer(0), keyOf(value, scale)));
    }
    const Ints magnitude =
        hn::ShiftLeft<13>(hn::Abs(greatest) - integer(127 << 10)) & integer(INT32_MAX);
    store(floatsWith(hn::IfThenZeroElse(greatest == integer(0),
                                        magnitude | (greatest & integer(INT32_MIN)))),
          results + column);
  }
}

/// The same with sums, of the rows times the whole of their scalers.
void poolSums(const Command& command, const float* face, const float* scaler, float* results) {
  for (size_t column = 0; column < kFaceSide; column += kLanes)
    store(addDotProduct<kFaceSide>(
              command, load(results + column),
              [&](size_t k) HWY_ATTR { return load(face + k * kFaceSide + column); },
              [&](size_t k) HWY_ATTR { return splat(scaler[k]); }),
          results + column);
}

class Reduction {
public:
  explicit Reduction(const Command& command)
      : command(command), out(reinterpret_cast<float*>(command.out)),
        data(command.a, command.formatA, registerBits(command)),
        scaler(command.b, command.formatB, registerBits(command)) {
    if (!command.accumulate)
      std::fill_n(out, kTileElements, 0.0F);
  }

  void ofColumns() {
    for (size_t side = 0; side < 2; ++side) {
      float* results = out + side * kFaceElements;
      begin(results, command.accumulate != 0);
      for (const size_t face : {side, side + 2})
        poolData(face, results);
    }
  }

  /// The columns of all the faces go into one row, and then that row into one element.
  void ofTile() {
    HWY_ALIGN float row[kFaceSide];
    begin(row, false);
    for (size_t face = 0; face < 4; ++face)
      poolData(face, row);

    const uint32_t kept = bitsThrough(command.formatA);
    HWY_ALIGN float turned[kFaceElements];
    for (size_t i = 0; i < kFaceElements; i += kLanes)
      store(keepBits(splat(row[i / kFaceSide]), kept), turned + i);
    std::fill_n(row, kFaceSide, out[0]);
    begin(row, command.accumulate != 0);
    pool(turned, 3, row);
    out[0] = row[0];
  }

  /// A product with the scaler's upper faces, which are in SrcA.
  void sumRows() {
    transposeInto(data.values, columns);
    for (uint32_t row = 0; row < kTileSide; row += kLanes) {
      HWY_ALIGN float results[kLanes];
      for (uint32_t i = 0; i < kLanes; ++i)
        results[i] = out[tileOffset(row + i, 0)];
      store(addRows(row, keepBits(load(results), dstBits(command))), results);
      for (uint32_t i = 0; i < kLanes; ++i)
        out[tileOffset(row + i, 0)] = results[i];
    }
  }

  /// The maxima gather in the first row of the left faces, and are copied from there to the first
  /// column, by adding zero.
  void maximiseRows() {
    transposeInto(data.values, columns, abi::kTransposeWithinFaces);
    for (const size_t left : {0, 2}) {
      float* results = out + left * kFaceElements;
      begin(results, command.accumulate != 0);
      for (const size_t face : {left, left + 1})
        if (hasFace(face))
          pool(columns + face * kFaceElements, face, results);
      for (size_t i = 0; i < kFaceSide; i += kLanes)
        store(plusZero(keepBits(load(results + i), bitsThrough(command.formatB))), results + i);
      for (size_t i = 1; i < kFaceSide; ++i)
        results[i * kFaceSide] = results[i];
    }
  }

private:
  bool hasFace(size_t face) const {
    return face / 2 < command.tileA.facesDown() && face % 2 < command.tileA.facesAcross();
  }

  /// Each face of a small tile goes through all phases before the next, with a face of its own of
  /// the scaler.
  HWY_INLINE Floats addRows(uint32_t row, Floats held) const {
    if (command.tileA.isFull())
      return addDotProduct<kTileSide>(
          command, held,
          [&](uint32_t k) HWY_ATTR { return splat(scaler.values[tileOffset(0, k)]); },
          [&](uint32_t k) HWY_ATTR { return load(columns + tileOffset(k, row)); });
    for (uint32_t left = 0; left < command.tileA.width; left += kFaceSide) {
      const float* factors = scaler.values + tileOffset(row / kFaceSide * kFaceSide, left);
      held = addDotProduct<kFaceSide>(
          command, held, [&](uint32_t k) HWY_ATTR { return splat(factors[k]); },
          [&](uint32_t k) HWY_ATTR { return load(columns + tileOffset(left + k, row)); });
    }
    return held;
  }

  void poolData(size_t face, float* results) const {
    if (hasFace(face))
      pool(data.values + face * kFaceElements, face, results, command.tileA.faceRows());
  }

  void begin(float* results, bool continues) const {
    const Floats empty = floatsOf(word(command.op == abi::FpuOp::Max ? kCleared : 0));
    for (size_t i = 0; i < kFaceSide; i += kLanes)
      store(keepBits(continues ? load(results + i) : empty, dstBits(command)), results + i);
  }

  void pool(const float* values, size_t face, float* results, uint32_t rows = kFaceSide) const {
    if (command.op == abi::FpuOp::Max)
      poolMaxima(values, rows, scaler.values + face * kFaceElements, results);
    else
      poolSums(command, values, scaler.values + face * kFaceElements, results);
  }

  /// What survives a move from DST to SrcB, and then the register that is set up for `format`.
  /// Wormhole's move goes by the format of SrcA, and Blackhole's by that of SrcB.
  uint32_t bitsThrough(DataFormat format) const {
    const DataFormat ofMove =
        command.arithmetic == Arithmetic::Wormhole ? command.formatA : command.formatB;
    return ofMove == DataFormat::Float32 && format == DataFormat::Float32 ? registerBits(command)
                                                                          : kBFloat16Bits;
  }

  const Command& command;
  float* out;
  Source data;
  Source scaler;
  HWY_ALIGN float columns[kTileElements];
};

void runReduce(const Command& command) {
  Reduction reduction(command);
  if (command.part == abi::Part::Row)
    reduction.ofColumns();
  else if (command.part != abi::Part::Column)
    reduction.ofTile();
  else if (command.op == abi::FpuOp::Sum)
    reduction.sumRows();
  else
    reduction.maximiseRows();
}

} // namespace tw::tensix::chip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::chip {

HWY_EXPORT(runReduce);

void reduce(const Command& command) { HWY_DYNAMIC_DISPATCH(runReduce)(command); }

} // namespace tw::tensix::chip
#endif
