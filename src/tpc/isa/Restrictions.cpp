// The rules of Timing.h that do not depend on registers: which instructions may share a bundle, and
// which must keep a distance.
#include "tpc/isa/Layout.h"
#include "tpc/isa/Timing.h"

namespace tw::tpc {
namespace {

bool isTwoCycleLookup(Arch arch, Op op) {
  return isLookup(op) && (arch == Arch::Goya || op != Op::Lookup);
}

/// The S or SP register whose value an instruction takes into the vector pipe, if any.
Operand crossingScalar(const Instruction& instruction) {
  const bool takesOne = instruction.slot == Slot::Vpu || isLocalVectorLoad(instruction.op) ||
                        instruction.op == Op::StTnsrScalar ||
                        (instruction.op == Op::Event && instruction.has(Switch::VectorPipe)) ||
                        (instruction.op == Op::Mov &&
                         instruction.dest == controlRegister(Arch::Gaudi2, Control::ZeroPoint)) ||
                        (instruction.op == Op::Mov &&
                         Kinds{Kind::V, Kind::VSpecial, Kind::VP}.has(instruction.dest.kind));
  if (takesOne)
    for (const Operand& operand : {instruction.b, instruction.a, instruction.d, instruction.c})
      if (Kinds{Kind::S, Kind::SSpecial, Kind::SP}.has(operand.kind))
        return operand;
  return {};
}

bool usesFieldD(const Instruction& instruction) {
  return instruction.op == Op::FormFpNum ||
         (instruction.slot == Slot::Vpu && instruction.d.present());
}

bool loadsVector(Op op) { return isTensorLoad(op) || op == Op::LdDirect; }
bool storesVector(Op op) { return isTensorStore(op) || op == Op::StDirect; }

/// `x` is in the earlier slot.
const char* sharedFieldClash(Arch arch, const Instruction& x, const Instruction& y,
                             Strictness strictness) {
  const Fields first = fieldsOf(arch, formOf(arch, x), x);
  const Fields second = fieldsOf(arch, formOf(arch, y), y);
  const auto differ = [&](Field inFirst, Field inSecond) {
    return first.used.has(inFirst) && second.used.has(inSecond) &&
           first[inFirst] != second[inSecond];
  };
  if (differ(Field::Imm, Field::Imm))
    return "a bundle holds one immediate, and they need two";
  const Layout& layout = layoutOf(arch);
  if (layout[x.slot].predicate == layout[y.slot].predicate &&
      (x.predicate != y.predicate || x.polarity != y.polarity))
    return "the LOAD and STORE slots share one predicate";

  if (layout[Slot::Vpu][Field::C] != layout[Slot::Store][Field::C])
    return nullptr;
  const bool isCautious = strictness == Strictness::Vendor;
  // Even with the tensor's number in S27, the vendor keeps the field for the load.
  if (x.slot == Slot::Load && y.slot == Slot::Vpu &&
      (differ(Field::B, Field::D) || (isCautious && second.used.has(Field::C) &&
                                      (first.used.has(Field::B) || isTensorLoad(x.op)))))
    return "the LOAD slot's B and the VPU's D are one field";
  if (x.slot == Slot::Vpu && y.slot == Slot::Store &&
      (differ(Field::C, Field::C) || differ(Field::C, Field::Dest) ||
       (isCautious && first.used.has(Field::C) &&
        (second.used.has(Field::C) || second.used.has(Field::Dest)))))
    return "the VPU's C and the STORE slot's data or destination are one field";
  return nullptr;
}

const char* memoryClash(Op load, const Instruction& second, Strictness strictness) {
  const Op store = second.op;
  const bool loadsLocally = load == Op::LdL || isLocalVectorLoad(load) || isLookup(load);
  const bool storesLocally = store == Op::StL || isLocalVectorStore(store);
  if (loadsLocally && storesLocally)
    return "local memory has one port";
  constexpr uint8_t kDataCache = 0b10010;
  const bool sparesData = strictness != Strictness::Vendor && second.has(Switch::Caches) &&
                          (second.get(Switch::Caches) & kDataCache) == 0;
  if ((load == Op::LdG && (store == Op::StG || (is(store, OpClass::Cache) && !sparesData))) ||
      (load == Op::Prefetch && store == Op::StG))
    return "the data cache takes one request per bundle";
  if (strictness == Strictness::Vendor &&
      (loadsLocally || load == Op::LdG || load == Op::Prefetch) &&
      (storesLocally || store == Op::StG))
    return "scalar and local accesses are kept apart";
  return nullptr;
}

bool usesFloatBias(const Instruction& instruction) {
  const Op op = instruction.op;
  return (instruction.type == Type::F8_143 ||
          (op == Op::Convert && instruction.targetType() == Type::F8_143)) &&
         (is(op, OpClass::Rounds) || op == Op::Convert || op == Op::Nearbyint ||
          op == Op::ExtractExp || op == Op::FormFpNum);
}

/// What Gaudi2 keeps away from the instruction `y` in its STORE slot. Our compiler does on Gaudi3
/// too.
const char* storeSlotClash(const Instruction& x, const Instruction& y) {
  if (x.slot == Slot::Load && loadsVector(y.op) && (x.op != Op::LdG || x.dest.kind != Kind::S))
    return "beside a tensor load in the STORE slot, the LOAD slot may hold only a scalar LD_G";
  if (y.op == Op::Aso && (loadsVector(x.op) || isLookup(x.op)))
    return "ASO excludes vector loads and lookups";
  if (x.op == Op::Prefetch && is(y.op, OpClass::Cache) && y.op != Op::Aso)
    return "the data cache takes one request per bundle";
  if (isLookup(x.op) && (y.get(Switch::Caches) & 3 * kLookupCache) != 0)
    return "the lookup cache cannot be read while it is invalidated";
  if (x.slot == Slot::Vpu && usesFloatBias(x) && storesVector(y.op) && y.d.present())
    return "an atomic store excludes arithmetic on 1-4-3 floats";
  if (x.op == Op::Madd && x.c.kind == Kind::S && y.op == Op::StTnsrScalar && y.c.isImm())
    return "a MADD with a scalar addend excludes ST_TNSR_S of an immediate";
  return nullptr;
}

// Where the vendor's compiler enforces less than the rule that it cites, its code must still run.
// So the simulator's level stops at what it enforces, and our compiler keeps the whole rule.

const char* afterJump(Arch arch, const Instruction& jump, const Instruction& second,
                      unsigned distance, bool wholeRule) {
  const bool converts = isConvert(second.op) && (wholeRule || (second.op != Op::ConvertInt16 &&
                                                               second.op != Op::ConvertInt8 &&
                                                               second.op != Op::ConvertUint8));
  if (distance == 1 && arch != Arch::Gaudi3 && jump.isPredicated() && second.slot != Slot::Vpu)
    return "the bundle after a predicated jump may use only the VPU slot";
  if (distance < 3 && second.op == Op::Halt)
    return "at least two bundles lie between a jump and HALT";
  if (distance < 3 && (second.op == Op::Aso || (converts && second.slot == Slot::Spu)))
    return "an ASO or a scalar convert is at least 3 bundles after a jump";
  return nullptr;
}

bool avoidsCacheInvalidate(Arch arch, Op op, bool wholeRule) {
  return isTwoCycleLookup(arch, op) && (wholeRule || op != Op::Lookup);
}

const char* afterLookup(Arch arch, Op lookup, const Instruction& second, bool wholeRule) {
  if (second.op == Op::CacheInvalidate && avoidsCacheInvalidate(arch, lookup, wholeRule))
    return "CACHE_INVALIDATE may not directly follow a two-cycle lookup";
  if (second.slot == Slot::Store && loadsVector(second.op))
    return "a tensor load in the STORE slot may not directly follow a lookup";
  if (kBeforeGaudi2.has(arch) &&
      (wholeRule ? isLocalVectorStore(second.op) : second.op == Op::StLV))
    return "a local vector store may not directly follow a lookup";
  if (isTwoCycleLookup(arch, lookup) && (second.slot == Slot::Load || usesFieldD(second)))
    return "this lookup takes two cycles: the next bundle may have no LOAD instruction, and no VPU "
           "instruction that uses D";
  return nullptr;
}

const char* afterMmioStore(const Instruction& second, unsigned distance) {
  if (distance < 3 && usesRounding(second))
    return "the rounding mode may be used only 3 bundles after an MMIO store";
  if (distance < 2 && (second.op == Op::GenAddr || second.op == Op::Aso || loadsVector(second.op) ||
                       storesVector(second.op) || second.has(Switch::Mmio) || usesLfsr(second)))
    return "a tensor, MMIO, ASO or LFSR access may not directly follow an MMIO store";
  return nullptr;
}

bool isMmioStore(Arch arch, const Instruction& instruction) {
  return arch != Arch::Goya && instruction.op == Op::StL && instruction.has(Switch::Mmio);
}

} // namespace

const char* slotClash(Arch arch, const Instruction& x, const Instruction& y,
                      Strictness strictness) {
  if (x.isNop() || y.isNop())
    return nullptr;
  if (x.op == Op::Loop || y.op == Op::Loop)
    return "a LOOP takes the whole bundle";
  if (x.slot == y.slot)
    return "they need the same slot";
  if (x.slot > y.slot)
    return slotClash(arch, y, x, strictness);
  if (const char* rule = sharedFieldClash(arch, x, y, strictness))
    return rule;
  if (strictness == Strictness::Encoding)
    return nullptr;

  if (const char* rule = memoryClash(x.op, y, strictness))
    return rule;
  if (y.slot == Slot::Store &&
      (arch == Arch::Gaudi2 || (arch == Arch::Gaudi3 && strictness == Strictness::Vendor)))
    if (const char* rule = storeSlotClash(x, y))
      return rule;
  if (strictness == Strictness::Vendor && y.slot == Slot::Store && crossingScalar(y).present() &&
      crossingScalar(x).present())
    return "one scalar value reaches the vector pipe per bundle";
  if (x.slot == Slot::Load && y.slot == Slot::Vpu && crossingScalar(y).present()) {
    const Operand other = crossingScalar(x);
    const bool isLoad = isLocalVectorLoad(x.op);
    if (strictness == Strictness::Vendor
            ? other.present() || isLoad
            : other.present() && other != crossingScalar(y) && (arch == Arch::Goya || !isLoad))
      return "one scalar value reaches the vector pipe per bundle";
  }
  if (x.op == Op::Mul && x.dest.kind == Kind::I && y.slot == Slot::Store &&
      (y.op == Op::SetIndx || y.op == Op::PrmtIndx || y.op == Op::GenAddr || isTensorStore(y.op)))
    return "a multiply of index registers excludes the STORE slot's use of them";
  if (arch == Arch::Goya && usesLfsr(x) && usesLfsr(y))
    return "two accesses to the LFSR are at least 4 bundles apart";
  return nullptr;
}

const char* distanceRule(Arch arch, const Instruction& first, const Instruction& second,
                         unsigned distance, Strictness strictness) {
  if (second.isNop() || distance == 0 || strictness == Strictness::Encoding)
    return nullptr;
  if (arch == Arch::Goya && distance < 4 && usesLfsr(first) && usesLfsr(second))
    return "two accesses to the LFSR are at least 4 bundles apart";
  const bool wholeRule = strictness == Strictness::Vendor;
  if (isJump(first.op))
    return afterJump(arch, first, second, distance, wholeRule);
  if (isMmioStore(arch, first))
    return afterMmioStore(second, distance);
  if (first.op == Op::Udiv && second.op == Op::Halt && distance < 5)
    return "HALT is at least 5 bundles after a UDIV";
  if (kSinceGaudi2.has(arch) && (distance == 2 || distance == 3) &&
      (wholeRule ? isLocalVectorStore(first.op) && isLookup(second.op)
                 : first.op == Op::StLV && isTwoCycleLookup(arch, second.op)))
    return "a lookup may not come 2 or 3 bundles after a local vector store";
  if (kBeforeGaudi2.has(arch) && isTensorStore(first.op) && isTensorLoad(second.op) &&
      distance == 4)
    return "a tensor load may not come exactly 4 bundles after a tensor store";
  if (first.op == Op::Udiv4Step && second.op == Op::Udiv4Step && distance < 7)
    return "two UDIV_4STEPs are at least 7 bundles apart";
  if (distance > 1)
    return nullptr;
  if (isLookup(first.op))
    return afterLookup(arch, first.op, second, wholeRule);
  if (first.op == Op::CacheInvalidate && avoidsCacheInvalidate(arch, second.op, wholeRule))
    return "a two-cycle lookup may not directly follow CACHE_INVALIDATE";
  if (loadsVector(first.op) && loadsVector(second.op) && first.extent() != second.extent() &&
      (first.extent() == Extent::Low ||
       (first.extent() == Extent::High && second.extent() == Extent::Low)))
    return "a load of half a vector may not be directly followed by a load of the other half";
  return nullptr;
}

uint8_t forbiddenDistances(Arch arch, const Instruction& first, const Instruction& second,
                           Strictness strictness) {
  uint8_t distances = 0;
  if (startsDistanceRule(arch, first))
    for (unsigned distance = 1; distance <= kMaxRuleDistance; ++distance)
      if (distanceRule(arch, first, second, distance, strictness))
        distances |= 1 << distance;
  return distances;
}

bool startsDistanceRule(Arch arch, const Instruction& first) {
  const Op op = first.op;
  return isJump(op) || isLookup(op) ||
         (kBeforeGaudi2.has(arch) ? isTensorStore(op) : isLocalVectorStore(op)) ||
         isMmioStore(arch, first) || op == Op::Udiv4Step || op == Op::Udiv ||
         op == Op::CacheInvalidate || (loadsVector(op) && first.extent() != Extent::Whole) ||
         (arch == Arch::Goya && usesLfsr(first));
}

const char* delaySlotRule(Arch arch, const Instruction& instruction) {
  if (isJump(instruction.op) || instruction.op == Op::Loop || isLookup(instruction.op))
    return "the bundle after a LOOP may hold no jump, LOOP or lookup";
  if (arch == Arch::Goya && instruction.dest.kind == Kind::SP &&
      (instruction.op == Op::LdL || instruction.op == Op::LdG))
    return "on Goya the bundle after a LOOP may not load a scalar predicate";
  return nullptr;
}

} // namespace tw::tpc
