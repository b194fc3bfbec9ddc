// The compute kernel's side of a program on lines: this member's part of a line, and the steps from
// its tiles to a statistic of the whole line. A step works on slot 0 unless it is told another, and
// may use slot 1 for itself.
#pragma once

#include "api/compute/binary_max_min.h"
#include "api/compute/transpose.h"
#include "vectors.h"
#include "walk/tiles.h"

#include "records.h"

namespace lines {

using walk::bitsOf, walk::kResult, walk::load;

constexpr uint32_t kInput = 0;
constexpr uint32_t kSide = 32;
/// That of the numbers in DST and of statistics: Float32, Int32 or UInt32.
constexpr DataFormat kFormat = DataFormat::NUMBER_FORMAT;
constexpr bool kIsFloat = kFormat == DataFormat::Float32;
constexpr bool kOverRows = OVER_ROWS;
constexpr bool kOverColumns = OVER_COLUMNS;
constexpr bool kFlat = FLAT_LINES;
constexpr bool kResident = RESIDENT_LINES;
constexpr bool kInTeam = IN_TEAM;
/// The kernel's own common runtime arguments begin here.
constexpr uint32_t kOwnArguments = kPlanWords;

/// Where a total lies once its tile has been folded.
constexpr Form kFolded = kOverRows || kOverColumns ? Form::Row : Form::Whole;
/// How a line's statistic covers the line's tiles.
constexpr BroadcastType kSpread = kOverColumns
                                      ? (kOverRows ? BroadcastType::SCALAR : BroadcastType::COL)
                                      : (kOverRows ? BroadcastType::ROW : BroadcastType::NONE);

/// The bits of the value that changes nothing.
template <Fold How>
constexpr uint32_t identity() {
  constexpr uint32_t kLeast = kFormat == DataFormat::Int32 ? 0x80000000 : 0;
  if (How == Fold::Max)
    return kIsFloat ? bitsOf(-__builtin_inff()) : kLeast;
  if (How == Fold::Min)
    return kIsFloat ? bitsOf(__builtin_inff()) : ~kLeast;
  return How == Fold::Sum ? 0 : (kIsFloat ? bitsOf(1) : 1);
}

/// Folds the next slot into `slot`, element by element.
template <Fold How>
inline void combine(uint32_t slot = 0) {
  constexpr bool kMax = How == Fold::Max;
  const uint32_t next = slot + 1;
  if constexpr (How == Fold::Sum && kIsFloat) {
    add_binary_tile_init();
    add_binary_tile<DstRoundingMode::NearestEven>(slot, next, slot);
  } else if constexpr (How == Fold::Sum) {
    add_int_tile_init();
    add_int_tile<DataFormat::Int32>(slot, next, slot);
  } else if constexpr (How == Fold::Product && kIsFloat) {
    SFPU(mul_binary_tile, slot, next, slot);
  } else if constexpr (How == Fold::Product) {
    mul_int_tile_init<DataFormat::Int32>();
    mul_int_tile<DataFormat::Int32>(slot, next, slot);
  } else if constexpr (kIsFloat) {
    kMax ? SFPU(binary_max_tile, slot, next, slot) : SFPU(binary_min_tile, slot, next, slot);
  } else if constexpr (kFormat == DataFormat::Int32) {
    kMax ? SFPU(binary_max_int32_tile, slot, next, slot)
         : SFPU(binary_min_int32_tile, slot, next, slot);
  } else {
    kMax ? SFPU(binary_max_uint32_tile, slot, next, slot)
         : SFPU(binary_min_uint32_tile, slot, next, slot);
  }
}

/// After a load, for a maximum or a minimum. Only float32 can bring a NaN into a 32-bit DST.
template <Fold How>
inline void orientNans([[maybe_unused]] uint32_t slot) {
  if constexpr (INPUT_IS_FLOAT32 && (How == Fold::Max || How == Fold::Min))
    ON_VECTORS(slot, vectors::orientNans<How>);
}

/// Ends the section of DST, and pushes slot 0 in the result's format.
inline void storeResult() {
  if constexpr (DST_ACCUM_MODE)
    walk::storeResult<kFormat>();
  else
    store(kResult);
}

/// Ends the section of DST, and pushes slot 0 to one buffer and another slot to a second.
inline void storeBoth(uint32_t buffer, uint32_t slot, uint32_t second) {
  tile_regs_commit();
  cb_reserve_back(buffer, 1);
  cb_reserve_back(second, 1);
  tile_regs_wait();
  pack_reconfig_data_format(buffer);
  pack_tile(0, buffer);
  pack_reconfig_data_format(second);
  pack_tile(slot, second);
  tile_regs_release();
  cb_push_back(buffer, 1);
  cb_push_back(second, 1);
}

inline void loadTransposed(uint32_t buffer, uint32_t index, uint32_t slot) {
  reconfig_data_format_srca(buffer);
  transpose_init(buffer);
  transpose_tile(buffer, index, slot);
}

/// Begins a section of DST with the transposition of the tile that `kStaged` is getting.
inline void reloadTransposed() {
  tile_regs_acquire();
  cb_wait_front(kStaged, 1);
  loadTransposed(kStaged, 0, 0);
  cb_pop_front(kStaged, 1);
}

inline void transposeSlot() {
  store(kStaged);
  reloadTransposed();
}

/// Brings a folded statistic to where `kSpread` takes it from.
inline void unfold() {
  if constexpr (kSpread == BroadcastType::COL)
    transposeSlot();
}

template <Finish What, Form Where = kFolded>
inline void finish([[maybe_unused]] const Finishing& with, [[maybe_unused]] uint32_t slot = 0) {
  if constexpr (What != Finish::None)
    ON_VECTORS(slot, (vectors::finish<What, Where>), with);
}

struct Part {
  const Plan plan = commonRecord<Plan>(0);
  const Member member = ownMember();
  mutable uint32_t exchanged = 0;

