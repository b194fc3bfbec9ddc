// Bounds on the source that Clang is given. It has few of its own: it recurses over statements and
// expressions without a limit, and instantiates for as long as templates ask.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Lex/Preprocessor.h>

namespace tw::cc {

/// Watches the tokens from now on, and returns the consumer that counts instantiations. Passing a
/// limit is a fatal error that ends the input. Call it from the frame that starts the parser.
/// The preprocessor takes one watcher, so `onToken` is the caller's: it may change the token.
std::unique_ptr<clang::ASTConsumer> enforceLimits(clang::Preprocessor& preprocessor,
                                                  std::function<void(clang::Token&)> onToken = {});

} // namespace tw::cc
