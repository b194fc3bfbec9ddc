// Reads a file: labels, directives, the metadata block and bundles. Instructions are matched as
// they come; bundles are encoded at the end, when the labels and so all immediates are known.
#include "tpc/asm/Assembler.h"

#include "support/Text.h"
#include "tpc/asm/Statement.h"
#include "tpc/isa/Text.h"
#include "tpc/isa/Timing.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

namespace tw::tpc {
namespace {

constexpr size_t kMaxMistakes = 20;
constexpr size_t kMaxBundles = size_t{1} << 20;
constexpr uint32_t kAnyNumber = 0xffffffff;

/// What compilers print around code, and a TPC object has no use for.
constexpr std::array<std::string_view, 7> kIgnoredDirectives{
    ".type", ".size", ".p2align", ".align", ".ident", ".addrsig", ".addrsig_sym"};

SourceLocation locationOf(const Token& token, const std::string& path) {
  if (!token.file.empty()) // The preprocessor does not keep columns.
    return {parseString({Token::Kind::String, token.file, token.line}), token.line};
  const auto width = static_cast<uint32_t>(token.endsLine() ? 0 : token.text.size());
  return {path, token.line, token.column, token.column + width};
}

class Assembler {
public:
  Assembler(Arch arch, std::string_view source, const std::string& path, bool compresses)
      : arch(arch), lexer(source), path(path), compresses(compresses),
        metadata(Metadata::of(arch)) {
    object.name = std::filesystem::path(path).stem();
    object.hasDefaultMetadata = true;
  }

  Object run() {
    while (lexer.peek().kind != Token::Kind::End && mistakes.size() < kMaxMistakes) {
      try {
        parseLine();
      } catch (Mistake& mistake) {
        mistakes.push_back(std::move(mistake));
        while (inBraces && lexer.peek().kind != Token::Kind::End && !lexer.next().is("}")) {
        }
        inBraces = false;
        lexer.restOfLine();
      }
    }
    // Labels below the place where we gave up would seem to be missing.
    if (lexer.peek().kind == Token::Kind::End)
      encodeAll();
    if (!mistakes.empty())
      report();
    for (Symbol& symbol : object.symbols) {
      symbol.isGlobal = globals.contains(symbol.name);
      symbol.address = addresses[labels.at(symbol.name).bundle];
    }
    metadata.march = marchCode(arch, metadata.version);
    object.metadata = metadata;
    return std::move(object);
  }

private:
  struct Pending {
    std::vector<Placed> instructions; ///< Without NOPs.
    std::optional<BundleBytes> raw;
  };

  [[noreturn]] void report() {
    std::ranges::sort(mistakes, {}, [](const Mistake& m) { return m.where.text.data(); });
    Diagnostic diagnostic{.kind = ErrorKind::Value,
                          .location = locationOf(mistakes[0].where, path),
                          .message = mistakes[0].message,
                          .hint = mistakes[0].hint};
    for (const Mistake& mistake : std::span(mistakes).subspan(1))
      diagnostic.notes.emplace_back(locationOf(mistake.where, path),
                                    "another error: " + mistake.message);
    throw Error(std::move(diagnostic));
  }

  void parseLine() {
    const Token first = lexer.peek();
    if (first.endsLine()) {
      lexer.next();
      return;
    }
    const Token second = lexer.peekSecond();
    if (first.isWord() && (second.is(":") || second.is("["))) {
      const Token name = lexer.next();
      if (!inMetadata || !(second.is("[") || lexer.peekSecond().isWord()) || !parseField(name))
        return defineLabel(name);
    } else if (first.isWord() && first.text.starts_with('.')) {
      parseDirective(lexer.next());
    } else {
      parseBundle();
    }
    if (!lexer.peek().endsLine())
      throw Mistake{lexer.peek(), "expected the end of the line, found " + quoted(lexer.peek())};
  }

  void defineLabel(const Token& name) {
    lexer.expect(":");
    if (!isIdentifier(name.text))
      throw Mistake{name, quoted(name) + " cannot be a label"};
    const auto [label, isNew] = labels.try_emplace(name.text, bundles.size(), name.line);
    if (!isNew)
      throw Mistake{name, concat("the label ", quoted(name), " is already defined on line ",
                                 label->second.line)};
    object.symbols.emplace_back(std::string(name.text));
  }

