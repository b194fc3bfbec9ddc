// The SFPU sorts the columns of two tiles, so each pair of a row's tiles is transposed and sorted
// into a *run*. The first run, cut to the length of the result, is the best so far. Each later one
// is sorted the other way round. The better element at each place of the two then makes a sequence
// that rises and falls once, holds the best of both, and is quickly put in order.
//
// In a 32-bit DST a value and its index are fused into one key, which halves the loads and stores
// and makes every sort stable. In a 16-bit DST the indices lie two slots after their values, and
// move with them.

#include "ttl/lowering/LowerTopK.h"

#include "support/Text.h"

namespace tw::ttl {
namespace {

using namespace mlir;
namespace k = ttkernel;

constexpr int64_t kPair = 2;      ///< In tiles, and the distance from a value's slot to its index.
constexpr int64_t kLastPhase = 5; ///< It leaves all 64 elements in order.

/// The scratch buffers that queue the tiles of one run.
enum Queue : uint8_t { Best, Fresh };

class SelectLowering {
public:
  SelectLowering(KernelBuilder& builder, SelectOp select)
      : b(builder), select(select), fused(computeConfigOf(select).fp32Dst),
        width(select.getValues().getType().getShape().back()),
        kept(select.getBestValues().getType().getShape().back()) {}

  void run() {
    b.loop("row", select.getValues().getType().getTiles() / width, 1, [&](Value row) {
      const Value first = b.times(row, width);
      section([&] { sortPair(first, false); }, [&] { giveRun(Best, kept); });
      b.loop("pair", width - kPair, kPair, [&](Value pair) {
        const Value next = b.add(b.add(first, pair), kPair);
        if (kept == 1)
          mergeOneTile(next);
        else
          mergeTwoTiles(next);
      });
      b.loop("i", kept, 1, [&](Value i) { deliver(b.add(b.times(row, kept), i)); });
    });
  }

private:
  void section(function_ref<void()> compute, function_ref<void()> pack) {
    k::AcquireOp::create(b);
    compute();
    k::CommitOp::create(b);
    k::RegsWaitOp::create(b);
    pack();
    k::ReleaseOp::create(b);
  }

  void call(StringRef callee, const std::string& options, ArrayRef<int64_t> arguments) {
    k::SortOp::create(b, callee, options,
                      llvm::map_to_vector(arguments, [&](int64_t word) { return b.number(word); }),
                      fused);
  }

  std::string largest() { return select.getLargest() ? "true" : "false"; }

  /// The template arguments that the three networks share.
  std::string mode() {
    if (fused)
      return "false, DST_ACCUM_MODE, true";
    return !select.getStable() ? "false"
                               : concat("true, DST_ACCUM_MODE, false, false, TopkTieOrder::",
                                        select.getLargest() ? "Descending" : "Ascending");
  }

  /// Calls `visit` with each buffer of a queue, and the distance of its tiles in DST.
  void forEachBuffer(Queue queue, function_ref<void(Value, int64_t)> visit) {
    const int64_t planes = fused ? 1 : 2;
    for (int64_t plane = 0; plane < planes; ++plane)
      visit(b.buffer(cast<FlatSymbolRefAttr>(select.getScratch()[queue * planes + plane])),
            plane * kPair);
  }

  template <typename Move = k::CopyTileOp>
  void take(Queue queue, int64_t slot) {
    forEachBuffer(queue, [&](Value cb, int64_t distance) {
      k::WaitFrontOp::create(b, cb, b.number(1));
      Move::create(b, cb, b.number(0), b.number(slot + distance));
      k::PopFrontOp::create(b, cb, b.number(1));
    });
  }

  void giveRun(Queue queue, int64_t tiles) {
    forEachBuffer(queue, [&](Value cb, int64_t distance) {
      b.loop("i", tiles, 1, [&](Value i) {
        k::ReserveBackOp::create(b, cb, b.number(1));
        k::PackTileOp::create(b, b.add(i, distance), cb, b.number(0));
        k::PushBackOp::create(b, cb, b.number(1));
      });
    });
  }

  void sortPair(Value first, bool backwards) {
    for (const auto& [slot, distance] :
         {std::pair<Value, int64_t>(select.getValues(), 0), {select.getIndices(), kPair}})
      for (int64_t i = 0; i < kPair; ++i)
        k::TransposeOp::create(b, b.bufferOfSlot(slot), b.add(first, i), b.number(distance + i));
    if (fused)
      call("topk_fuse_tile", largest(), {0});
    call("topk_local_sort", mode(), {0, select.getLargest() == backwards, kLastPhase});
  }

  /// Leaves the better of slots 0 and 1 in slot 0.
  void keepBetter() {
    call("topk_merge", concat(select.getLargest() ? "false, " : "true, ", mode()),
         {0, 0, kTileSide});
  }

  void putInOrder() {
    const int64_t length = kept * kTileSide;
    call("topk_rebuild", mode(),
         {0, !select.getLargest(), 0, length, llvm::Log2_64(length), kept == 1});
  }

  /// The better half of a run that is sorted backwards is in slot 1 already.
  void mergeOneTile(Value first) {
    section(
        [&] {
          sortPair(first, true);
          take(Best, 0);
          keepBetter();
          putInOrder();
        },
        [&] { giveRun(Best, 1); });
  }

  void mergeTwoTiles(Value first) {
    section([&] { sortPair(first, true); }, [&] { giveRun(Fresh, kPair); });
    b.loop("half", kPair, 1, [&](Value) {
      section(
          [&] {
            take(Best, 0);
            take(Fresh, 1);
            keepBetter();
          },
          [&] { giveRun(Best, 1); });
    });
    section(
        [&] {
          take(Best, 0);
          take(Best, 1);
          putInOrder();
        },
        [&] { giveRun(Best, kPair); });
  }

  void deliver(Value index) {
    section(
        [&] {
          take<k::TransposeOp>(Best, 0);
          if (fused)
            call("topk_defuse_tile", largest(), {0, 1});
        },
        [&] {
          k::PackTileOp::create(b, b.number(0), b.bufferOfSlot(select.getBestValues()), index);
          k::PackTileOp::create(b, b.number(kPair), b.bufferOfSlot(select.getBestIndices()), index);
        });
  }

  KernelBuilder& b;
  SelectOp select;
  bool fused;
  int64_t width; ///< Of a row, in tiles.
  int64_t kept;  ///< Of the result.
};

} // namespace

void lowerSelect(KernelBuilder& builder, SelectOp select) { SelectLowering(builder, select).run(); }

} // namespace tw::ttl
