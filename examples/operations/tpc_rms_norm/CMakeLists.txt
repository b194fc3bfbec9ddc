cmake_minimum_required(VERSION 3.25)
set(CMAKE_CXX_COMPILER clang++-22 CACHE FILEPATH "Tilewright's headers need Clang 22")
project(tpc_rms_norm LANGUAGES CXX)

find_package(Tilewright CONFIG REQUIRED)
tilewright_add_operations(tpc_rms_norm SOURCES tpc_rms_norm.cpp KERNELS ../../tpc)