  /// `march: DW 2`, `scalarLd[3]: DB 1` or `scalarLd: DH 0001000000000000`. False for a label.
  bool parseField(const Token& name) {
    constexpr std::array<std::string_view, 6> sizes{"DB", "DW", "DD", "DQ", "DT", "DH"};
    const auto isSize = [&](std::string_view size) {
      return equalsIgnoringCase(lexer.peekSecond().text, size);
    };
    if (lexer.peek().is(":") && std::ranges::none_of(sizes, isSize))
      return false;
    const auto field = std::ranges::find_if(metadataFields(), [&](const MetadataField& candidate) {
      return equalsIgnoringCase(candidate.name, name.text);
    });
    if (field == metadataFields().end())
      throw Mistake{name, "the metadata has no field " + quoted(name)};
    const std::string subject = concat('\'', field->name, '\'');
    const unsigned tensors = field->bytes * 8;
    std::optional<uint32_t> tensor;
    if (field->isMask && lexer.accept("[")) {
      tensor = parseInteger(lexer, "a tensor's number", 0, tensors - 1);
      lexer.expect("]");
    }
    lexer.expect(":");
    const Token size = lexer.expect(Token::Kind::Word, "DB, DW or DD");
    const std::string_view wanted = !field->isMask ? sizes[field->bytes / 2] : tensor ? "DB" : "DH";
    if (!equalsIgnoringCase(size.text, wanted))
      throw Mistake{size, concat(subject, " is ", wanted, ", not ", quoted(size))};
    uint32_t& seen = givenFields[field->name];
    const uint32_t parts = tensor ? 1U << *tensor : kAnyNumber;
    if (std::exchange(seen, seen | parts) & parts)
      throw Mistake{name, subject + " is given twice"};

    const Token number = lexer.peek();
    uint32_t& value = metadata.*field->member;
    if (field->isMask && !tensor) {
      if (number.text.size() != tensors || number.text.find_first_not_of("01") != std::string::npos)
        throw Mistake{number, concat("expected ", tensors, " binary digits, tensor 0 first")};
      for (unsigned i = 0; i < tensors; ++i)
        value |= uint32_t{number.text[i] == '1'} << i;
      lexer.next();
    } else {
      const uint32_t given = parseInteger(lexer, subject, field->least, field->most);
      value = tensor ? value | given << *tensor : given;
    }
    if (field->member == &Metadata::march && value != marchCode(arch, metadata.version) &&
        (givenFields.contains("version") || value != marchCode(arch, Metadata{}.version)))
      throw Mistake{number,
                    concat("the metadata is for ", marchName(metadata), ", and the target is ",
                           tpc::name(arch)),
                    "-march chooses the target: " + namesOf(kEveryArch)};
    return true;
  }

  void parseDirective(const Token& directive) {
    const bool isSection = equalsIgnoringCase(directive.text, ".section");
    const Token name = isSection ? lexer.expect(Token::Kind::Word, "a section") : directive;
    const auto is = [&](std::string_view word) { return equalsIgnoringCase(name.text, word); };
    if (is(".text") || is(".tpc_metadata")) {
      inMetadata = is(".tpc_metadata");
      object.hasDefaultMetadata &= !inMetadata;
      if (isSection)
        lexer.restOfLine(); // Its flags.
    } else if (is(".IndexMap") || is(".KernelInfo") || is(".tpc_compiler")) {
      // One line of text. The last two describe the object that was listed, not the one we make.
      lexer.restOfLine();
      lexer.next();
      const std::string_view text = lexer.restOfLine();
      if (is(".IndexMap") && !std::exchange(object.indexMap, text).empty())
        throw Mistake{name, "there is already an .IndexMap"};
    } else if (isSection) {
      throw Mistake{name, concat("the section ", quoted(name), " is not supported")};
    } else if (is(".globl") || is(".global")) {
      globals.insert(lexer.expect(Token::Kind::Word, "a label").text);
    } else if (is(".file")) {
      parseFile();
    } else if (is(".loc")) {
      parseLoc();
    } else if (is(".parameters")) {
      parseParameters(name);
    } else if (is(".bundle")) {
      parseRawBundle(name);
    } else if (std::ranges::any_of(kIgnoredDirectives, is)) {
      lexer.restOfLine();
    } else {
      throw Mistake{name, "unknown directive " + quoted(name)};
    }
  }

  uint32_t indexOfFile(const std::string& file) {
    const auto [entry, isNew] = fileIndices.try_emplace(file, object.files.size());
    if (isNew)
      object.files.push_back(file);
    return entry->second;
  }

