// What the glue of shifted.c shares between the two interfaces, and with its callers.
#pragma once

#include <cstring>

extern "C" const char kObject[], kObjectEnd[];

/// What the glue is to do differently. test_tpc_glue.py has the same list.
enum class Twist {
  None,
  NarrowPattern,
  BlankPattern,
  NoScalarCount,
  SixDimensions,
  OnlyFirstRow,
  InPlace,
  NoAuxiliary,
  RowByRow
};

struct Params {
  float gain;
  Twist twist;
};

template <typename Auxiliary>
bool fillTable(Auxiliary& table) {
  if (table.bufferSize < 64 * sizeof(float)) {
    table.bufferSize = 64 * sizeof(float);
    return false;
  }
  for (int lane = 0; lane < 64; ++lane)
    static_cast<float*>(table.pData)[lane] = 1000.0F * lane;
  return true;
}

inline bool copyObject(void* buffer, unsigned& size) {
  const unsigned room = size;
  size = kObjectEnd - kObject;
  if (room >= size)
    std::memcpy(buffer, kObject, size);
  return room >= size;
}
