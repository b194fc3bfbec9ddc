target_sources(tw_tensix PRIVATE Printer.cpp)