  void parseFile() {
    if (lexer.peek().kind == Token::Kind::String) {
      lexer.next();
      return;
    }
    const uint32_t number = parseInteger(lexer, "a file's number", 0, kAnyNumber);
    numberedFiles[number] = indexOfFile(parseString(lexer.expect(Token::Kind::String, "a path")));
  }

  /// `.loc file line [column] [slot]`; line 0 for code that has no source.
  void parseLoc() {
    const Token number = lexer.peek();
    const auto file = numberedFiles.find(parseInteger(lexer, "a file's number", 0, kAnyNumber));
    if (file == numberedFiles.end())
      throw Mistake{number, "no .file has the number " + quoted(number)};
    LineEntry entry{.file = file->second, .line = parseInteger(lexer, "a line", 0, kAnyNumber)};
    if (lexer.peek().kind == Token::Kind::Number)
      entry.column = parseInteger(lexer, "a column", 0, kAnyNumber);
    const auto* only = std::ranges::find_if(
        kSlots, [&](Slot slot) { return equalsIgnoringCase(name(slot), lexer.peek().text); });
    for (const Slot slot : kSlots)
      if (only == kSlots.end() || slot == *only)
        locations[static_cast<size_t>(slot)] = entry;
    if (only != kSlots.end())
      lexer.next();
  }

  void parseParameters(const Token& directive) {
    if (object.parameters)
      throw Mistake{directive, "the parameters are given twice"};
    std::vector<Parameter>& parameters = object.parameters.emplace();
    while (!lexer.peek().endsLine()) {
      if (!parameters.empty())
        lexer.expect(",");
      const Token word = lexer.expect(Token::Kind::Word, "'tensor' or a type such as 'i32'");
      uint8_t code = 0;
      while (Type{code} != Type::None && !equalsIgnoringCase(name(Type{code}), word.text))
        ++code;
      if (Type{code} == Type::None ? word.text != "tensor"
                                   : kNibbles.has(Type{code}) || Type{code} == Type::I64)
        throw Mistake{word, "expected 'tensor' or a type such as 'i32', found " + quoted(word)};
      const Token& label = lexer.peek();
      const std::string text = label.kind == Token::Kind::String
                                   ? parseString(lexer.next())
                                   : std::string(lexer.expect(Token::Kind::Word, "a name").text);
      parameters.emplace_back(text, Type{code});
    }
  }

