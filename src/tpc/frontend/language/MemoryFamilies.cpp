// The intrinsics that reach a memory, a table or the configuration space.
#include "tpc/frontend/language/Families.h"

#include "support/Text.h"

#include <algorithm>
#include <tuple>

namespace tw::tpc::frontend {
namespace {

constexpr const char* kAtomic = "f32 bf16 f16 h8 i32 u32 i16 u16 i8 u8";

void addScalarAccesses(Rows& rows) {
  add(rows, "$V $T_ld_l(uint32_t addr", kOptional, kAll, "s", Op::LdL);
  add(rows, "void $T_st_l(uint32_t addr, $V value", kStores, kAll, "s", Op::StL, "ac");
  add(rows, "__global void * @gen_addr(int5 inx, int8_t tensor", kOptional, "i32", "s", Op::GenAddr,
      "at");
  add(rows, "$V $T_ld_g(__global void * addr", kOptional, kAll, "s", Op::LdG);
  add(rows, "$V $T_ld_g(__global void * addr", kOptional, kNumbers, "v", Op::LdG);
  add(rows, "void $T_st_g(__global void * addr, $V value", kStores, kAll, "s", Op::StG, "ac");
  add(rows, "void @prefetch(__global void * a", kStores, "i32", "s", Op::Prefetch)
      .needs(Feature::TensorControl);
  for (const auto& [name, op] : Named{{"aso", Op::Aso},
                                      {"cache_flush", Op::CacheFlush},
                                      {"cache_invalidate", Op::CacheInvalidate}})
    add(rows, "void @" + name + '(', kStores, "i32", "s", op);
}

/// What came with Gaudi2: pointers that move, and scalars that go through the vector pipe.
void addNewerAccesses(Rows& rows) {
  const size_t first = rows.size();
  const auto advancing = [&](const std::string& head, const char* tail, const char* types,
                             std::string_view forms, Op op, std::string_view uses) {
    add(rows, head, tail, types, forms, op, uses).lowering = Lowering::Advance;
  };
  const std::string window = "addr, int8_t size, int8_t offset";
  add(rows, "$V $T_ld_g(__global void * addr", kOptional, kAll, "vm", Op::LdG);
  add(rows, "$V $T_ld_g_partial(__global void * " + window, kOptional, kNumbers, "b", Op::LdG,
      "ano");
  add(rows, "int5 @i_i32_ld_g(__global void * addr, int dimmask", kRequired, "i32", "s", Op::LdG,
      "ak")
      .lowering = Lowering::PerDimension;
  advancing("$V $T_ld_g_inc(__global $V ** addr", kOptional, kAll, "s", Op::LdG, "a");
  advancing("void $T_st_g_inc(__global $V ** addr, $V value", kStores, kAll, "s", Op::StG, "ac");
  advancing("$V $T_ld_g_inc_partial(__global void ** " + window, kOptional, kNumbers, "b", Op::LdG,
            "ano");
  advancing("int5 @i_i32_ld_g_inc(__global void ** addr, int dimmask", kRequired, "i32", "s",
            Op::LdG, "ak");
  advancing("void @update_addr(__global void ** addr, uint32_t_pair_t value", kStores, "i32", "s",
            Op::Mov, "ac");
  add(rows, "uint32_t_pair_t @get_addr(__global void * addr", kOptional, "i32", "s", Op::Mov);
  add(rows, "__global void * @__tw_set_addr(uint32_t_pair_t value", kRequired, "i32", "s", Op::Mov);

  const std::string at = "(int5 ndx, int8_t tensor, ";
  add(rows, "void $T_st_tnsr_s" + at + "$V value", kStores, kNumbers, "s", Op::StTnsrScalar, "atc");
  add(rows, "void $T_st_tnsr_s_rmw" + at + "$V value, int rmw", kStores, kAtomic, "s",
      Op::StTnsrScalar, "atcd");
  add(rows, "void @st_tnsr_s_hwr" + at + "squeeze_cntr sqz", kStores, "i32", "s", Op::StTnsrScalar,
      "atc");
  add(rows, "void @st_tnsr_s_hwr_rmw" + at + "squeeze_cntr sqz, int rmw", kStores, "i32", "s",
      Op::StTnsrScalar, "atcd");
  add(rows, "void @event(uint16_t a", kStores, "i32", "s", Op::Event);
  for (Family& row : std::span(rows).subspan(first))
    row.needs(Feature::GlobalAddressing);

  const char* masked = "int switches, bool256 predicate, bool polarity=0)";
  add(rows, "void v_$T_st_tnsr_sqz" + at + "int8_t sqz, $V value", masked, "f32 i32 u32", "-",
      Op::StTnsrSqueeze, "atqc")
      .needs(Feature::SqueezeCounters);
  add(rows, "void v_$T_st_tnsr_sqz_rmw" + at + "int8_t sqz, $V value, int rmw", masked,
      "f32 i32 u32", "-", Op::StTnsrSqueeze, "atqcd")
      .needs(Feature::SqueezeCounters);
  rows.emplace_back("void @reset_sqz_cntr(int8_t cntr_idx, int32_t val)", "i32", "s", Op::Mov, "qa",
                    Lowering::SetCounter)
      .needs(Feature::SqueezeCounters);
}

void addLocalVectors(Rows& rows) {
  for (const auto& [half, load, store] : {std::tuple{"", Op::LdLV, Op::StLV},
                                          {"_low", Op::LdLVLow, Op::StLVLow},
                                          {"_high", Op::LdLVHigh, Op::StLVHigh}}) {
    const std::string loads = concat("$V $T_ld_l_v", half, "(uint32_t addr"),
                      stores = concat("void $T_st_l_v", half, "(uint32_t addr, $V value");
    add(rows, loads, kOptional, kAll, load == Op::LdLV ? "p" : "b", load);
    add(rows, loads, kOptional, kAll, "m", load).needs(Feature::TensorControl);
    add(rows, stores, kStores, kAll, "v", store, "ac");
    add(rows, stores, kStores, "f8 h8", "p", store, "ac");
    add(rows, stores, kStores, kAll, "m", store, "ac").needs(Feature::GlobalAddressing);
  }
}

/// One extent of a tensor access, through a descriptor or at an address.
void addTensorAccesses(Rows& rows, const char* half, Op load, Op store, bool isDirect) {
  const bool isWhole = load == Op::LdTnsr;
  const char* window = ", int8_t size, int8_t offset";
  const auto row = [&](Op op, const char* kind, const std::string& more, const char* types,
                       std::string_view forms, const char* uses, Archs archs) {
    const std::string head = concat(
        op == load ? "$V $T_ld_tnsr" : "void $T_st_tnsr", half, kind,
        isDirect ? "_direct(uint32_t addr1, uint32_t addr2" : "(int5 ndx, int8_t tensor", more);
    Family& made = add(rows, head, op == load ? kOptional : kStores, types, forms, op);
    made.uses = concat(isDirect ? "ab" : "at", uses);
    made.archs = archs;
    if (!isDirect)
      return;
    made.implies(Switch::Extent, Instruction{.op = op}.extent()).needs(Feature::GlobalAddressing);
    made.op = op == load ? Op::LdDirect : Op::StDirect;
  };
  const Archs controlled = having(Feature::TensorControl);
  row(load, "", "", kAll, "p", "", kEveryArch);
  row(load, "", "", kAll, "m", "", controlled);
  if (isWhole && isDirect) { // The vendor's header gives this one the mask of another width.
    row(load, "_partial", window, "h8", "m", "no", controlled);
    rows.back().mask = "bool128";
  }
  row(load, "_partial", window, kAll, "b", "no",
      isWhole ? controlled : having(Feature::GlobalAddressing));
  row(store, "", ", $V value", kAll, "v", "c", kEveryArch);
  row(store, "_rmw", ", $V value, int rmw", kAtomic, "v", "cd", controlled);
  if (!isWhole)
    return;
  row(store, "_partial", concat(", $V value", window), kAll, "v", "cno", controlled);
  row(store, "_partial_rmw", concat(", $V value, int rmw", window), kAtomic, "v", "cdno",
      controlled);
}

void addTables(Rows& rows) {
  add(rows, "$U_$V_pair_t $T_get_lut_entry_and_interval_start($V src, int8_t shift", kOptional,
      kWideFloats, "b", Op::GetLutEntry, "am");
  const auto lookup = [&](const std::string& head, const char* types, Op op) -> Family& {
    return add(rows, head + " a, int fid", kRequired, types, "v", op, "aF");
  };
  lookup("$V $T_lookup($X", "f32 i32 u32 i16 u16 i8", Op::Lookup);
  lookup("$V $T_lookup(uint64", "bf16 f16", Op::Lookup);
  lookup("$V $T_lookup_c0($X", "f32 i32 u32 i16 u16 i8", Op::LookupC0)
      .needs(Feature::SubLaneLookups);
  lookup("$P $T_lookup_c1c2($X", "f32 i16 u16 i8", Op::LookupC1C2).needs(Feature::SubLaneLookups);
  lookup("$V $T_lookup_1c($X", "f32 bf16 f16 i32 u32 i16 u16", Op::LookupC0)
      .needs(Feature::WholeLaneLookups);
  lookup("$P $T_lookup_2c($X", "f32 bf16 f16 i32 u32 i16 u16", Op::LookupC1C2)
      .needs(Feature::WholeLaneLookups);
}

void addConfiguration(Rows& rows) {
  const auto word = [&](const std::string& name, const std::string& type, const std::string& place,
                        const std::string& value, Lowering lowering) {
    const std::string_view uses =
        std::string_view("tkc").substr(0, std::ranges::count(place, ' ') / 2 + !place.empty());
    const std::string_view storing = std::array{"c", "tc", "tkc"}[uses.size()];
    rows.push_back(
        {"$V get_" + name + '(' + place + ')', type, "-", Op::LdL, std::string(uses), lowering});
    rows.push_back(
        {"void set_" + name + '(' + place + (place.empty() ? "$V " : ", $V ") + value + ')', type,
         "-", Op::StL, std::string(storing), lowering});
  };
  word("dim_size", "u32", "int32_t a, uint32_t dim", "value", Lowering::DimSize);
  word("dim_stride", "u32", "int32_t a, uint32_t dim", "value", Lowering::DimStride);
  for (const LaneNames& lane : laneTypes())
    if (!kSmallFloats.has(lane.type))
      word("pad_value_" + std::string(lane.type == Type::BF16 ? lane.scalar : lane.stem),
           std::string(lane.tag), "int32_t a", "value", Lowering::Padding);
  word("semaphore_value", "i32", "", "val", Lowering::Semaphore);
  word("csr_value", "i32", "", "val", Lowering::RoundingMode);
  word("convert_csr_value", "i32", "", "val", Lowering::ConversionRounding);
  word("tensor_hwpref_stride", "u32", "int32_t tensor", "value", Lowering::PrefetchStride);
  for (Family& row : std::span(rows).last(2))
    row.needs(Feature::GlobalAddressing);
  uint8_t size = 0;
  for (const char* entries : {"32", "64", "128", "256"})
    rows.emplace_back(concat("void set_lut_", entries, "(int32_t tensor)"), "u32", "-", Op::StL,
                      "t", Lowering::UserTable)
        .needs(Feature::UserTables)
        .implies(Switch::Variant, size++);
}

} // namespace

void addMemory(Rows& rows) {
  for (const auto addRows :
       {addScalarAccesses, addNewerAccesses, addLocalVectors, addTables, addConfiguration})
    addRows(rows);
  for (const bool isDirect : {false, true}) {
    addTensorAccesses(rows, "", Op::LdTnsr, Op::StTnsr, isDirect);
    addTensorAccesses(rows, "_low", Op::LdTnsrLow, Op::StTnsrLow, isDirect);
    addTensorAccesses(rows, "_high", Op::LdTnsrHigh, Op::StTnsrHigh, isDirect);
  }
}

} // namespace tw::tpc::frontend
