target_sources(tw_tensix PRIVATE Math.cpp Pack.cpp Unpack.cpp)
