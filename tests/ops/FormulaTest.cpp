#include "ops/kits/formula/Code.h"
#include "ops/kits/formula/Functions.h"
#include "support/Diagnostic.h"

#include <gtest/gtest.h>

#include <random>
#include <regex>

namespace tw::ops::formula {
namespace {

template <typename A, typename B>
concept Addable = requires(A a, B b) { a + b; };

static_assert(Addable<Float, double> && Addable<Int, Scalar> && !Addable<Float, Int>);
static_assert(!std::invocable<decltype(exp), Int> && !std::invocable<decltype(elu), Float, Float>);

/// Runs the code on one integer in each slot. The operand a is 1000.
uint32_t run(const Code& code) {
  static const std::regex call(
      R"((\w+)(<[^>]*>)?\(slot \+ (\d)(, slot \+ (\d))?(, slot \+ (\d))?(, word<(\d+)>)?)");
  std::vector<uint32_t> slots(code.slots, 0xBAD);
  for (std::sregex_iterator at(code.text.begin(), code.text.end(), call), end; at != end; ++at) {
    const auto slot = [&](size_t group) -> uint32_t& {
      return slots.at(std::stoul(at->str(group)));
    };
    const std::string name = at->str(1);
    if (name == "LOAD_A")
      slot(3) = 1000;
    else if (name == "fill_tile_int")
      slot(3) = code.words.at(std::stoul(at->str(9)));
    else if (name == "copy_dest_values")
      slot(5) = slot(3);
    else if (name == "negative_tile_int32")
      slot(3) = -slot(3);
    else
      slot(7) = name == "sub_int_tile" ? slot(3) - slot(5) : slot(3) * slot(5);
  }
  return slots[0];
}

struct Sample {
  Int term;
  uint32_t value;
};

Sample randomTerm(std::mt19937& random, uint32_t depth, const std::vector<uint32_t>& arguments) {
  const uint32_t choice = random() % (depth == 0 ? 4 : 8);
  if (choice < 2 && !arguments.empty())
    return {choice == 0 ? i : j, arguments[choice]};
  if (choice == 2)
    return {Int(Term::operand(0)), 1000};
  if (const uint32_t number = random() % 97; choice < 4)
    return {int64_t{number}, number};
  const Sample a = randomTerm(random, depth - 1, arguments);
  if (choice == 4)
    return {-a.term, -a.value};
  const Sample b = randomTerm(random, depth - 1, arguments);
  if (choice < 7)
    return choice == 5 ? Sample{a.term - b.term, a.value - b.value}
                       : Sample{a.term * b.term, a.value * b.value};
  const Sample body = randomTerm(random, depth - 1, {a.value, b.value});
  return {Int(body.term.term.applied({a.term.term, b.term.term})), body.value};
}

TEST(Formula, TheCodeLeavesItsValueInTheFirstSlot) {
  for (uint32_t seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const Sample sample = randomTerm(random, 3, {});
    EXPECT_EQ(run(compile(sample.term.term)), sample.value) << sample.term.term.describe();
  }
}

TEST(Formula, ParametersDoNotChangeTheCode) {
  const auto with = [](double limit) {
    return where(x <= p, q, x).term.applied({Term::operand(0)}, {limit, 3});
  };
  EXPECT_EQ(with(0.5).describe(), "where(le(a, 0.5), 3.0, a)");
  EXPECT_EQ(compile(with(0.5)).text, compile(with(2)).text);
  EXPECT_NE(compile(with(0.5)).words, compile(with(2)).words);
}

TEST(Formula, RefusesWhatNoKernelCouldRun) {
  EXPECT_THROW(Term::call("exp", {x.term, y.term}), Error);
  EXPECT_THROW(compile((x + y).term, 1), Error);
  Float deep = 1.0;
  for (int level = 0; level < 8; ++level)
    deep = 1.0 + deep;
  EXPECT_THROW(compile(deep.term), Error);
}

} // namespace
} // namespace tw::ops::formula
