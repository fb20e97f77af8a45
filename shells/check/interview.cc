#include "shells/check/interview.h"

#include "core/base/variants.h"
#include "core/mcp/checkpoint.h"
#include "core/mcp/listing.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

using Clock = Conversation::Clock;

constexpr std::string_view kHandshakeRevision = "2025-11-25";
constexpr std::string_view kClient = R"({"name":"understudy","version":"1"})";

// A server of the older era may ignore a method that it does not know.
constexpr Duration kPatienceForDiscovery = 2s;
constexpr Duration kPatienceForOurMethods = 5s;

std::string NameIn(JsonView info) {
  return std::string(Trim(Cat(info["name"].String(), " ", info["version"].String())));
}

}  // namespace

Interview::Interview(const Program& program, ChildRole role, const Settings& settings,
                     const Reaper& reaper, const Endpoint* endpoint)
    : program_(program),
      role_(role),
      settings_(settings),
      secrets_(program.command, program.environment),
      reaper_(reaper),
      endpoint_(endpoint) {
  Start();
  if (!conversation_) return;
  const bool is_modern = Discover();
  if (!is_modern && conversation_->needs_sign_in()) {
    FailForSilence(Method::kDiscover);
  } else if (is_modern || Initialize()) {
    ListTools();
  }
  if (findings_.tools && endpoint_ == nullptr) TryMethods();
  if (!conversation_) return;
  findings_.noise = conversation_->noise();
  findings_.output = conversation_->errors();
  findings_.remedy = conversation_->remedy();
  findings_.needs_sign_in = findings_.failure && conversation_->needs_sign_in();
  findings_.last_words = conversation_->last_words();
  findings_.died_of_discovery = findings_.died_of_discovery && !findings_.failure;
}

void Interview::Start() {
  conversation_.reset();
  started_at_ = Clock::now();
  deadline_ = After(started_at_, settings_.startup_timeout).value_or(Clock::time_point::max());
  if (endpoint_ != nullptr) {
    findings_.started = true;
    conversation_ = Conversation::With(*endpoint_, settings_.max_frame, reaper_);
    return;
  }
  absl::StatusOr<Child> child = Child::Spawn(program_, reaper_, role_);
  findings_.started = child.ok();
  if (child.ok()) {
    conversation_ = Conversation::With(*std::move(child), role_, settings_, secrets_);
  } else {
    findings_.failure = std::string(child.status().message());
  }
}

bool Interview::Discover() {
  dialect_.set_era(Dialect::Modern{JsonObject()
                                       .Text(kVersionKey, kModernRevision)
                                       .Json("io.modelcontextprotocol/clientCapabilities", "{}")
                                       .Json(kClientKey, kClient)
                                       .Build(),
                                   std::string(kModernRevision)});
  const Clock::time_point halfway = started_at_ + (deadline_ - started_at_) / 2;
  const std::optional<Frame> answer =
      Ask(Method::kDiscover, dialect_.Params(),
          endpoint_ != nullptr ? halfway : std::min(halfway, started_at_ + kPatienceForDiscovery));
  return answer && Accept(*answer);
}

bool Interview::Accept(const Frame& discovery) {
  if (dialect_.WhyUnfit(Method::kDiscover, discovery)) return false;
  dialect_.LearnCapabilities(Method::kDiscover, discovery);
  findings_.revision = kModernRevision;
  findings_.server = NameIn(discovery->meta["io.modelcontextprotocol/serverInfo"]);
  return true;
}

bool Interview::Initialize() {
  const std::string params = JsonObject()
                                 .Text("protocolVersion", kHandshakeRevision)
                                 .Json("capabilities", "{}")
                                 .Json("clientInfo", kClient)
                                 .Build();
  const bool was_silent = findings_.start_time == Duration::zero();
  std::optional<Frame> answer = Ask(Method::kInitialize, params, deadline_);
  const bool refused = !answer || (*answer)->kind == FrameKind::kError;
  // A slow server answers the discovery after all, and by now we have asked it for both eras.
  if (late_discovery_ && Accept(*late_discovery_)) {
    if (!refused) Start();
    return conversation_ != nullptr;
  }
  findings_.died_of_discovery = endpoint_ == nullptr && !answer && conversation_->ExitReason() &&
                                !conversation_->last_words().blames_surroundings();
  // Our wait for a server that ignores the discovery is no part of its start, so time it afresh.
  const bool ignored_discovery =
      role_ == ChildRole::kTrial && was_silent && !refused && !late_discovery_;
  if (findings_.died_of_discovery || ignored_discovery) {
    findings_.start_time = Duration::zero();
    Start();
    if (!conversation_) return false;
    answer = Ask(Method::kInitialize, params, deadline_);
  }
  if (!answer) {
    FailForSilence(Method::kInitialize);
  } else if ((*answer)->kind == FrameKind::kError) {
    findings_.failure = Cat("the server refused initialize: ",
                            Abridge(secrets_.Mask((*answer)->body["message"].String()), 200));
  } else {
    findings_.revision = (*answer)->body["protocolVersion"].String();
    findings_.server = NameIn((*answer)->body["serverInfo"]);
    dialect_.set_era(Dialect::Handshake{params, findings_.revision, std::nullopt});
    dialect_.LearnCapabilities(Method::kInitialize, *answer);
    conversation_->Send(ComposeNotification(Method::kInitialized, {}));
  }
  return !findings_.failure;
}

