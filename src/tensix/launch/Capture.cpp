#include "tensix/launch/Capture.h"

#include "support/BlockFloat.h"
#include "tensix/run/Machine.h"

#include <cstring>

namespace tw::tensix {
namespace {

std::vector<std::byte> elementsOf(const Buffer& tensor) {
  const auto& [format, tiled, shape, pageColumns, tile] = tensor.contents;
  const size_t size = info(format).elementBytes;
  const size_t width = shape.empty() ? 1 : shape.back();
  if (tensor.pages() == 0)
    return {};
  const size_t across = (width + pageColumns - 1) / pageColumns;
  std::vector<std::byte> elements(
      size * (tiled ? size_t{tensor.pages()} * tile.elements() : tensor.pages() / across * width));
  std::array<float, kTileElements> decoded = {};
  for (size_t index = 0; index < tensor.pages(); ++index) {
    const std::byte* page = tensor.page(index);
    if (!tiled) {
      const size_t left = index % across * pageColumns;
      std::memcpy(&elements[(index / across * width + left) * size], page,
                  std::min<size_t>(pageColumns, width - left) * size);
      continue;
    }
    if (isBlockFloat(format)) {
      decodeBlockFloat(page, format, decoded.data(), tile.elements());
      page = reinterpret_cast<const std::byte*>(decoded.data());
    }
    for (size_t row = 0; row < tile.height; ++row) {
      const size_t first =
          ((index / across * tile.height + row) * across + index % across) * tile.width;
      for (size_t column = 0; column < tile.width; column += kFaceSide)
        std::memcpy(&elements[(first + column) * size], page + tile.offsetOf(row, column) * size,
                    kFaceSide * size);
    }
  }
  return elements;
}

/// A hand-written kernel can reach a tensor that its launch does not list.
void addTensorsInArguments(const Machine& machine, std::vector<const Buffer*>& tensors) {
  const auto search = [&](std::span<const uint32_t> words) {
    for (const uint32_t word : words)
      for (const MemorySpace space : {MemorySpace::Dram, MemorySpace::L1})
        if (const Buffer* tensor = machine.tensorAt(space, word);
            tensor && tensor->address() == word && std::ranges::count(tensors, tensor) == 0)
          tensors.push_back(tensor);
  };
  for (const Kernel& kernel : machine.program.kernels) {
    search(kernel.compileTimeArgs);
    search(kernel.commonRuntimeArgs);
    std::ranges::for_each(kernel.runtimeArgs, search);
    for (const auto& [name, word] : kernel.namedCompileTimeArgs)
      search({&word, 1});
  }
}

} // namespace

Capture::Capture(const Machine& machine) {
  snapshot = {.chip = std::string(machine.chip.name), .program = machine.program};
  for (const Buffer* tensor : machine.tensors) {
    snapshot.arguments.push_back(std::ranges::find(tensors, tensor) - tensors.begin());
    if (snapshot.arguments.back() == tensors.size())
      tensors.push_back(tensor);
  }
  addTensorsInArguments(machine, tensors);
  for (const Buffer* tensor : tensors)
    snapshot.tensors.push_back({machine.describeTensor(*tensor), tensor->contents, tensor->space(),
                                tensor->address(), tensor->sharding(), elementsOf(*tensor)});
  for (const auto& image : machine.kernelImages())
    for (const auto& [path, text] : image->files)
      if (text)
        snapshot.headers[path] = *text;
}

void Capture::noteArithmetic(const Machine& machine) {
  snapshot.bitForBit = machine.options.numerics == Numerics::Chip &&
                       std::ranges::none_of(machine.cores(), [](const Core& core) {
                         return core.compute.ranSoftware;
                       });
}

Snapshot Capture::finish() {
  for (size_t i = 0; i < tensors.size(); ++i)
    snapshot.tensors[i].after = elementsOf(*tensors[i]);
  return std::move(snapshot);
}

} // namespace tw::tensix
