// The structures and constants of the ELF format, which TPC objects use on every host.
#pragma once

#include <elf.h>