void Interview::ListTools() {
  Listing listing(Method::kToolsList);
  while (const std::optional<std::string> cursor = listing.TakeNextPage()) {
    const std::optional<Frame> page = Ask(Method::kToolsList, dialect_.Params(*cursor), deadline_);
    if (!page) return FailForSilence(Method::kToolsList);
    if (!findings_.listing_fault) findings_.listing_fault = WhyStrictClientsRefuse((*page)->body);
    listing.OnPage(*page, settings_.overrides, Instant());
  }
  findings_.tools = listing.catalog();
  if (listing.failure() && dialect_.Declares(kTools)) {
    findings_.failure = Cat("the server declares tools, but ", *listing.failure());
  }
}

// It gets back its own checkpoint, and a call that has no arguments is nobody's: nothing changes.
void Interview::TryMethods() {
  for (const Catalog::Entry& tool : findings_.tools->entries()) {
    if (Is<Contract::Probed>(tool.contract.recovery) &&
        !findings_.methods.contains(Method::kCallProbe)) {
      const SharedText call =
          ComposeRequest(Quote("understudy-check"), Method::kToolsCall,
                         JsonObject().Text("name", tool.name).Json("arguments", "{}").Build());
      TryMethod(Method::kCallProbe, JsonObject().Json("request", call.view()));
    }
    if (!Is<Contract::Checkpointed>(tool.contract.state) ||
        findings_.methods.contains(Method::kCheckpoint))
      continue;
    const std::optional<Frame> checkpoint = TryMethod(Method::kCheckpoint, {});
    if (!findings_.methods[Method::kCheckpoint]) continue;
    findings_.checkpoint_fault = FaultOfCheckpoint(checkpoint.value());
    if (!findings_.checkpoint_fault) TryMethod(Method::kRestore, RestoreParams(*checkpoint));
  }
}

std::optional<Frame> Interview::TryMethod(Method method, const JsonObject& params) {
  std::optional<Frame> answer =
      Ask(method, dialect_.ParamsWith(params), Clock::now() + kPatienceForOurMethods);
  // It may refuse our params. That differs from its answer to a method that it lacks, which is not
  // always -32601.
  bool is_there = answer && (*answer)->kind == FrameKind::kResult;
  if (answer && !is_there && (*answer)->body["code"].Number() != kMethodNotFound) {
    const std::optional<Frame> lacking =
        Ask("understudy/no-such-method", dialect_.Params(), Clock::now() + kPatienceForOurMethods);
    is_there = !lacking || (*lacking)->body["code"].Number() != (*answer)->body["code"].Number();
  }
  findings_.methods[method] = is_there;
  return answer;
}

std::optional<Frame> Interview::Ask(std::string_view method, std::string_view params,
                                    Clock::time_point deadline) {
  const std::string id = std::to_string(++last_id_);
  conversation_->Send(SharedText(JsonObject()
                                     .Text("jsonrpc", "2.0")
                                     .Json("id", id)
                                     .Text("method", method)
                                     .Json("params", params)
                                     .Build()));
  while (std::optional<Frame> response = conversation_->Await(deadline)) {
    if (findings_.start_time == Duration::zero()) {
      findings_.start_time = std::chrono::ceil<Duration>(Clock::now() - started_at_);
    }
    if ((*response)->id.key() == id) return response;
    if ((*response)->id.key() == "1") late_discovery_ = response;
  }
  return std::nullopt;
}

void Interview::FailForSilence(Method asked) {
  const std::optional<std::string> fate = conversation_->ExitReason();
  findings_.failure =
      fate ? Cat("the server ", *fate,
                 endpoint_ != nullptr ? "" : Cat(" before it answered ", NameOf(asked)))
           : Cat("the server did not answer ", NameOf(asked), " within ",
                 Spell(settings_.startup_timeout.value_or(0s)), " (--startup-timeout)");
}

}  // namespace understudy
