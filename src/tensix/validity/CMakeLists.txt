target_sources(tw_tensix PRIVATE ElementSets.cpp Findings.cpp PageMarks.cpp Probe.cpp TileMarks.cpp)