  void parseRawBundle(const Token& directive) {
    const Token token = lexer.expect(Token::Kind::String, "64 hexadecimal digits in quotes");
    const std::string digits = parseString(token);
    if (digits.size() != 2 * size_t{kBundleBytes} ||
        digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
      throw Mistake{token, "expected 64 hexadecimal digits"};
    BundleBytes& bytes = newBundle(directive).raw.emplace();
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = std::stoi(digits.substr(2 * i, 2), nullptr, 16);
  }

  Pending& newBundle(const Token& where) {
    if (bundles.size() == kMaxBundles) {
      mistakes = {{where, concat("a kernel has at most ", kMaxBundles, " bundles")}};
      report();
    }
    return bundles.emplace_back();
  }

  /// Slots end at `;`, at `||`, which may begin the next line, and inside braces at ends of lines.
  std::vector<Statement> parseStatements(bool& hasSeparators) {
    std::vector<Statement> statements;
    const Token opening = lexer.peek();
    inBraces = lexer.accept("{");
    while (true) {
      while (inBraces && lexer.peek().kind == Token::Kind::EndOfLine)
        lexer.next();
      if (inBraces && lexer.peek().kind == Token::Kind::End)
        throw Mistake{opening, "this '{' is never closed"};
      if (inBraces ? lexer.peek().is("}") : lexer.peek().endsLine())
        break;
      if (statements.size() == kSlots.size())
        throw Mistake{lexer.peek(), "a bundle has four slots: LOAD; SPU; VPU; STORE"};
      statements.push_back(parseStatement(lexer));
      hasSeparators |= lexer.accept(";");
      if (lexer.peek().endsLine() && lexer.peekSecond().is("||"))
        lexer.next();
      hasSeparators |= lexer.accept("||");
    }
    if (std::exchange(inBraces, false))
      lexer.next();
    if (statements.empty())
      throw Mistake{opening, "a bundle needs an instruction, if only 'nop'"};
    return statements;
  }

  void parseBundle() {
    const auto index = static_cast<uint32_t>(bundles.size());
    Pending& bundle = newBundle(lexer.peek()); // First, so that a mistake moves no label.
    bool hasSeparators = false;
    std::vector<Statement> statements = parseStatements(hasSeparators);
    bundle.instructions = place(arch, std::move(statements), hasSeparators);
    std::ranges::sort(bundle.instructions, {}, [](auto& p) { return p.matched.instruction.slot; });
    for (const auto& [matched, where] : bundle.instructions) {
      const Slot slot = matched.instruction.slot;
      const std::optional<LineEntry>& given = locations[static_cast<size_t>(slot)];
      const SourceLocation own = locationOf(where, path);
      LineEntry entry =
          given ? *given : LineEntry{0, slot, indexOfFile(own.file), own.line, own.column};
      entry.bundle = index;
      entry.slot = slot;
      if (entry.line != 0)
        object.lines.push_back(entry);
    }
  }

  uint32_t bundleOf(const Token& name) const {
    const auto label = labels.find(name.text);
    if (label == labels.end())
      throw Mistake{name, concat("the label ", quoted(name), " is not defined")};
    return label->second.bundle;
  }

  void resolve(Matched& matched, uint32_t address) const {
    Instruction& branch = matched.instruction;
    if (matched.label)
      (branch.op == Op::Loop ? branch.d : branch.a).value =
          addresses[bundleOf(*matched.label)] - (branch.op == Op::Jmpa ? 0 : address);
  }

  void findAddresses() {
    std::vector<Outline> outlines;
    for (const Pending& pending : bundles) {
      Bundle bundle;
      std::optional<uint32_t> target;
      for (const auto& [matched, where] : pending.instructions) {
        const Instruction& instruction = bundle[matched.instruction.slot] = matched.instruction;
        if (matched.label && labels.contains(matched.label->text))
          target = bundleOf(*matched.label);
        // A distance in bytes counts on the bundles staying as they are written.
        if (!matched.label &&
            (instruction.op == Op::Loop || (isJump(instruction.op) && instruction.a.isImm())))
          compresses = false;
      }
      outlines.push_back(
          {pending.raw ? Outline::Kind::Fixed : outlineOf(arch, bundle).kind, target});
    }
    addresses = placeBundles(arch, outlines, compresses);
  }

  BundleBytes encodeOne(Pending& pending, uint32_t address) const {
    Bundle bundle;
    for (auto& [matched, where] : pending.instructions) {
      resolve(matched, address);
      const Instruction& instruction = matched.instruction;
      if (const std::string why = whyInvalid(arch, instruction); !why.empty())
        throw Mistake{matched.label.value_or(where), why};
      for (const Instruction& earlier : bundle.slots)
        if (const char* rule = slotClash(arch, earlier, instruction, Strictness::Encoding))
          throw Mistake{where, concat("this cannot share a bundle with ",
                                      quoted(toText(arch, earlier)), ": ", rule)};
      bundle[instruction.slot] = instruction;
    }
    return encode(arch, bundle);
  }

  void encodeAll() {
    findAddresses();
    for (size_t i = 0; i < bundles.size() && mistakes.size() < kMaxMistakes; ++i) {
      try {
        const std::optional<BundleBytes>& raw = bundles[i].raw;
        const BundleBytes bytes = raw ? *raw : encodeOne(bundles[i], addresses[i]);
        appendBundle(arch, object.text, bytes, addresses[i + 1] - addresses[i]);
      } catch (Mistake& mistake) {
        mistakes.push_back(std::move(mistake));
      }
    }
  }

  struct Label {
    uint32_t bundle, line;
  };

  Arch arch;
  Lexer lexer;
  const std::string& path;
  bool compresses;
  Object object;
  Metadata metadata;
  std::vector<Pending> bundles;
  std::vector<uint32_t> addresses;
  std::vector<Mistake> mistakes;
  std::map<std::string_view, Label> labels;
  std::set<std::string_view, std::less<>> globals;
  std::map<std::string_view, uint32_t> givenFields; ///< A bit for each part that was given.
  std::map<std::string, uint32_t> fileIndices;
  std::map<uint32_t, uint32_t> numberedFiles;
  std::array<std::optional<LineEntry>, 4> locations; ///< The latest `.loc` of each slot.
  bool inMetadata = false, inBraces = false;
};

} // namespace

Object assemble(Arch arch, std::string_view source, const std::string& path, bool compresses) {
  return Assembler(arch, source, path, compresses).run();
}

} // namespace tw::tpc
