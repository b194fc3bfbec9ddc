// Matches a call to one of an operation's overloads by Python's rules, with the shared keywords
// added to each, and says what is wrong if none takes it.
#pragma once

#include "ops/framework/Registry.h"

namespace tw::ops::detail {

/// "dim|axis" as a list.
std::vector<std::string> splitNames(std::string_view names);
/// "ttnn.multiply|mul" as a list, with "ttnn." before each.
std::vector<std::string> qualifiedNames(std::string_view names);
/// "a ttnn.Tensor or an int" of "ttnn.Tensor | int".
std::string inWords(const std::string& types);

class Signature {
public:
  /// Throws `Error` if the parameters do not agree with the function's.
  explicit Signature(Overload overload);

  struct Bound {
    const Signature* signature;
    std::vector<Value> values; ///< For the function's own parameters.
    Output output;
  };
  /// What `output` holds counts as given.
  static Bound choose(std::span<const Signature> overloads, std::string_view name,
                      std::span<const Value> arguments, const Keywords& keywords,
                      const Output& output);

  Value invoke(std::span<const Value> values, const Output& output) const {
    return function(values, output);
  }
  size_t parameterCount() const { return own.size(); }
  const std::string& nameOf(size_t value) const { return slots[own[value]].names.front(); }
  bool isInPlace() const { return overwritesFirst; }
  bool wantsDevice(size_t value) const { return slots[own[value]].isDevice; }
  /// "(input_tensor: ttnn.Tensor, *, ...)".
  std::string text(bool withShared) const;
  void addAliases(std::map<std::string, std::string>& aliases) const;

private:
  enum class Role : uint8_t { Own, Dtype, MemoryConfig, OutputTensor, QueueId };

  struct Slot {
    std::vector<std::string> names;
    std::optional<Value> byDefault;
    ParameterType type;
    Role role = Role::Own;
    bool positional = false;
    bool isDevice = false;
  };

  struct Mismatch {
    size_t progress;      ///< How close the call came.
    std::string problem;  ///< Or else the argument's name, if there is `expected`.
    std::string expected; ///< A type.
    std::string got;
  };

  static std::vector<Slot> sharedSlots();
  std::variant<Bound, Mismatch> bind(std::span<const Value> arguments, const Keywords& keywords,
                                     const Output& output) const;

  std::vector<Slot> slots;
  std::vector<size_t> own; ///< The slot of each of the function's parameters.
  decltype(Overload::invoke) function;
  bool overwritesFirst;
};

} // namespace tw::ops::detail
