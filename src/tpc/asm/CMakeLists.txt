tw_layer(tw_tpc_asm
  SOURCES Assembler.cpp Branch.cpp Disassembler.cpp Lexer.cpp Literals.cpp Matcher.cpp Placement.cpp
          Statement.cpp
  PUBLIC tw_tpc_isa
  PRIVATE fmt::fmt-header-only)
