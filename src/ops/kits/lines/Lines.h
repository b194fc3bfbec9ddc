// The reader, the writer and the buffers that normalisations, reductions and scans share.
//
// Each member of a team folds its part of a line into one tile, and that tile into one row. The
// rows of the whole team then meet in one tile at its leader, which multicasts it, and every member
// folds that. So all members run the same compute kernel, which builds on kernels/part.h.
#pragma once

#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/lines/Teams.h"

namespace tw::ops {

struct LineProgram {
  struct Operand {
    enum class Use : uint8_t {
      EveryPass, ///< It broadcasts to the shape of the lines, as the input does.
      LastPass,  ///< A vector along the last axis. It is tiled, or row-major in whole sticks.
      PerLine,   ///< It has a row of tiles for each line, or some for each tile of its `view`.
    };

    std::string name;
    Tensor tensor;
    Use use = Use::EveryPass;
    bool firstRowOnly = false; ///< Compute looks at no other row of its tiles.
    bool feedsFpu = false;
    std::optional<Shape> view; ///< If its tiles are seen with another shape.
  };

  LineSpace space;
  std::vector<Operand> operands; ///< The first is the input.
  LineCosts costs;
  std::optional<NodeRange> area;
  uint32_t passes = 1;       ///< Over each line,
  uint32_t passesInTeam = 0; ///< and how many more if a team shares it.
  bool reversed = false;
  ComputeConfig compute = {.fp32Dst = true};

  /// `Tiles` becomes `Shard` where it can.
  lines::Delivery delivery = lines::Delivery::Tiles;
  uint32_t results = 1;  ///< For each line, if the leader stores them.
  Shape matrix = {1, 1}; ///< The last two extents of what rows are delivered into.

  /// The operation's own buffers, for parts of that many tiles.
  std::function<std::vector<CircularBufferSpec>(uint32_t pitch)> buffers;
  bool sharesLines = true; ///< Whether the kernel can work in a team.

  /// The quickest program whose lines stay in L1 for all passes, if one fits.
  std::optional<Program> resident(const Kernel& kernel, const Tensor& result) const;
  /// That, if there is one and it saves a pass. Otherwise a line is read again for each pass, and
  /// may have any length.
  Program program(const Kernel& kernel, const Tensor& result) const;
};

/// For `lines::Finishing`.
void appendFinishing(std::vector<uint32_t>& arguments, double divisor, double constant);

} // namespace tw::ops
