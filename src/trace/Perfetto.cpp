// Perfetto's own format: a series of TracePacket messages. The numbers of the fields are those of
// its perfetto_trace.proto.

#include "trace/Format.h"
#include "trace/Slices.h"

#include <protozero/pbf_builder.hpp>

#include <cmath>

namespace tw::trace {
namespace {

using protozero::pbf_builder;
using Field = protozero::pbf_tag_type;

// NOLINTBEGIN(performance-enum-size): protozero asks for this type.
enum class TraceField : Field { Packet = 1 };
enum class PacketField : Field {
  Timestamp = 8,
  Sequence = 10,
  Event = 11,
  Interned = 12,
  Flags = 13,
  Track = 60
};
enum class TrackField : Field {
  Uuid = 1,
  Name = 2,
  Process = 3,
  Parent = 5,
  Counter = 8,
  ChildOrdering = 11,
  Rank = 12
};
enum class ProcessField : Field { Id = 1, Name = 6 };
enum class CounterField : Field { UnitName = 6 };
enum class InternedField : Field { EventName = 2 };
enum class NameField : Field { Id = 1, Text = 2 };
enum class EventField : Field { Annotation = 4, Type = 9, NameId = 10, Track = 11, Value = 30 };
enum class AnnotationField : Field { Unsigned = 3, Name = 10 };
// NOLINTEND(performance-enum-size)

enum class EventType : uint8_t { Begin = 1, End, Instant, Counter };
constexpr uint32_t kStateCleared = 1;
constexpr uint32_t kNeedsState = 2;
constexpr int32_t kExplicitOrder = 3;

class PerfettoWriter final : public SliceWriter {
public:
  explicit PerfettoWriter(const Sink& sink) : out(sink) {
    packet(kStateCleared, [](pbf_builder<PacketField>&) {});
    declare(kRoot, 0, "Device", false);
  }

  void declareChip(uint32_t chip, uint32_t device, const std::string& name) override {
    packet(0, [&](pbf_builder<PacketField>& packet) {
      pbf_builder<TrackField> track(packet, PacketField::Track);
      track.add_uint64(TrackField::Uuid, chip);
      pbf_builder<ProcessField> process(track, TrackField::Process);
      process.add_int32(ProcessField::Id, static_cast<int32_t>(device) + 1); // 0 is the idle task.
      process.add_string(ProcessField::Name, name);
    });
  }
  void declareGroup(uint32_t group, uint32_t chip, const std::string& name) override {
    declare(group, chip == 0 ? kRoot : chip, name, false);
  }
  void declareRow(uint32_t row, uint32_t group, const std::string& name, bool counts) override {
    declare(row, group, name, counts);
  }
  void declareName(uint32_t number, const std::string& name) override {
    packet(kNeedsState, [&](pbf_builder<PacketField>& packet) {
      pbf_builder<InternedField> interned(packet, PacketField::Interned);
      pbf_builder<NameField> entry(interned, InternedField::EventName);
      entry.add_uint64(NameField::Id, number);
      entry.add_string(NameField::Text, name);
    });
  }

  void begin(uint32_t row, double time, double, uint32_t name,
             std::initializer_list<Argument> arguments) override {
    event(EventType::Begin, row, time, name, arguments);
  }
  void end(uint32_t row, double time) override { event(EventType::End, row, time, 0, {}); }
  void instant(uint32_t row, double time, uint32_t name, Argument argument) override {
    event(EventType::Instant, row, time, name, {argument});
  }
  void count(uint32_t row, double time, uint32_t value) override {
    event(EventType::Counter, row, time, 0, {}, value);
  }

  Chunks out;

private:
  /// Only the children of a track can be put in order.
  static constexpr uint32_t kRoot = INT32_MAX;

  template <typename Fill>
  void packet(uint32_t flags, Fill fill) {
    pbf_builder<TraceField> trace(out.text());
    pbf_builder<PacketField> message(trace, TraceField::Packet);
    message.add_uint32(PacketField::Sequence, 1);
    if (flags != 0)
      message.add_uint32(PacketField::Flags, flags);
    fill(message);
  }

  void declare(uint32_t id, uint32_t parent, const std::string& name, bool counts) {
    packet(0, [&](pbf_builder<PacketField>& packet) {
      pbf_builder<TrackField> track(packet, PacketField::Track);
      track.add_uint64(TrackField::Uuid, id);
      track.add_string(TrackField::Name, name);
      if (parent != 0)
        track.add_uint64(TrackField::Parent, parent);
      track.add_int32(TrackField::Rank, static_cast<int32_t>(id));
      if (counts)
        pbf_builder<CounterField>(track, TrackField::Counter)
            .add_string(CounterField::UnitName, "pages");
      else
        track.add_enum(TrackField::ChildOrdering, kExplicitOrder);
    });
  }

  void event(EventType type, uint32_t row, double time, uint32_t name,
             std::initializer_list<Argument> arguments, uint32_t value = 0) {
    packet(name != 0 ? kNeedsState : 0, [&](pbf_builder<PacketField>& packet) {
      packet.add_uint64(PacketField::Timestamp, std::llround(time));
      pbf_builder<EventField> event(packet, PacketField::Event);
      event.add_enum(EventField::Type, static_cast<int32_t>(type));
      event.add_uint64(EventField::Track, row);
      if (name != 0)
        event.add_uint64(EventField::NameId, name);
      if (type == EventType::Counter)
        event.add_int64(EventField::Value, value);
      for (const Argument& argument : arguments) {
        pbf_builder<AnnotationField> annotation(event, EventField::Annotation);
        annotation.add_string(AnnotationField::Name, argument.name.data(), argument.name.size());
        annotation.add_uint64(AnnotationField::Unsigned, argument.value);
      }
    });
  }
};

} // namespace

void writePerfetto(Launches launches, const Sink& sink) {
  PerfettoWriter writer(sink);
  writeSlices(launches, writer);
  writer.out.flush();
}

} // namespace tw::trace
