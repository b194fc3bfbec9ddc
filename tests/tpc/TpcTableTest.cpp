// Walks the TPC instruction table, checks its timing against the vendor's figures, and feeds the
// decoder, the assembler and the object reader seeded rubbish.
#include "tpc/asm/Assembler.h"
#include "tpc/asm/Disassembler.h"
#include "tpc/isa/Layout.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>

namespace tw::tpc {
namespace {

class Random {
public:
  explicit Random(uint32_t seed) : engine(seed) {}
  uint32_t below(uint64_t end) { return static_cast<uint32_t>(engine() % end); }

  template <class Enum>
  Enum member(Set<Enum> set) {
    while (true)
      if (const auto candidate = static_cast<Enum>(below(32)); set.has(candidate))
        return candidate;
  }

  Operand operand(Arch arch, const OperandForm& form) {
    if (form.coding == OperandForm::Coding::Implied)
      return form.option.empty() || below(2) ? form.implied() : Operand{};
    while (form.registers != 0 && form.kinds.has(Kind::H))
      if (const uint32_t number = below(32); form.registers >> number & 1)
        return Operand::reg(Kind::H, number);
    Kind kind = member(form.kinds);
    while (!takes(arch, form, kind))
      kind = member(form.kinds);
    if (kind == Kind::Imm)
      return Operand::imm(
          below(uint64_t{1} << (form.coding == OperandForm::Coding::Code ? 32 : form.bits.width)));
    if (fileSize(kind) == 0)
      return Operand::reg(kind, kLfsr + below(kind == Kind::VSpecial ? 5 : 2));
    return asWritten(arch, Operand::reg(kind, below(fileSize(arch, kind) / form.count) * form.count,
                                        form.count));
  }

  Instruction instruction(Arch arch, const Form& form) {
    Instruction made{.op = form.op, .slot = form.slot, .type = member(form.on(arch).types)};
    for (const OperandForm& expected : form.operands)
      made[expected.role] = operand(arch, expected);
    // The sources of a vector instruction share one immediate and one scalar.
    const Kinds scalars{Kind::S, Kind::SSpecial};
    for (const Role from : {Role::A, Role::B, Role::C})
      for (const Role to : {Role::B, Role::C, Role::D})
        if (form.slot == Slot::Vpu &&
            ((made[from].isImm() && made[to].isImm()) ||
             (scalars.has(made[from].kind) && scalars.has(made[to].kind))))
          made[to] = made[from];
    if (form.op == Op::Loop)
      made.d = Operand::imm(kBundleBytes * (1 + below(2047)));
    for (const SwitchForm& option : form.switches)
      if (option.appliesTo(arch, made.type))
        made.set(option.which,
                 made.get(option.which) |
                     (option.choices.empty() ? below(option.limit + 1) << option.part
                                             : option.choices[below(option.choices.size())].value));
    if (!form.predicates.empty() && below(2)) {
      made.predicate = Operand::reg(member(form.predicates), 1 + below(15));
      made.polarity = below(2) != 0;
    }
    return made;
  }

  Bundle bundle(Arch arch) {
    Bundle made;
    for (int i = 0; i < 6; ++i) {
      const Form& form = allForms()[below(allForms().size())];
      if (!form.existsOn(arch))
        continue;
      const Instruction candidate = instruction(arch, form);
      if (std::ranges::none_of(made.slots, [&](const Instruction& other) {
            return slotClash(arch, other, candidate, Strictness::Encoding) != nullptr;
          }))
        made[form.slot] = candidate;
    }
    return made;
  }