  /// Waits for a tile of an operand, and has `use` take it from the index that it is given.
  template <typename Use>
  static void takeWith(uint32_t buffer, uint32_t tile, Use use) {
    cb_wait_front(buffer, kResident ? tile + 1 : 1);
    use(kResident ? tile : 0);
    if constexpr (!kResident)
      cb_pop_front(buffer, 1);
  }

  template <BroadcastType Spread = BroadcastType::NONE>
  static void take(uint32_t buffer, uint32_t tile, uint32_t slot) {
    takeWith(buffer, tile, [&](uint32_t index) { load<Spread>(buffer, index, slot); });
  }

  /// After the last use of a line in a buffer.
  void release(uint32_t buffer) const {
    if constexpr (kResident) {
      cb_wait_front(buffer, plan.pitch);
      cb_pop_front(buffer, plan.pitch);
    }
  }

  /// After the last tile of a line has gone into a buffer that holds it whole.
  void complete(uint32_t buffer) const {
    if (member.count != plan.pitch) {
      cb_reserve_back(buffer, plan.pitch - member.count);
      cb_push_back(buffer, plan.pitch - member.count);
    }
  }

  /// After a result for each position of a line.
  void completeResults() const {
    if constexpr (RESULTS_IN_SHARD)
      complete(kResult);
  }

  bool hasPaddedColumns(uint32_t tile) const {
    return kOverColumns && plan.columnsPeriod != 0 &&
           (plan.place(member.first + tile) + 1) % plan.columnsPeriod == 0;
  }
  bool hasPaddedRows(uint32_t tile) const {
    return kOverRows && plan.rowsPeriod != 0 &&
           plan.place(member.first + tile) % plan.rowsPeriod >= plan.rowsPeriod - plan.rowTiles;
  }

  /// Puts `bits` in the padding that lies along the line.
  void replacePadding(uint32_t tile, [[maybe_unused]] uint32_t slot,
                      [[maybe_unused]] uint32_t bits) const {
    if (hasPaddedColumns(tile)) {
      if constexpr (kFlat)
        ON_VECTORS(slot, vectors::keepFirst<kFormat>, plan.realColumns, bits);
      else
        ON_VECTORS(slot, vectors::keepColumns<kFormat>, plan.realColumns, bits);
    }
    if (hasPaddedRows(tile))
      ON_VECTORS(slot, vectors::keepRows<kFormat>, plan.realRows, bits);
  }

  /// After this member's folded total has gone to `kPartial`: begins a section of DST with that of
  /// the team's first `counted` members.
  template <Fold How>
  void receive([[maybe_unused]] uint32_t counted) const {
    constexpr uint32_t kInTile = kFolded == Form::Row ? kSide : 1;
    tile_regs_acquire();
    if (LEADER_DELIVERS && member.rank != 0 &&
        ++exchanged == plan.exchanges * (member.endLine - member.firstLine)) {
      ON_VECTORS(0, vectors::fill<kFormat>, 0); // The writer drops what comes of it.
      return;
    }
    cb_wait_front(kGathered, plan.gatheredTiles);
    for (uint32_t tile = 0; tile == 0 || tile * kInTile < counted; ++tile) {
      load(kGathered, tile, tile != 0);
      if ((tile + 1) * kInTile > counted)
        ON_VECTORS(tile != 0, vectors::keepRows<kFormat>, counted - tile * kInTile,
                   identity<How>());
      if (tile != 0)
        combine<How>();
    }
    cb_pop_front(kGathered, plan.gatheredTiles);
    if constexpr (kFolded == Form::Row)
      ON_VECTORS(0, (vectors::foldDown<How, kFormat>), counted < kSide ? counted : kSide);
  }

  /// Folds the tile along the line's axes, and then with the totals of the team.
  template <Fold How>
  void foldTile(uint32_t counted) const {
    if constexpr (kOverRows)
      ON_VECTORS(0, (vectors::foldDown<How, kFormat>), kSide);
    if constexpr (kOverColumns) {
      transposeSlot();
      ON_VECTORS(0, (vectors::foldDown<How, kFormat>), kSide);
    }
    if constexpr (kInTeam) {
      store(kPartial);
      receive<How>(counted);
    }
  }

  /// Begins a section of DST with the folded total of what `value(tile, slot)` puts in a slot. That
  /// may use slots 2 and 3 as well.
  template <Fold How, typename Value>
  void total(Value value, uint32_t counted) const {
    tile_regs_acquire();
    for (uint32_t tile = 0; tile < member.count; ++tile) {
      value(tile, tile != 0);
      replacePadding(tile, tile != 0, identity<How>());
      if (tile != 0)
        combine<How>();
    }
    foldTile<How>(counted);
  }
};

} // namespace lines
