tw_layer(tw_ops SOURCES Tensor.cpp binary/Binary.cpp PUBLIC tw_tensix)
tw_resources(binary/kernels ops/binary)
