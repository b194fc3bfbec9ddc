// tpc-clang: assembles TPC assembly into an object.
#include "support/Text.h"
#include "tpc/asm/Assembler.h"

#include <filesystem>
#include <iostream>

using namespace tw;
using namespace tw::tpc;

int main(int argc, char** argv) try {
  Arch arch = Arch::Goya;
  std::string input, output, commandLine;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    commandLine += concat(i > 1 ? " \"" : "\"", argument, '"');
    if (argument.starts_with("-march=") || argument.starts_with("-mcpu="))
      arch = parseArch(argument.substr(argument.find('=') + 1));
    else if (argument == "-o" && i + 1 < argc)
      output = argv[++i];
    else if (argument == "-x" && i + 1 < argc)
      ++i;
    else if (argument == "-" || !argument.starts_with('-'))
      input = argument;
    else if (argument != "-c" && argument != "-xassembler" && argument != "-no-instr-compress" &&
             !argument.starts_with("-O"))
      throw Error(ErrorKind::Value, concat("unknown option '", argument, '\''));
  }
  if (input.empty())
    throw Error(ErrorKind::Value, "no input file");
  Object object = assemble(arch, readFile(input), input == "-" ? "<stdin>" : input);
  object.commandLine = commandLine;
  writeFile(output.empty() ? std::filesystem::path(input).stem().string() + ".o" : output,
            writeObject(object));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
