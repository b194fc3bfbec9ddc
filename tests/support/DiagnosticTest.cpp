#include "support/Diagnostic.h"

#include <gtest/gtest.h>

namespace tw {
namespace {

TEST(Diagnostic, RendersPlaceSourceNotesAndHint) {
  const Diagnostic diagnostic = {.location = {"a.py", 12, 7, 12},
                                 .message = "cause",
                                 .notes = {{{"b.py", 3}, "there"}, {{}, "nowhere"}},
                                 .hint = "way out"};
  const auto reader = [](const std::string& file, uint32_t) {
    return file == "a.py" ? "\té = f(ü)\r\n" : "";
  };
  EXPECT_EQ(render(diagnostic, reader), "a.py:12:7: error: cause\n"
                                        "   12 | \té = f(ü)\n"
                                        "      | \t    ^~~~\n"
                                        "b.py:3: note: there\n"
                                        "note: nowhere\n"
                                        "hint: way out");
}

} // namespace
} // namespace tw
