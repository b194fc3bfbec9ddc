# The table is built once per process, and is slow to optimise.
set(rows rows/Arithmetic.cpp rows/Conversions.cpp rows/Memory.cpp rows/Moves.cpp rows/Products.cpp
         rows/Scalar.cpp rows/Vector.cpp Table.cpp)
set_source_files_properties(${rows} PROPERTIES COMPILE_OPTIONS -O0)
tw_layer(tw_tpc_isa
  SOURCES Elf.cpp Encoding.cpp Facts.cpp Files.cpp Forms.cpp Generation.cpp Instruction.cpp
          Layout.cpp
          Object.cpp Operands.cpp Restrictions.cpp Sources.cpp Text.cpp Timing.cpp ${rows}
  PUBLIC tw_support)
