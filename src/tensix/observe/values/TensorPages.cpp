#include "tensix/observe/values/TensorPages.h"

#include "support/Text.h"

#include <algorithm>

namespace tw::tensix {
namespace {

/// A tensor as a stack of matrices, each cut into pages.
struct Paging {
  explicit Paging(const Buffer& tensor)
      : shape(tensor.contents.shape),
        pageRows(tensor.contents.tiled ? tensor.contents.tile.height : 1),
        pageColumns(tensor.contents.pageColumns) {
    shape.insert(shape.begin(), 2 - std::min<size_t>(shape.size(), 2), 1);
    across = (shape.back() + pageColumns - 1) / pageColumns;
    down = (shape.end()[-2] + pageRows - 1) / pageRows;
  }

  /// In pages for the last two dimensions.
  std::vector<uint32_t> placeOf(uint32_t page) const {
    std::vector<uint32_t> place = shape;
    place.back() = across;
    place.end()[-2] = down;
    for (auto extent = place.rbegin(); extent != place.rend(); ++extent) {
      const uint32_t coordinate = page % *extent;
      page /= *extent;
      *extent = coordinate;
    }
    return place;
  }

  std::vector<uint32_t> shape;
  uint32_t pageRows;
  uint32_t pageColumns;
  uint32_t across = 1;
  uint32_t down = 1;
};

/// "0-3, 7, 9-10", from numbers in order.
std::string listRuns(std::span<const uint32_t> numbers) {
  constexpr size_t kMostRuns = 16;
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (runs.size() == kMostRuns) {
      runs.push_back(concat("and ", numbers.size() - first, " more"));
      break;
    }
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1)
      ++last;
    runs.push_back(first == last ? concat(numbers[first])
                                 : concat(numbers[first], '-', numbers[last]));
  }
  return joined(runs, ", ");
}

} // namespace

TensorPages::TensorPages(const Program& program, std::span<Buffer* const> tensors)
    : program(program), tensors(tensors), tensorIsRead(tensors.size()) {
  for (uint32_t tensor = 0; tensor < tensors.size(); ++tensor) {
    const Buffer* buffer = tensors[tensor];
    if (std::ranges::count(tensors.first(tensor), buffer) == 0)
      for (uint32_t index = 0; index < buffer->pages(); ++index)
        pages.push_back({buffer->page(index), tensor, index});
  }
  std::ranges::sort(pages, {}, &Page::bytes);
}

size_t TensorPages::elementsOf(const Page& page) const {
  const Buffer& tensor = tensorOf(page);
  return tensor.contents.tiled ? tensor.contents.tile.elements() : tensor.contents.pageColumns;
}

std::span<TensorPages::Page> TensorPages::overlapping(const std::byte* bytes, size_t size) {
  const auto first = std::ranges::partition_point(
      pages, [&](const Page& page) { return page.bytes + tensorOf(page).pageStride() <= bytes; });
  return {first, std::ranges::lower_bound(first, pages.end(), bytes + size, {}, &Page::bytes)};
}

void TensorPages::noteRead(const std::byte* bytes, size_t size) {
  for (const Page& page : overlapping(bytes, size))
    tensorIsRead[page.tensor] = true;
}

void TensorPages::noteWritten(const std::byte* bytes, size_t size) {
  for (Page& page : overlapping(bytes, size))
    page.written = true;
}

std::vector<uint32_t> coordinatesIn(const Buffer& tensor, uint32_t page, uint32_t element) {
  const Paging paging(tensor);
  std::vector<uint32_t> place = paging.placeOf(page);
  uint32_t& row = place.end()[-2];
  uint32_t& column = place.back();
  row = row * paging.pageRows + (tensor.contents.tiled ? tensor.contents.tile.rowOf(element) : 0);
  column = column * paging.pageColumns +
           (tensor.contents.tiled ? tensor.contents.tile.columnOf(element) : element);
  if (row >= paging.shape.end()[-2] || column >= paging.shape.back())
    return {};
  if (tensor.contents.shape.size() < 2)
    return {column};
  return place;
}

std::string TensorPages::nameOf(uint32_t tensor) const {
  const bool named = tensor < program.tensorUses.size() && !program.tensorUses[tensor].name.empty();
  return named ? concat("'", program.tensorUses[tensor].name, "'") : concat("tensor ", tensor);
}

std::string TensorPages::describe(const Page& page) const {
  const Buffer& tensor = tensorOf(page);
  if (!tensor.contents.tiled)
    return concat("page ", page.index, " of ", nameOf(page.tensor));
  return concat("tile ", shapeText(Paging(tensor).placeOf(page.index)), " of ", nameOf(page.tensor),
                " (page ", page.index, ")");
}

std::vector<Note> TensorPages::listUnwritten() const {
  std::map<uint32_t, std::vector<uint32_t>> unwritten;
  for (const Page& page : pages)
    if (!page.written)
      unwritten[page.tensor].push_back(page.index);

  std::vector<Note> notes;
  for (auto& [tensor, indices] : unwritten) {
    const uint32_t count = tensors[tensor]->pages();
    const bool mayBeWritten =
        tensor >= program.tensorUses.size() || program.tensorUses[tensor].mayBeWritten;
    if (indices.size() == count && (tensorIsRead[tensor] || !mayBeWritten))
      continue; // An input.
    std::ranges::sort(indices);
    notes.push_back({{},
                     concat(indices.size(), " of the ", counted(count, "page"), " of ",
                            nameOf(tensor), ": ", listRuns(indices), "; the first is ",
                            describe({nullptr, tensor, indices.front()}))});
  }
  return notes;
}

} // namespace tw::tensix
