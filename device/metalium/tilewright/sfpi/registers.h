// The places that hold vectors: DST, the eight registers, and the constants.
#pragma once

#include "tilewright/sfpi/conversions.h"

namespace sfpi {

/// How elements lie in DST: as floats, two's complement, unsigned, or sign and magnitude.
enum class DataLayout : uint8_t {
  Default,
  FSrcB,
  F32,
  F16a,
  F16b,
  I32,
  U32,
  U16,
  U8,
  SM32,
  SM16,
  SM8,
  M32,
  LO16,
  HI16
};

enum class LRegs : uint8_t { LReg0, LReg1, LReg2, LReg3, LReg4, LReg5, LReg6, LReg7, LRegCount };

namespace impl_ {

template <typename T>
constexpr DataLayout usualLayoutOf() {
  using enum DataLayout;
  if (Is<T, vFloat>)
    return Is<T, vFloat16a> ? F16a : (Is<T, vFloat16b> ? F16b : FSrcB);
  if (Is<T, vInt>)
    return kBlackhole ? I32 : SM32;
  if (Is<T, vSMag>)
    return Is<T, vSMag16> ? SM16 : SM32;
  return Is<T, vUInt16> ? U16 : U32;
}

/// How a vector of type T gets to and from elements of a layout.
template <typename T, DataLayout Asked>
struct Passage {
  using enum DataLayout;
  static constexpr DataLayout kLayout = Asked == Default ? usualLayoutOf<T>() : Asked;
  static_assert(Is<T, vFloat> == (kLayout <= F16b),
                "this DataLayout does not suit the vector's type");
  static_assert(kLayout != U8, "these chips have no DataLayout::U8");

  static constexpr bool kEncodingsDiffer =
      (Is<T, vInt> && kLayout == SM32) || (Is<T, vSMag> && kLayout == I32);
  /// Wormhole's loads and stores can change the encoding themselves.
  static constexpr bool kRecodes = kEncodingsDiffer && kBlackhole;

  static constexpr tw::abi::DstFormat format() {
    namespace abi = tw::abi;
    constexpr abi::DstFormat kByLayout[] = {
        abi::Usual,           abi::Usual,          abi::Float32, abi::Float16,   abi::BFloat16,
        abi::Bits32,          abi::Bits32,         abi::Bits16,  abi::Bits16,    abi::Bits32,
        abi::SignMagnitude16, abi::SignMagnitude8, abi::Bits32,  abi::LowerHalf, abi::UpperHalf};
    return kEncodingsDiffer && !kBlackhole ? abi::SignMagnitude32
                                           : kByLayout[static_cast<size_t>(kLayout)];
  }
};

/// One vector of DST, so far from the cursor.
template <DataLayout Layout = DataLayout::Default>
class DstVector : public vPlace {
public:
  static constexpr bool kHoldsAnyType = true;

  ALWI constexpr DstVector(uint32_t index, uint32_t addressMode)
      : index(index), addressMode(addressMode) {}
  DstVector(const DstVector&) = default;

  template <DataLayout Other = DataLayout::Default>
  ALWI constexpr DstVector<Other == DataLayout::Default ? Layout : Other>
  mode(int newAddressMode = -1) const {
    return {index, newAddressMode < 0 ? addressMode : newAddressMode};
  }

  template <Is<vFloat, vInt, vUInt, vSMag> T>
  ALWI operator T() const {
    using Way = Passage<T, Layout>;
    const sfpu_t lanes = {tw::host::vectorLoad(index, Way::format(), addressMode)};
    return T(Way::kRecodes ? recode(lanes, Is<T, vSMag>) : lanes);
  }

