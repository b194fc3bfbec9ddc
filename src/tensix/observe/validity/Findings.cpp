#include "tensix/observe/validity/Findings.h"

#include "tensix/run/Machine.h"

namespace tw::tensix {
namespace {

using Kind = Origin::Kind;
using Use = Origin::Use;

uintptr_t keyOf(const void* object) { return reinterpret_cast<uintptr_t>(object); }

/// The nodes that run one kernel share its origins.
uintptr_t kernelOf(CallSite call) { return call.processor ? keyOf(call.processor->image) : 0; }

std::vector<Note> notesAt(CallSite call, const std::string& message, bool namesNode) {
  const Processor& self = *call.processor;
  return self.notesAt(
      call.site,
      concat(message, ", in ", namesNode ? self.describe() : "kernel '" + self.kernel->name + "'"));
}

bool isPadding(const Origin& origin) {
  return origin.kind == Kind::Padding || (origin.kind == Kind::Vector && origin.use == Use::None);
}

const char* describeUse(Use use) {
  switch (use) {
  case Use::AsWholeTile:
    return "it meets a whole tile here, without a broadcast";
  case Use::OtherAxis:
    return "it is broadcast here along the axis that it fills";
  case Use::Sum:
    return "it is added to data here";
  case Use::Extreme:
    return "it is compared with data here";
  default:
    return "it is used here";
  }
}

const char* hintFor(const Origin& origin) {
  switch (origin.kind) {
  case Kind::L1:
  case Kind::PushedInPart:
  case Kind::StoredInPart:
  case Kind::Sent:
    return "on a card these bytes hold whatever an earlier program left; write all that is used";
  case Kind::EmptyTensor:
    return "on a card it holds whatever the memory held before; make it with ttnn.zeros if it is "
           "read";
  case Kind::Slot:
    return "check the slot's number, or write it with fill_tile()";
  case Kind::Pushed:
  case Kind::PushedAgain:
    return "store or copy into the block on every path from its reserve to its push";
  case Kind::Padding:
    return "mask it with where(): with 0 for a sum or a product, and with -inf for a maximum";
  default:
    return origin.use == Use::OtherAxis ? "broadcast along the axis that was reduced"
                                        : "broadcast it first";
  }
}

} // namespace

OriginId Findings::numberOf(const Origin& origin) {
  const bool ofNode = origin.kind < Kind::Padding;
  const std::array<uintptr_t, 5> key = {
      static_cast<uintptr_t>(origin.kind) << 8 | static_cast<uintptr_t>(origin.use),
      ofNode ? keyOf(origin.arose.processor) : kernelOf(origin.arose),
      keyOf(origin.tensor) | keyOf(origin.buffer), kernelOf(origin.used),
      uintptr_t{origin.arose.site} << 32 | origin.used.site};
  const auto [entry, isNew] = numbers.try_emplace(key, origins.size());
  if (isNew)
    origins.push_back(origin);
  return entry->second;
}

OriginId Findings::afterUse(OriginId id, Use use, const Processor& self) {
  if (origins[id].use != Use::None)
    return id;
  const Origin& unused = origins[id];
  return numberOf({unused.kind, unused.arose, unused.tensor, unused.buffer, use, CallSite(self)});
}

std::byte& Findings::suspect(OriginId id, Reach reach, CallSite at, const Buffer* tensor,
                             uint32_t page) {
  Suspicion*& known = suspicionAt[{id, kernelOf(at), at.site}];
  if (!known)
    known = &suspicions.emplace_back(id, reach, at, tensor, page);
  return known->confirmed;
}

Check Findings::checkOf(const Origin& origin, Reach reach) const {
  // Kernels do hand a few words to the host in a page of their own.
  if (origin.kind == Kind::StoredInPart && origin.use == Use::None && reach == Reach::Tensor)
    return Check::UnwrittenOutput;
  if (origin.kind == Kind::PushedAgain) {
    // Pushing a whole ring again is how a hand-written kernel reuses an operand.
    const auto unused = std::ranges::find_if(origins, [&](const Origin& other) {
      return other.pages != 0 && other.buffer == origin.buffer &&
             other.arose.processor == origin.arose.processor &&
             other.arose.site == origin.arose.site;
    });
    return unused->pages % origin.buffer->pages() == 0 ? Check::RepeatedBlock : Check::Unwritten;
  }
  if (origin.kind < Kind::Padding)
    return Check::Unwritten;
  return isPadding(origin) ? Check::Padding : Check::MissingBroadcast;
}

Diagnostic Findings::describeOrigin(const Origin& origin) const {
  const std::string name = origin.buffer   ? concat("'", origin.buffer->name, "'")
                           : origin.tensor ? machine.describeTensor(*origin.tensor)
                                           : "L1";
  const auto atCall = [&](const std::string& message) -> Diagnostic {
    const std::vector<Note> notes = notesAt(origin.arose, message, origin.kind < Kind::Padding);
    return {.location = notes[0].location,
            .message = notes[0].message,
            .notes = {notes.begin() + 1, notes.end()}};
  };
  const auto at = [&](const SourceLocation& location, std::string message) -> Diagnostic {
    return {.location = location.known() ? location : machine.program.location,
            .message = std::move(message)};
  };
  switch (origin.kind) {
  case Kind::L1:
    return at(origin.buffer ? origin.buffer->location : SourceLocation{},
              concat("bytes of ", name, " are used although nothing has written them"));
  case Kind::EmptyTensor:
    return at(origin.tensor->unwritten.allocatedAt,
              concat(name, " is read where nothing has written it since ",
                     origin.tensor->unwritten.isLostToTrace ? "a trace's replay used its memory"
                                                            : "it was allocated"));
  case Kind::Slot:
    return atCall("a slot of DST is read although nothing has written it");
  case Kind::Pushed:
    return atCall(concat("a block of ", name, " is pushed although nothing has written it"));
  case Kind::PushedInPart:
    return atCall(concat("a block of ", name, " is pushed although only a part of it is written"));
  case Kind::StoredInPart:
    return atCall(concat("stores write only a part of a page of ", name));
  case Kind::Sent:
    return atCall("bytes are sent to another chip although nothing has written them");
  case Kind::PushedAgain:
    return atCall(concat("a block of ", name,
                         " is pushed although nothing has written it since its previous push"));
  case Kind::Padding:
  case Kind::Vector:
    break;
  case Kind::Reduction:
    return atCall("this reduction fills only one row, column or element of its tile, and the rest "
                  "is used as if a broadcast had filled it");
  }
  const std::string tensor = concat(name, ", of shape ", shapeText(origin.tensor->contents.shape));
  return atCall(isPadding(origin)
                    ? concat("the padding of ", tensor, ", is read here and changes a result")
                    : concat(tensor, ", fills only one row or column of this tile, and the rest ",
                             "is used as if a broadcast had filled it"));
}

Diagnostic Findings::describe(const Suspicion& suspicion) const {
  constexpr const char* kReached[] = {"", "scalar code, which computes with it", "a sum",
                                      "a maximum", "a matrix product"};
  const Origin& origin = origins[suspicion.origin];
  Diagnostic finding = describeOrigin(origin);
  const auto note = [&](CallSite call, const std::string& message, bool namesNode) {
    std::ranges::move(notesAt(call, message, namesNode), std::back_inserter(finding.notes));
  };
  if (origin.use != Use::None &&
      (origin.used.processor != origin.arose.processor || origin.used.site != origin.arose.site))
    note(origin.used, describeUse(origin.use), false);
  const bool inTensor = suspicion.reach == Reach::Tensor;
  note(suspicion.at,
       concat("here it reaches ", inTensor ? machine.describePage(*suspicion.tensor, suspicion.page)
                                           : kReached[static_cast<size_t>(suspicion.reach)]),
       suspicion.reach <= Reach::Load);
  finding.hint = hintFor(origin);
  return finding;
}

void Findings::report() const {
  for (const Suspicion& suspicion : suspicions) {
    const Origin& origin = origins[suspicion.origin];
    const bool harmless = origin.use >= Use::Sum && origin.harmful == std::byte{0};
    if (suspicion.confirmed != std::byte{0} && !harmless)
      machine.addFinding(checkOf(origin, suspicion.reach), describe(suspicion));
  }
}

} // namespace tw::tensix
