find_package(fmt CONFIG REQUIRED)
target_sources(tw_tensix PRIVATE Calls.cpp Format.cpp NodeChoice.cpp Printer.cpp)
target_compile_definitions(tw_tensix PRIVATE FMT_HEADER_ONLY)
