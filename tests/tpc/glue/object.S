  .section .rodata
  .globl kObject, kObjectEnd
kObject:
  .incbin "shifted.o"
kObjectEnd:
  .section .note.GNU-stack, ""
