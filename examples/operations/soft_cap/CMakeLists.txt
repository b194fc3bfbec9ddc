cmake_minimum_required(VERSION 3.25)
set(CMAKE_CXX_COMPILER clang++-22 CACHE FILEPATH "Tilewright's headers need Clang 22")
project(soft_cap LANGUAGES CXX)

find_package(Tilewright CONFIG REQUIRED)
tilewright_add_operations(soft_cap SOURCES soft_cap.cpp)
