# Each part has a folder and a CMakeLists.txt of its own.
foreach(part isa asm sim backend frontend)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
