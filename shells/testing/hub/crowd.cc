#include "shells/testing/hub/crowd.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/compose.h"
#include "shells/testing/hub/client.h"
#include "shells/testing/sim/world/random.h"

namespace understudy::hub {
namespace {

using sim::Random;

void Require(bool holds, std::string_view law, std::string_view evidence) {
  if (!holds) throw std::logic_error(Cat(law, ": ", evidence));
}

bool TellsOfRestart(const std::string& text) { return text.find("restarted") != std::string::npos; }

// One logical stream of a client's, which may outlast its connection.
struct Reading {
  enum class Kind { kOpening, kCall, kListening };
  Kind kind;
  std::optional<ExchangeId> exchange;
  int call = 0;
  size_t read = 0;  // Messages of the present exchange.
  std::string last_event_id = {};
  bool is_answered = false;
  bool is_cancelled = false;
};

struct Visitor {
  Client client;
  bool is_modern;
  bool takes_only_json;
  std::vector<Reading> readings = {};
  std::set<std::string> serials = {};
  size_t process = 0;  // Whence its latest result came.
  bool is_told = false;
  // The answer to each may have carried one notice.
  int abandoned_calls = 0;
};

Plan DrawPlan(Random& random) {
  Plan plan;
  plan.max_sessions = random.OneOf<size_t>({1, 2, 4, 64});
  plan.session_timeout = random.OneOf<Duration>({5s, 30min});
  plan.settings.max_retained = random.OneOf({ByteCount{16'000}, Mebibytes(256)});
  plan.settings.turns = true;
  plan.settings.share = random.Percent(40);
  return plan;
}

Habits DrawHabits(Random& random) {
  Habits habits;
  if (random.Percent(50)) habits.tools.emplace_back("act_as");
  habits.has_a_tool_for_sampling = random.Percent(20);
  habits.is_modern = random.Percent(80);
  habits.shakes_hands = !habits.is_modern || random.Percent(75);
  return habits;
}

class Crowd {
 public:
  Crowd(uint64_t seed, CrowdRun& run)
      : run_(run),
        random_(seed),
        plan_(DrawPlan(random_)),
        habits_(DrawHabits(random_)),
        rig_(plan_, habits_, random_.Percent(40)) {
    visitors_.reserve(kMostVisitors);
    for (uint64_t count = 2 + random_.Below(kMostVisitors - 1); count > 0; --count)
      visitors_.push_back(NewVisitor());
  }

  void Live() {
    for (uint64_t steps = 50 + random_.Below(200); steps > 0; --steps) {
      const uint64_t choice = random_.Below(100);
      if (choice < 55) {
        Act(visitors_[random_.Below(visitors_.size())]);
      } else if (choice < 90) {
        Serve();
      } else {
        Pass(random_.OneOf<Duration>({1ms, 300ms, 300ms, 3s, 20s}));
      }
      // One that is left out has stalled.
      for (Visitor& visitor : visitors_) {
        if (random_.Percent(70)) Read(visitor);
      }
      Require(rig_.hub().retained().value <= plan_.settings.max_retained.value, "Bounded",
              "too much is kept");
    }
    ComeToRest();
  }

  const std::string& log() const { return rig_.log(); }

 private:
  static constexpr size_t kMostVisitors = 6;

  void Note(const std::string& what, const std::string& detail = {}) {
    ++run_.tally[what];
    run_.transcript += Cat(what, " ", detail, "\n");
  }

  void Pass(Duration time) {
    Note("time passes", Spell(time));
    rig_.Pass(time);
  }

  Visitor NewVisitor() {
    Visitor visitor{
        {&rig_, Cat("client", ++last_serial_)}, random_.Percent(50), random_.Percent(15)};
    if (random_.Percent(20)) visitor.client.capabilities = R"({"elicitation":{},"sampling":{}})";
    return visitor;
  }

  void Act(Visitor& visitor) {
    Client& client = visitor.client;
    const auto is_opening = [](const Reading& each) {
      return each.kind == Reading::Kind::kOpening;
    };
    const uint64_t choice = random_.Below(100);
    if (choice < 4) {
      Leave(visitor);
      visitor = NewVisitor();
    } else if (choice < 40 && !visitor.readings.empty()) {
      Disturb(visitor, visitor.readings[random_.Below(visitor.readings.size())]);
    } else if (std::ranges::any_of(visitor.readings, is_opening)) {
      return;
    } else if (!visitor.is_modern && client.session.empty()) {
      Note("opens", client.name);
      visitor.readings.push_back(
          {Reading::Kind::kOpening, client.Open(random_.OneOf({"2025-06-18", "2025-11-25"}))});
    } else if (choice < 50 && !visitor.is_modern) {
      Note("listens", client.name);
      visitor.readings.push_back({Reading::Kind::kListening, client.Get()});
    } else {
      Call(visitor);
    }
  }

  void Call(Visitor& visitor) {
    Client& client = visitor.client;
    const std::string& tool = random_.From(habits_.tools);
    const std::string arguments = JsonObject()
                                      .Text("for", client.name)
                                      .Json("call", Cat(client.last_id + 1))
                                      .Json("as", tool == "act_as" ? Quote(client.name) : "")
                                      .Build();
    Note("calls", Cat(tool, " ", arguments));
    if (visitor.takes_only_json) client.extra_headers["accept"] = "application/json";
    const ExchangeId exchange = client.Call(tool, arguments);
    client.extra_headers.clear();
    visitor.readings.push_back({Reading::Kind::kCall, exchange, client.last_id});
  }

  void Disturb(Visitor& visitor, Reading& reading) {
    const std::string who = Cat(visitor.client.name, " ", reading.call);
    if (!reading.exchange) return Resume(visitor, reading);
    const uint64_t choice = random_.Below(100);
    if (choice < 50) {
      Note("is slow", who);
      rig_.Slow(*reading.exchange, random_.Percent(50));
    } else if (choice < 65 && reading.kind == Reading::Kind::kCall && !visitor.is_modern) {
      Note("cancels", who);
      reading.is_cancelled = true;
      ++visitor.abandoned_calls;
      visitor.client.Cancel(reading.call);
    } else {
      // What it has not read is lost with the connection.
      Note("hangs up", who);
      rig_.HangUp(*std::exchange(reading.exchange, std::nullopt));
      visitor.abandoned_calls += reading.kind == Reading::Kind::kCall ? 1 : 0;
    }
  }

  void Resume(Visitor& visitor, Reading& reading) {
    if (reading.last_event_id.empty()) return;
    Note("resumes", Cat(visitor.client.name, " ", reading.call, " from ", reading.last_event_id));
    reading.exchange = visitor.client.Get(reading.last_event_id);
    reading.read = 0;
  }

  void Leave(Visitor& visitor) {
    Note("leaves", visitor.client.name);
    for (const Reading& reading : std::exchange(visitor.readings, {})) {
      if (reading.exchange) rig_.HangUp(*reading.exchange);
    }
    if (!visitor.client.session.empty() && random_.Percent(40)) visitor.client.Delete();
  }

  void Serve() {
    const std::vector<size_t> running = rig_.Running();
    if (running.empty()) return;
    const size_t number = random_.From(running);
    const Rig::Process& process = rig_.process(number);
    const uint64_t choice = random_.Below(100);
    const size_t call = random_.Below(std::max<size_t>(process.calls.size(), 1));
    const auto params = [&](std::string_view client) {
      return JsonObject()
          .Text("for", client)
          .Json("serial", Cat(++last_serial_))
          .Text("padding", std::string(300, '.'));
    };
    if (choice < 5) {
      Note("crash", Cat(number));
      rig_.Crash(number);
    } else if (choice < 6) {
      Note("failed check", Cat(number));
      rig_.Break(process.session);
    } else if (choice < 8) {
      Note("rollover");
      rig_.Rollover(Ticket{++rollovers_});
    } else if (choice < 25) {
      // A shared worker asks on behalf of one of its calls.
      if (plan_.settings.share && process.calls.empty()) return;
      const std::string meant = plan_.settings.share
                                    ? process.calls[call]->body["arguments"]["for"].String()
                                    : process.opened_by;
      const std::string body = params(meant).Text("uri", "note:1").Build();
      Note("server talks", Cat(number, " ", last_serial_));
      rig_.Say(number,
               (random_.Percent(50) ? ComposeRequest(Cat(last_serial_), Method::kElicit, body)
                                    : ComposeNotification(Method::kResourceUpdated, body))
                   .view());
    } else if (choice < 45 && !process.calls.empty()) {
      const Frame request = process.calls[call];
      Note("progress", Cat(number, " ", request->body["arguments"].text()));
      JsonObject progress = params(request->body["arguments"]["for"].String());
      progress.Json("progressToken", request->progress_token.text())
          .Json("progress", Cat(last_serial_));
      rig_.Say(number, ComposeNotification(Method::kProgress, progress.Build()).view());
    } else if (!process.calls.empty()) {
      Note("server answers", Cat(number, " ", process.calls[call]->body["arguments"].text()));
      rig_.Answer(number, call);
    }
  }

  void Read(Visitor& visitor) {
    std::vector<Reading> readings = std::exchange(visitor.readings, {});
    // A notice may come in any of them.
    for (const Reading& reading : readings) {
      if (reading.exchange) visitor.is_told |= TellsOfRestart(rig_.reply(*reading.exchange).Text());
    }
    const std::string session = visitor.client.session;
    const bool was_modern = visitor.is_modern;
    for (Reading& reading : readings) {
      const bool is_current = visitor.client.session == session && visitor.is_modern == was_modern;
      if (is_current && Continues(visitor, reading)) visitor.readings.push_back(reading);
    }
    if (visitor.client.session == session && visitor.is_modern == was_modern) return;
    // It starts afresh.
    for (const Reading& reading : readings) {
      if (reading.exchange) rig_.HangUp(*reading.exchange);
    }
    visitor.readings.clear();
    visitor.process = 0;
  }

  bool Continues(Visitor& visitor, Reading& reading) {
    if (!reading.exchange) return !reading.last_event_id.empty() && !reading.is_answered;
    const Rig::Reply& reply = rig_.reply(*reading.exchange);
    if (reading.kind == Reading::Kind::kOpening) {
      if (reply.is_over && !visitor.client.Confirm(*reading.exchange))
        Note("opening refused", reply.Text());
      return !reply.is_over;
    }
    if (reply.status >= 400) {
      Note(Cat("status ", reply.status), Cat(visitor.client.name, " ", reply.Text()));
      if (reply.status == 400) visitor.is_modern = false;
      if (reply.status == 404) visitor.client.session.clear();
      return false;
    }
    for (; reading.read < reply.messages.size(); ++reading.read) {
      const Rig::Message& message = reply.messages[reading.read];
      if (!message.event_id.empty()) reading.last_event_id = message.event_id;
      if (!message.line.empty()) Judge(visitor, reading, message.line);
    }
    Require(!reply.is_over || reading.kind != Reading::Kind::kCall || reading.is_answered ||
                reading.is_cancelled || (!reading.last_event_id.empty() && reply.status != 204),
            "Once", Cat("call ", reading.call, " of ", visitor.client.name, " got no answer"));
    if (reply.is_over && reading.kind == Reading::Kind::kCall && !reading.is_answered &&
        !reading.is_cancelled) {
      reading.exchange.reset();
      return true;
    }
    return !reply.is_over;
  }

  void Judge(Visitor& visitor, Reading& reading, const std::string& line) {
    const std::string& name = visitor.client.name;
    const JsonView message(line);
    const JsonView params = message["params"];
    Note("reads", Cat(name, " ", reading.call, " ", line.substr(0, 400)));
    if (params["serial"]) {
      Require(params["for"].Spells(name), "Addressed", line);
      Require(visitor.serials.emplace(params["serial"].text()).second, "Once", line);
      Note(message["id"] ? "callback read" : "notification read");
      if (message["id"]) visitor.client.Post(ComposeResult(message["id"].text(), "{}").view());
    }
    if (message["method"]) return;
    Require(message["id"].text() == Cat(reading.call), "Addressed", line);
    Require(!std::exchange(reading.is_answered, true), "Once", line);
    visitor.is_told |= TellsOfRestart(line);
    const JsonView result = message["result"];
    if (!result["process"])
      return Note(line.find("state_lost") != std::string::npos ? "write refused" : "call failed");
    Require(result["arguments"]["for"].Spells(name) &&
                result["arguments"]["call"].text() == Cat(reading.call),
            "Addressed", line);
    Require(!habits_.shakes_hands || plan_.settings.share || result["identity"].Spells("") ||
                result["identity"].Spells(name),
            "Addressed", line);
    Note(plan_.settings.share ? "result under --share"
                              : (visitor.is_modern ? "shared result" : "own result"));
    const auto process = static_cast<size_t>(result["process"].Number().value());

    if (process <= visitor.process) return;
    if (std::exchange(visitor.process, process) == 0) return;
    Require(visitor.is_told || visitor.abandoned_calls-- > 0, "Told", line);
    if (visitor.is_told) Note(visitor.is_modern ? "shared notice" : "own notice");
    visitor.is_told = false;
  }

  void ComeToRest() {
    const auto waits = [](const Reading& each) { return each.kind != Reading::Kind::kListening; };
    for (int round = 0; round < 8; ++round) {
      for (Visitor& visitor : visitors_) {
        Read(visitor);
        for (Reading& reading : visitor.readings) {
          if (!reading.exchange) Resume(visitor, reading);
        }
      }
      rig_.AnswerAll();
      Pass(10s);
    }
    for (Visitor& visitor : visitors_) {
      Read(visitor);
      Require(std::ranges::none_of(visitor.readings, waits), "Once",
              Cat(visitor.client.name, " still waits"));
      Leave(visitor);
    }
    if (random_.Percent(50)) rig_.Signal();
    Pass(2h);
    Require(rig_.hub().sessions() == 0 && rig_.hub().retained().value == 0 &&
                rig_.Running().empty() && rig_.finished() == rig_.hub().draining(),
            "Bounded", "something has outlived its client");
    Require(rig_.outcomes().size() == rollovers_, "Once", "a rollover has not had one outcome");
  }

  CrowdRun& run_;
  Random random_;
  const Plan plan_;
  const Habits habits_;
  Rig rig_;
  uint64_t last_serial_ = 0;
  uint64_t rollovers_ = 0;
  std::vector<Visitor> visitors_;
};

}  // namespace

CrowdRun SimulateCrowd(uint64_t seed) {
  CrowdRun run;
  Crowd crowd(seed, run);
  try {
    crowd.Live();
  } catch (const std::logic_error& violation) {
    run.violation = violation.what();
    run.transcript += crowd.log();
  }
  for (const char* words : {"its place was needed", "was taken up", "--session-timeout"})
    run.tally[words] += crowd.log().find(words) != std::string::npos ? 1 : 0;
  return run;
}

}  // namespace understudy::hub
