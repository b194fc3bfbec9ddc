foreach(part isa asm sim glue backend frontend)
  add_subdirectory(${part})
endforeach()
