// Reads the pages for each tap of a unit's windows. Where a window has no such tap, a sum gets
// zeros, and a maximum gets another of its taps once more.

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"
#include "gather/padding.h"
#include "gather/records.h"

#include <algorithm>

using namespace pool_arguments;

namespace {

constexpr bool kAverages = get_compile_time_arg_val(0);
constexpr auto kImageArgs = TensorAccessorArgs<1>();
constexpr uint32_t kPageBytes = get_tile_size(kTapsBuffer);
constexpr uint32_t kElementBytes = kPageBytes / kPageElements;

/// A window along one axis.
struct Span {
  uint32_t first;   ///< The first pixel of the image that it has.
  uint32_t count;   ///< The taps from there that lie in the image.
  uint32_t counted; ///< With those in the padding.

  Span(const Axis& axis, uint32_t index) {
    if (axis.stride == 0) {
      first = index * axis.image / axis.result;
      counted = count = ((index + 1) * axis.image + axis.result - 1) / axis.result - first;
      return;
    }
    first = index * axis.stride - axis.before;
    counted = std::min(axis.kernel, axis.padded - index * axis.stride);
    count = axis.kernel;
    for (; static_cast<int32_t>(first) < 0; first += axis.dilation)
      --count;
    while (first + (count - 1) * axis.dilation >= axis.image)
      --count;
  }
};

/// How many pixels of a run, from column `x` on, have windows like its own: whole ones.
uint32_t alikeFrom(const Plan& plan, uint32_t x, uint32_t end, const Span& columns) {
  const Axis& axis = plan.axes[1];
  if (plan.period == 0 || columns.count != axis.kernel)
    return 1;
  const uint32_t spare = axis.image - 1 - (columns.first + (axis.kernel - 1) * axis.dilation);
  return 1 + std::min((end - 1 - x) / plan.period, spare / NUM_DRAM_BANKS);
}

/// Calls `visit(slot, count, image, rows, columns)` for pixels whose windows are alike, with those
/// of the first.
template <typename Visit>
void forEachWindow(const Plan& plan, const Unit& unit, Visit visit) {
  const Axis& down = plan.axes[0];
  unit.forEachRow(plan, [&](uint32_t row, uint32_t begin, uint32_t end, uint32_t first) {
    const uint32_t image = row / down.result;
    const Span rows(down, row - image * down.result);
    forEachColumn(plan, begin, end, first, [&](uint32_t x, uint32_t slot) {
      const Span columns(plan.axes[1], x);
      const uint32_t count = alikeFrom(plan, x, end, columns);
      visit(slot, count, image, rows, columns);
      return count;
    });
  });
}

template <typename Accessor>
void readGroup(const Plan& plan, const Unit& unit, const Accessor& pixels, uint32_t y, uint32_t x) {
  const Axis& down = plan.axes[0];
  const Axis& across = plan.axes[1];
  const uint32_t end = std::min(x + plan.group, across.kernel);
  cb_reserve_back(kTapsBuffer, plan.group * plan.unitPages);
  const uint32_t pages = get_write_ptr(kTapsBuffer);
  forEachWindow(plan, unit,
                [&](uint32_t slot, uint32_t count, uint32_t image, Span rows, Span columns) {
                  const uint32_t row =
                      image * down.image + rows.first + std::min(y, rows.count - 1) * down.dilation;
                  const uint32_t left = row * across.image + columns.first;
                  const uint32_t elements = (count - 1) * plan.pitch + unit.channels;
                  uint32_t address = pages + slot * plan.pitch * kElementBytes;
                  for (uint32_t tap = x; tap < end; ++tap, address += plan.unitPages * kPageBytes) {
                    const uint32_t page = left + std::min(tap, columns.count - 1) * across.dilation;
                    if (kAverages && (y >= rows.count || tap >= columns.count))
                      fillElements(address, elements, kElementBytes, 0);
                    else
                      noc_async_read(pixels.get_noc_addr(page, unit.firstChannel * kElementBytes),
                                     address, elements * kElementBytes);
                  }
                });
  noc_async_read_barrier();
  cb_push_back(kTapsBuffer, plan.group * plan.unitPages);
}

void writeScales(const Plan& plan, const Unit& unit) {
  cb_reserve_back(kScalesBuffer, plan.unitPages);
  const uint32_t page = get_write_ptr(kScalesBuffer);
  forEachWindow(plan, unit, [&](uint32_t slot, uint32_t count, uint32_t, Span rows, Span columns) {
    const uint32_t taps =
        plan.countsPadding ? rows.counted * columns.counted : rows.count * columns.count;
    fillElements(page + slot * plan.pitch * sizeof(float), (count - 1) * plan.pitch + unit.channels,
                 sizeof(float), __builtin_bit_cast(uint32_t, 1 / static_cast<float>(taps)));
  });
  cb_push_back(kScalesBuffer, plan.unitPages);
}

} // namespace

void kernel_main() {
  const auto pixels = TensorAccessor(kImageArgs, get_common_arg_val<uint32_t>(0));
  const auto plan = recordAt<Plan>(1);
  const auto end = get_arg_val<uint32_t>(1);
  for (auto index = get_arg_val<uint32_t>(0); index < end; ++index) {
    const Unit unit(plan, index);
    for (uint32_t y = 0; y < plan.axes[0].kernel; ++y)
      for (uint32_t x = 0; x < plan.axes[1].kernel; x += plan.group)
        readGroup(plan, unit, pixels, y, x);
    if (kAverages && plan.scale == 0)
      writeScales(plan, unit);
  }
}