  Object object(Arch arch, size_t bundles) {
    Object made{.metadata = Metadata::of(arch)};
    made.metadata->scalarLd = below(1 << 16);
    for (size_t i = 0; i < bundles; ++i)
      for (const uint8_t byte : encode(arch, bundle(arch)))
        made.text.push_back(byte);
    return made;
  }

private:
  std::mt19937_64 engine;
};

TEST(TpcTable, EveryRowComesBackFromItsBytesAndFromItsText) {
  Random random(1);
  for (const Arch arch : kArchs)
    for (const Form& form : allForms())
      for (int i = 0; form.existsOn(arch) && i < 30; ++i) {
        Bundle bundle;
        const Instruction& made = bundle[form.slot] = random.instruction(arch, form);
        const std::string text = toText(arch, made);
        SCOPED_TRACE(text);
        ASSERT_EQ(findForm(arch, made), &form) << "two rows overlap";
        ASSERT_TRUE(decode(arch, encode(arch, bundle)).bundle == bundle);
        ASSERT_TRUE(parseInstruction(arch, text, form.slot) == made);
        ASSERT_EQ(destCount(arch, made), made.dest.count);
      }
}

TEST(TpcTable, EveryOperationHasARow) {
  for (size_t op = 0; op < kOpCount; ++op)
    EXPECT_FALSE(formsOf(static_cast<Op>(op)).empty()) << op;
}

TEST(TpcTable, SlotsThatDoNotClashDoNotDisturbEachOther) {
  Random random(2);
  for (const Arch arch : kArchs)
    for (int i = 0; i < 4000; ++i) {
      const Bundle bundle = random.bundle(arch);
      ASSERT_TRUE(decode(arch, encode(arch, bundle)).bundle == bundle) << i;
    }
}

unsigned distance(Arch arch, std::string_view first, std::string_view second) {
  const Write write = effects(arch, parseInstruction(arch, first)).write;
  unsigned longest = 0;
  for (const Read& read : effects(arch, parseInstruction(arch, second)).reads)
    if (read.reg.kind == write.reg.kind && read.reg.value == write.reg.value &&
        (read.dims & write.dims) != 0)
      longest = std::max(longest, latency(write.producer, read.consumer));
  return longest;
}

TEST(TpcTiming, LatenciesAreTheVendors) {
  struct Pair {
    std::string_view first, second;
    unsigned goya, gaudi;
  };
  for (const auto& [first, second, goya, gaudi] :
       std::vector<Pair>{{"add.f32 V0, V1, V2", "max.f32 V3, V0, V1", 6, 4},
                         {"mac.f32 V0, V1, V2", "mac.f32 V0, V1, V2", 6, 4},
                         {"mul.f32 V0, V1, V2", "mac.f32 V3, V0, V2", 6, 6},
                         {"mac.i16 D0, V2, V3", "mac.i16 D0, V2, V3", 4, 4},
                         {"mul.f32 V0, V1, V2", "sel_eq.f32 V3, V1, V2, V0, V1", 5, 5},
                         {"shuffle.u8 V0, V1, V2", "not.u8 V1, V0", 5, 5},
                         {"mul.f32 V0, V1, V2", "st_tnsr 1, I2, V0", 1, 1},
                         {"mul.f32 S0, S1, S2", "add.f32 V0, V1, S0", 1, 1},
                         {"add.i32 S0, S1, S2", "st_l 4, S0", 7, 7},
                         {"add.i32 S0, S1, S2", "loop 0, 8, S0, <, .+256", 5, 5},
                         {"gen_addr AD0, 1, I2", "ld_g S0, AD0", 7, 7},
                         {"gen_addr AD0, 1, I2", "ld_g V0, AD0", 1, 1},
                         {"set_indx I2, b00010, 1", "ld_tnsr V0, 1, I2", 1, 1},
                         {"set_indx I2, b00010, 1", "mov_irf_dim 1 S0, I2", 2, 2},
                         {"set_indx I2, b00010, 1", "mov_irf_dim 0 S0, I2", 0, 0},
                         {"mul.i32 b00010 I2, 3, I3", "ld_tnsr V0, 1, I2", 4, 4},
                         {"cmp_eq.i32 SP1, S0, 1", "mov V0, V1, SP1", 1, 1},
                         {"cmp_eq.i32 SP1, S0, 1", "jmpr .+64, SP1", 2, 2},
                         {"ld_l SP1, 0", "ld_l S0, 4, SP1", 5, 5},
                         {"cmp_eq.i32 SP1, S0, 1", "aso vpu SP1", 3, 5},
                         {"cmp_eq.i32 SP1, S0, 1", "lookup V0, V1, 2, SP1", 1, 3},
                         {"cmp_eq.i32 VP1, V0, 1", "mov V0, V1, VP1", 2, 2}}) {
    EXPECT_EQ(distance(Arch::Goya, first, second), goya) << first << " / " << second;
    EXPECT_EQ(distance(Arch::Gaudi, first, second), gaudi) << first << " / " << second;
  }
  EXPECT_EQ(distance(Arch::Gaudi, "mul.bf16 acc_fp32 D0, V2, V3", "mac.f32 V0, V2, V3"), 6U);
  EXPECT_EQ(distance(Arch::Gaudi, "lookup_1c V0, V1, 2", "not.u8 V1, V0"), 5U);
  EXPECT_EQ(distance(Arch::Gaudi, "mov.i32 S27, 1", "ld_tnsr V0, S27, I2"), 7U);
}

TEST(TpcFuzz, AnyBytesAreListedAndTheListingAssembles) {
  Random random(3);
  for (const Arch arch : kArchs) {
    Object object = random.object(arch, 3000);
    for (size_t i = 0; i < object.text.size(); ++i) // From all noise to a flipped bit or two.
      if (random.below(1 + i / 2000) == 0)
        object.text[i] ^= i < 2000 ? random.below(256) : 1 << random.below(8);
    if (has(arch, Feature::Compression)) {
      assemble(arch, disassemble(arch, object), "halves.s");
      for (size_t at = 0; at < object.text.size(); at += kBundleBytes)
        object.text[at] &= ~1;
    }
    const Object again = assemble(arch, disassemble(arch, object), "noise.s");
    ASSERT_EQ(again.text.size(), object.text.size());
    EXPECT_TRUE(again.metadata == object.metadata);
    for (size_t at = 0; at < object.text.size(); at += kBundleBytes) {
      const auto before = std::span(object.text).subspan(at).first<kBundleBytes>();
      const Decoded decoded = decode(arch, before);
      const auto after = std::span(again.text).subspan(at).first<kBundleBytes>();
      ASSERT_TRUE(decoded.error.empty() ? toText(arch, decode(arch, after).bundle[Slot::Vpu]) ==
                                              toText(arch, decoded.bundle[Slot::Vpu])
                                        : std::ranges::equal(before, after))
          << at;
    }
  }
}

TEST(TpcFuzz, DamagedTextIsAssembledOrRefusedAtALine) {
  Random random(4);
  const std::string alphabet("VSIPAD019xb_e.,;:!=-+<>{}[]|/*%\"\\ \t\r\n\xff\0", 39);
  unsigned refused = 0, rounds = 4000;
  for (unsigned round = 0; round < rounds; ++round) {
    const Arch arch = kArchs[round % kArchs.size()];
    Object object = random.object(arch, 2);
    object.files = {"a \"b\".c"};
    object.parameters = {{{"x", Type::F32}}};
    std::string text = disassemble(arch, object, {.sourceDirectives = true});
    for (uint32_t edits = round % 50 == 0 ? 300 : 1 + random.below(3); edits != 0; --edits) {
      const size_t at = random.below(text.size() + 1);
      text.replace(at, random.below(3),
                   random.below(4) ? alphabet.substr(random.below(alphabet.size()), 1)
                                   : text.substr(random.below(text.size()), random.below(20)));
    }
    try {
      assemble(arch, text, "fuzz.s");
    } catch (const Error& error) {
      ++refused;
      ASSERT_TRUE(error.diagnostic().location.known()) << text;
    }
  }
  EXPECT_GT(refused, rounds / 2);
  EXPECT_LT(refused, rounds);
}

TEST(TpcFuzz, DamagedObjectsAreReadOrRefusedByName) {
  Random random(5);
  const std::string whole =
      writeObject(assemble(Arch::Gaudi, ".parameters tensor x\nmain: nop; jmpr main\nhalt", "k.s"));
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(readObject(std::string_view(whole).substr(0, size), "k.o"), Error) << size;
  for (int round = 0; round < 10000; ++round) {
    std::string bytes = whole;
    for (int i = 0; i < 3; ++i)
      bytes[random.below(bytes.size())] = static_cast<char>(random.below(256));
    try {
      disassemble(Arch::Gaudi, readObject(bytes, "k.o"), {.sourceDirectives = true});
    } catch (const Error& error) {
      ASSERT_NE(error.diagnostic().message.find("'k.o'"), std::string::npos);
    }
  }
}

TEST(TpcObject, SourceLinesAndParametersSurviveTheFileAndTheListing) {
  const Object first = assemble(Arch::Goya,
                                ".parameters tensor in, f32 scale\n"
                                "nop; mov.i32 S0, 1\n"
                                ".file 7 \"my dir/k\\\"1.c\"\n"
                                ".loc 7 12 3\n"
                                ".loc 7 14 VPU\n"
                                "nop; mov.i32 S1, 1; mov V0, V1\n",
                                "k.s");
  const std::string listing =
      disassemble(Arch::Goya, readObject(writeObject(first), "k.o"), {.sourceDirectives = true});
  for (const Object& object : {first, assemble(Arch::Goya, listing, "listing.s")}) {
    EXPECT_EQ(object.locate(0, Slot::Spu), (SourceLocation{"k.s", 2, 6}));
    EXPECT_EQ(object.locate(1, Slot::Spu), (SourceLocation{"my dir/k\"1.c", 12, 3}));
    EXPECT_EQ(object.locate(1, Slot::Vpu), (SourceLocation{"my dir/k\"1.c", 14, 0}));
    EXPECT_FALSE(object.locate(1, Slot::Load).known());
    const std::vector<Parameter> parameters = object.parameters.value_or(std::vector<Parameter>{});
    ASSERT_EQ(parameters.size(), 2U);
    EXPECT_EQ(parameters[0].type, Type::None);
    EXPECT_EQ(parameters[1].name, "scale");
  }
}

} // namespace
} // namespace tw::tpc