  template <typename T>
  ALWI void operator=(const T& value) const {
    if constexpr (Is<T, vVal>) {
      using Way = Passage<T, Layout>;
      const sfpu_t lanes = Way::kRecodes ? recode(value.get(), Is<T, vInt>) : value.get();
      tw::host::vectorStore(index, Way::format(), addressMode, lanes.number);
    } else {
      *this = std::conditional_t<Signed<T>, vInt, vFloat>(value);
    }
  }
  TW_REMOVED("a copy through a vFloat, a vInt or a vUInt")
  ALWI void operator=(const DstVector& other) const { // NOLINT(bugprone-unhandled-self-assignment)
    *this = vFloat(other);
  }

private:
  uint32_t index;
  uint32_t addressMode;
};

struct Dst {
  ALWI constexpr DstVector<> operator[](int index) const {
    return {static_cast<uint32_t>(index), tw::abi::kCursorStays};
  }
  /// The cursor counts rows, of which a vector stands for two.
  ALWI void operator+=(int vectors) const
      __attribute__((diagnose_if(vectors < 0 || vectors > 3,
                                 "dst_reg moves on by 0 to 3 vectors at once", "error"))) {
    tw::host::vectorIssue(static_cast<uint32_t>(tw::abi::VectorInstruction::INCRWC), 0,
                          2U * vectors, 0, 0, 0, 0);
  }
  ALWI void operator++() const { *this += 1; }
  ALWI void operator++(int) const { *this += 1; }
};

class Register : public vPlace {
public:
  static constexpr bool kHoldsAnyType = true;

  ALWI constexpr explicit Register(uint32_t number) : number(number) {}
  Register(const Register&) = default;

  template <Is<vVal> T>
  ALWI operator T() const {
    return T(sfpu_t{tw::host::vectorRead(number)});
  }
  ALWI void operator=(const Is<vVal> auto& value) const {
    tw::host::vectorWrite(number, value.get().number);
  }
  ALWI void operator=(const Register& other) const { // NOLINT(bugprone-unhandled-self-assignment)
    *this = vUInt(other);
  }
  /// Keeps Tenstorrent's compiler from using the register. No vector takes one here.
  ALWI void in_use() const {}

private:
  uint32_t number;
};

struct Registers {
  ALWI constexpr Register operator[](LRegs name) const {
    return Register(static_cast<uint32_t>(name));
  }
};

template <typename T, uint32_t Number>
struct ConstantRegister : vPlace {
  using Holds = T;

  ALWI operator T() const { return sfpu_t{tw::host::vectorRead(Number)}; }
  ALWI void operator=(const auto& value) const {
    static_assert(Number != 15, "vConstTileId cannot be set");
    tw::host::vectorWrite(Number, T(value).get().number);
  }
};

} // namespace impl_

inline constexpr impl_::Dst dst_reg;
inline constexpr impl_::Registers l_reg;

inline constexpr impl_::ConstantRegister<vFloat, 12> vConstFloatPrgm0;
inline constexpr impl_::ConstantRegister<vFloat, 13> vConstFloatPrgm1;
inline constexpr impl_::ConstantRegister<vFloat, 14> vConstFloatPrgm2;
inline constexpr impl_::ConstantRegister<vInt, 12> vConstIntPrgm0;
inline constexpr impl_::ConstantRegister<vInt, 13> vConstIntPrgm1;
inline constexpr impl_::ConstantRegister<vInt, 14> vConstIntPrgm2;
/// Twice the number of each lane.
inline constexpr impl_::ConstantRegister<vInt, 15> vConstTileId;

/// While one exists, a constant of 16 bits goes into its sum or product, which is then not fused,
/// instead of into a register.
class lreg_pressure {
public:
  ALWI explicit lreg_pressure(bool raises = true) : raises(raises) { change(raises); }
  lreg_pressure(const lreg_pressure&) = delete;
  ALWI ~lreg_pressure() { change(!raises); }

private:
  ALWI static void change(bool up) {
    using enum tw::abi::CompilerHint;
    tw::host::vectorHint(static_cast<uint32_t>(up ? Spare : Spend));
  }

  bool raises;
};

} // namespace sfpi
