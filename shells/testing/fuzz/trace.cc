// Whatever a file holds, the trace reader gives an error or events that the core can take.
//
// Hardly any mutation of a file survives the checksums. So an input is also read as bare messages,
// which are sealed here as a writer would.
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/stubs/logging.h>

#include <sstream>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/step.h"
#include "shells/testing/fuzz/target.h"
#include "shells/testing/kinds/kinds.h"
#include "shells/trace/reader.h"
#include "shells/trace/record.h"
#include "shells/trace/writer.h"

namespace understudy::fuzz {
namespace {

constexpr std::string_view kSeparator = "<record>";

std::string Sealed(std::string_view messages) {
  std::string file;
  while (!messages.empty()) {
    const std::string_view bytes = messages.substr(0, messages.find(kSeparator));
    messages.remove_prefix(std::min(bytes.size() + kSeparator.size(), messages.size()));
    // A message without fields keeps any others, even those that a step would refuse.
    google::protobuf::Empty message;
    if (message.ParseFromString(std::string(bytes))) AppendRecord(message, file);
  }
  return file;
}

struct Reading {
  uint64_t steps = 0;
  bool failed = true;
};

Reading Read(const std::string& file) {
  absl::StatusOr<TraceReader> reader =
      TraceReader::Open(std::make_unique<std::istringstream>(file));
  if (!reader.ok()) return {};
  State state(reader->settings());
  for (;;) {
    const absl::StatusOr<std::optional<TraceReader::Step>> step = reader->Next();
    if (!step.ok() || !*step) return {reader->steps(), !step.ok()};
    UNDERSTUDY_CHECK((*step)->recorded.number() == reader->steps());
    state = Step(std::move(state), (*step)->event).state;
  }
}

std::vector<Event> EventOfEachKind() {
  constexpr WorkerId kWorker{1};
  Decoder decoder(Decoder::Source::kClient);
  std::vector<Event> events{
      {Instant(0s), event::Started{}},
      {Instant(0s), event::WorkerSpawned{kWorker, 100}},
      {Instant(1s), event::ClientLine{decoder.Decode(R"({"jsonrpc":"2.0","id":1,"method":"m"})")}},
      {Instant(1s),
       event::WorkerLine{kWorker, decoder.Decode(R"({"jsonrpc":"2.0","id":1,"result":{}})")}},
      {Instant(2s), event::ChannelRead{Release{"g", "s", "/x", "d", {"-v"}, Epochs{{1}, 1}, "p"}}},
  };
  for (Event::What& what : kinds::OneOfEach()) {
    const v1::TraceStep step = StepEncoder().Encode({Instant(3s), what}, {});
    UNDERSTUDY_CHECK(EventDecoder().Decode(step).value().what.index() == what.index());
    std::visit(
        []([[maybe_unused]] auto& kind) {
          if constexpr (requires { kind.worker; }) kind.worker = WorkerId{1};
        },
        what);
    events.push_back({Instant(3s), what});
  }
  return events;
}

}  // namespace

std::vector<std::string> Seeds() {
  const std::vector<Event> events = EventOfEachKind();
  std::string messages = HeaderFor({}, Settings()).SerializeAsString();
  StepEncoder encoder;
  for (const Event& event : events) {
    messages += Cat(kSeparator, encoder.Encode(event, {}).SerializeAsString());
  }
  UNDERSTUDY_CHECK(Read(Sealed(messages)).steps == events.size());
  return {messages, Sealed(messages)};
}

void Exercise(std::string_view input) {
  const google::protobuf::LogSilencer quiet;
  Read(std::string(input));

  const std::string file = Sealed(input);
  const Reading whole = Read(file);
  if (whole.failed || whole.steps == 0) return;
  // What SIGKILL leaves is no damage, and loses only the last record.
  const Reading cut = Read(file.substr(0, file.size() - 1 - input.size() % kSealSize));
  UNDERSTUDY_CHECK(!cut.failed && cut.steps == whole.steps - 1);
}

}  // namespace understudy::fuzz
