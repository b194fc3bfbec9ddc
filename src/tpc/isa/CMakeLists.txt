tw_layer(tw_tpc_isa
  SOURCES Elf.cpp Encoding.cpp Files.cpp Forms.cpp Instruction.cpp Object.cpp
          Sources.cpp Table.cpp Timing.cpp
  PUBLIC tw_support)
# The table is built once per process, and is slow to optimise.
set_source_files_properties(Table.cpp PROPERTIES COMPILE_OPTIONS -O0)
