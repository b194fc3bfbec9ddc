target_sources(tw_tensix PRIVATE Dst.cpp Mailbox.cpp Math.cpp Pack.cpp Setup.cpp Unpack.cpp
                                 ExactValues.cpp Inspector.cpp NonFinite.cpp TensorPages.cpp)
