// The text that gives a kernel its names. It uses only what Metalium's headers have too, apart from
// scratchpads, so that a card can build it:
//
//   namespace args { constexpr ::experimental::RtaArg<uint32_t> count{0}; }
//   namespace dfb { constexpr ::DFBBindingToken<> in{0}; }
//   #line 1 "reader.cpp"
//
// A node's runtime arguments are the named ones, and then the varargs. The common ones begin with
// the tensors' addresses, and go on in the same way.

#include "ops/descriptors/Lowering.h"

#include <regex>

namespace tw::metal {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool isIdentifier(const std::string& name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, fits);
}

class Declarations {
public:
  explicit Declarations(std::string owner) : owner(std::move(owner)) {}

  /// The same declaration may come again, as for a buffer that a kernel both fills and empties.
  void add(std::string_view space, std::string_view header, const std::string& type,
           const std::string& name, const std::string& value) {
    if (!isIdentifier(name))
      fail("{}: '{}' is not a name in C++", owner, name);
    const std::string whole = concat(space, "::", name);
    const std::string line =
        concat("namespace ", space, " { constexpr ", type, ' ', name, '{', value, "}; }\n");
    if (const auto [earlier, isNew] = lines.emplace(whole, line); isNew)
      text += line;
    else if (earlier->second != line)
      fail("{}: it has two things named {}", owner, whole);
    headers.emplace(header);
  }

  std::string str() const {
    std::string includes = "#include \"experimental/kernel_args.h\"\n";
    for (const std::string& header : headers)
      includes += header.empty() ? "" : concat("#include \"", header, "\"\n");
    return includes + text;
  }

private:
  std::string owner;
  std::set<std::string> headers;
  std::map<std::string, std::string> lines;
  std::string text;
};

void declareArguments(Declarations& all, const KernelSpec& kernel) {
  for (const auto& [name, value] : kernel.compile_time_args)
    all.add("args", "", "::experimental::CtaVal<uint32_t>", name, concat(value, 'U'));
  size_t index = 0;
  for (const std::string& name : kernel.runtime_arg_schema.runtime_arg_names)
    all.add("args", "", "::experimental::RtaArg<uint32_t>", name,
            concat(index++ * sizeof(uint32_t)));
  index = kernel.tensor_bindings.size();
  for (const std::string& name : kernel.runtime_arg_schema.common_runtime_arg_names)
    all.add("args", "", "::experimental::CrtaArg<uint32_t>", name,
            concat(index++ * sizeof(uint32_t)));
}

void declareTensors(Declarations& all, const KernelSpec& kernel) {
  // How many words an accessor has is for the headers to say.
  std::string offset = "0";
  size_t index = 0;
  for (const auto& [parameter, name] : kernel.tensor_bindings) {
    all.add("tensor", "api/tensor/tensor_binding_token.h",
            concat("::tensor_accessor::TensorBindingToken<", offset, ", ",
                   index++ * sizeof(uint32_t), '>'),
            name, "::binding_details::LLKMetadata{}");
    offset = concat("decltype(", name, ")::args_t::next_compile_time_args_offset()");
  }
}

std::string varargs(const KernelSpec& kernel) {
  const auto getter = [](std::string_view kind, size_t first) {
    return concat("FORCE_INLINE uint32_t get_", kind, "vararg(uint32_t index) { return get_", kind,
                  "arg_val<uint32_t>(", first, " + index); }\n");
  };
  const auto& [own, common] = kernel.runtime_arg_schema;
  return getter("", own.size()) + getter("common_", kernel.tensor_bindings.size() + common.size());
}

/// "get_arg(args::a), get_arg(args::b)" of "uint32_t a, uint32_t b".
std::string gettersOf(const std::string& parameters) {
  static const std::regex kLastName(R"((\w+)\s*(,|$))");
  std::vector<std::string> getters;
  for (auto each = std::sregex_iterator(parameters.begin(), parameters.end(), kLastName);
       each != std::sregex_iterator(); ++each)
    if (each->str(1) != "void")
      getters.push_back(concat("get_arg(args::", each->str(1), ')'));
  return joined(getters, ", ");
}

/// The template parameters of a `TT_KERNEL` are compile-time arguments, and its others runtime
/// ones.
std::string entryOf(std::string source) {
  if (source.find("TT_KERNEL") == std::string::npos)
    return "";
  for (size_t at = 0; (at = source.find('/', at)) != std::string::npos; ++at) {
    const bool isLine = source[at + 1] == '/';
    if (isLine || source[at + 1] == '*') {
      const size_t end = source.find(isLine ? "\n" : "*/", at + 2);
      source.replace(at, end == std::string::npos ? end : end - at + (isLine ? 0 : 2), " ");
    }
  }
  static const std::regex kEntry(
      R"((?:template\s*<([^<>]*)>\s*)?\bTT_KERNEL\s+void\s+(\w+)\s*\(([^()]*)\))");
  std::smatch found;
  if (!std::regex_search(source, found, kEntry))
    return "";
  return concat("\nvoid kernel_main() { ", found.str(2),
                found[1].matched ? concat('<', gettersOf(found.str(1)), '>') : "", '(',
                gettersOf(found.str(3)), "); }\n");
}

std::string literalOf(std::string_view path) {
  std::string text;
  for (const char c : path)
    text += c == '\n' ? "\\n" : (c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c});
  return '"' + text + '"';
}

} // namespace

void declareBindings(Kernel& kernel, const KernelSpec& described, const ProgramSpec& spec,
                     const Program& program) {
  const std::string owner = ownerOf(described);
  Declarations all(owner);
  declareArguments(all, described);
  declareTensors(all, described);
  for (const auto& [buffer, name, end] : described.dfb_bindings)
    all.add("dfb", "api/dataflow/dfb_binding_token.h", "::DFBBindingToken<>", name,
            concat(program.buffers[placeOf(buffer, spec.dataflow_buffers, owner)].index));
  for (const auto& [semaphore, name] : described.semaphore_bindings)
    all.add("sem", "api/dataflow/semaphore_binding_token.h", "::SemaphoreBindingToken", name,
            concat(placeOf(semaphore, spec.semaphores, owner), ", ::SemScope::LOCAL_NONATOMIC"));
  for (const auto& [scratchpad, name] : described.scratchpad_bindings) {
    const size_t index = placeOf(scratchpad, spec.scratchpads, owner);
    all.add("scratch", "api/scratchpad.h", "::tw::ScratchpadInBuffer", name,
            concat(program.buffers[spec.dataflow_buffers.size() + index].index, ", ",
                   spec.scratchpads[index].size_per_node));
  }

  std::string_view source = kernel.source;
  source.remove_prefix(source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  kernel.source = concat(all.str(), varargs(described), "#line 1 ", literalOf(kernel.path), '\n',
                         source, entryOf(kernel.source));
}

} // namespace tw::metal
