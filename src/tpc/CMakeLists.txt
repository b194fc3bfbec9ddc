foreach(part isa asm sim backend frontend)
  add_subdirectory(${part})
endforeach()
