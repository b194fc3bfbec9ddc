// The SFPU's sorting networks. Each column of slots 0 and 1 is a sequence of 64 values, whose
// indices lie in slots 2 and 3 and move with them. A direction of 0 is descending.
//
// Ties fall as the network has it, unless one of three ways makes it stable: `Stable` compares the
// indices too, `Fused` sorts keys that hold a bfloat16 above its index, and `Stamped` sorts values
// whose lowest bits hold their rank.
#pragma once

#include "api/compute/compute_kernel_api.h"
#include "tilewright/topk_calls.h"

namespace ckernel {

enum class TopkTieOrder : uint8_t { Unset, Ascending, Descending };

constexpr TopkTieOrder topk_tie_order_from_global_direction(bool descending) {
  return descending ? TopkTieOrder::Descending : TopkTieOrder::Ascending;
}

} // namespace ckernel

namespace tw {

ALWI void sortCall(abi::SortCall call, uint32_t options, uint32_t dst, uint32_t p = 0,
                   uint32_t q = 0, uint32_t r = 0, uint32_t s = 0, uint32_t t = 0) {
  MATH(host::vectorSort(static_cast<uint32_t>(call), options, dst, p, q, r, s, t));
}

template <bool Stable, bool Wide, bool Fused, bool Stamped, TopkTieOrder Ties>
constexpr uint32_t sortMode() {
  static_assert(!Stable || Ties != TopkTieOrder::Unset, "stable_sort needs a tie_order");
  static_assert(Stable + Fused + Stamped <= 1,
                "stable_sort, fused and rank_stamped exclude one another");
  static_assert(Wide || !(Fused || Stamped), "fused and rank_stamped need a 32-bit DST");
#if defined(TOPK_UINT16_FP32_DEST) && TOPK_UINT16_FP32_DEST
  static_assert(Stable != Stable, "TOPK_UINT16_FP32_DEST is not supported");
#endif
  return Stable * abi::kSortStable | (Ties == TopkTieOrder::Descending) * abi::kSortTiesDescend |
         Fused * abi::kSortFused | Stamped * abi::kSortStamped |
         (Wide != DST_ACCUM_MODE) * abi::kSortOtherWidth;
}

template <bool Largest, uint32_t TagBits = 16>
constexpr uint32_t sortTags() {
  static_assert(TagBits >= 6 && TagBits <= 16, "a rank tag has 6 to 16 bits");
  return Largest * abi::kSortLargest | TagBits << abi::kSortTagShift;
}

} // namespace tw

namespace ckernel {

template <bool Fused = false, bool Stamped = false, uint32_t TagBits = 16>
ALWI void topk_tile_init() {
  tw::sortCall(tw::abi::SortCall::Init,
               tw::sortMode<false, DST_ACCUM_MODE, Fused, Stamped, TopkTieOrder::Unset>(), 0);
}

/// Phase p leaves runs of 2^(p + 1) in order, in alternating directions. The steps count only if
/// there is one phase.
template <bool Stable = false, bool Wide = DST_ACCUM_MODE, bool Fused = false, bool Stamped = false,
          TopkTieOrder Ties = TopkTieOrder::Unset>
ALWI void topk_local_sort(uint32_t dst, int direction, int lastPhase, int firstPhase = 0,
                          int endStep = 0, int firstStep = 0) {
  tw::sortCall(tw::abi::SortCall::LocalSort, tw::sortMode<Stable, Wide, Fused, Stamped, Ties>(),
               dst, direction, lastPhase, firstPhase, endStep, firstStep);
}

/// Of two runs of `k`, the first gets the larger element of each place, or the `Smallest`.
template <bool Smallest = false, bool Stable = false, bool Wide = DST_ACCUM_MODE,
          bool Fused = false, bool Stamped = false, TopkTieOrder Ties = TopkTieOrder::Unset,
          uint32_t TagBits = 16>
ALWI void topk_merge(uint32_t dst, int round, int k) {
  tw::sortCall(tw::abi::SortCall::Merge,
               tw::sortMode<Stable, Wide, Fused, Stamped, Ties>() |
                   tw::sortTags<!Smallest, TagBits>(),
               dst, round, k);
}

/// Puts the runs that a merge has left in order again.
template <bool Stable = false, bool Wide = DST_ACCUM_MODE, bool Fused = false, bool Stamped = false,
          TopkTieOrder Ties = TopkTieOrder::Unset>
ALWI void topk_rebuild(uint32_t dst, bool direction, int round, int k, int logK, int skipSecond) {
  tw::sortCall(tw::abi::SortCall::Rebuild, tw::sortMode<Stable, Wide, Fused, Stamped, Ties>(), dst,
               direction, round, k, logK, skipSecond);
}

template <bool Largest>
ALWI void topk_fuse_tile(uint32_t dst) {
  tw::sortCall(tw::abi::SortCall::Fuse, tw::sortTags<Largest>(), dst);
}

/// The indices are left ready to be packed as uint16.
template <bool Largest>
ALWI void topk_defuse_tile(uint32_t dst, uint32_t tiles) {
  tw::sortCall(tw::abi::SortCall::Defuse, tw::sortTags<Largest>(), dst, tiles);
}

template <bool Largest, uint32_t TagBits = 16>
ALWI void topk_stamp_tile_rank_range(uint32_t dst, uint32_t tile, uint32_t firstRank) {
  tw::sortCall(tw::abi::SortCall::Stamp, tw::sortTags<Largest, TagBits>(), dst, tile, firstRank);
}

template <bool Largest, uint32_t TagBits = 16>
ALWI void topk_stamp_local_positions(uint32_t dst) {
  topk_stamp_tile_rank_range<Largest, TagBits>(dst, 0, 0);
  topk_stamp_tile_rank_range<Largest, TagBits>(dst, 1, 32);
}

template <uint32_t TagBits = 16, bool Wide = DST_ACCUM_MODE>
ALWI void topk_strip_rank_tags(uint32_t dst) {
  static_assert(Wide, "this call needs a 32-bit DST");
  tw::sortCall(tw::abi::SortCall::StripTags, tw::sortTags<false, TagBits>(), 0, dst);
}

template <bool Wide = DST_ACCUM_MODE>
ALWI void topk_canonicalize_negzero_values(uint32_t dst) {
  if constexpr (Wide)
    tw::sortCall(tw::abi::SortCall::JoinZeros, 0, dst);
}

template <bool Wide = DST_ACCUM_MODE>
ALWI void topk_uint16_move_dest_tile_to_pack_half(uint32_t dst) {
  static_assert(Wide, "this call needs a 32-bit DST");
  tw::sortCall(tw::abi::SortCall::MoveToPackHalf, 0, 0, dst);
}

template <bool Wide = DST_ACCUM_MODE>
ALWI void topk_finalize_uint16_indices(uint32_t dst) {
  topk_uint16_move_dest_tile_to_pack_half<Wide>(dst);
}

/// It acts only with TOPK_UINT16_FP32_DEST.
ALWI void topk_uint16_prepare_value_tile_for_pack(uint32_t) {}

} // namespace ckernel
