#include "shells/admin/client.h"

#include <google/protobuf/util/time_util.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <filesystem>
#include <list>
#include <mutex>
#include <span>
#include <thread>

#include "core/base/text.h"
#include "core/version.h"
#include "proto/admin.grpc.pb.h"
#include "shells/admin/sockets.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/platform/process_table.h"

namespace understudy {
namespace {

using Clock = std::chrono::system_clock;
using google::protobuf::util::TimeUtil;
using Stub = std::unique_ptr<v1::Admin::Stub>;

constexpr Duration kPatienceForStatus = 5s;
constexpr Duration kPatienceForStragglers = 500ms;
constexpr Duration kPatienceForLastEvents = 1s;

// Keeps the descriptors open at once well under the usual limit.
constexpr size_t kAskedAtOnce = 256;

constexpr size_t kMostSuggestions = 8;
constexpr const char* kNotResponding = "not responding";

absl::Status ToStatus(const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED)
    return absl::UnavailableError(kNotResponding);
  if (status.error_code() == grpc::StatusCode::RESOURCE_EXHAUSTED)
    return absl::UnavailableError("it has too many streams open");
  return absl::UnavailableError(Cat("the connection failed: ", status.error_message()));
}

// Fills in the instance's pid.
absl::StatusOr<Stub> Connect(Instance& instance) {
  absl::StatusOr<Descriptor> socket = ConnectTo(instance.socket());
  if (!socket.ok()) return socket.status();
  const std::optional<Peer> peer = PeerOf(socket->get());
  if (!peer || peer->user != geteuid()) {
    return absl::PermissionDeniedError("it belongs to another user; run this command as that user");
  }
  instance.set_pid(peer->pid);
  instance.set_name(RepairUtf8(LabelOf(peer->pid)));
  if (Inspect(peer->pid).value_or(ProcessInfo()).suspended)
    return absl::UnavailableError("not responding: it is stopped by a signal");
  grpc::ChannelArguments unlimited;
  unlimited.SetMaxReceiveMessageSize(-1);
  return v1::Admin::NewStub(
      grpc::CreateCustomInsecureChannelFromFd("understudy", socket->Release(), unlimited));
}

bool IsOutdated(const Instance& instance) {
  const v1::Status& status = instance.status();
  const std::string installed =
      status.program().empty() ? PathOfProgramOf(instance.pid()) : status.program();
  return !HaveSameBytes(RunningProgramOf(instance.pid()), installed).value_or(true) ||
         IsEarlierVersion(status.product_version(), std::string(kProductVersion));
}

void AskForStatus(std::span<Instance> instances, Patience patience) {
  struct Question {
    Stub stub;
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<v1::Status>> reader;
    grpc::Status status;
    Instance* instance = nullptr;
    bool ended_in_time = false;
  };
  const Clock::time_point start = Clock::now();
  grpc::CompletionQueue answers;
  std::list<Question> questions;
  for (Instance& instance : instances) {
    absl::StatusOr<Stub> stub = Connect(instance);
    if (!stub.ok()) {
      instance.set_problem(RepairUtf8(std::string(stub.status().message())));
      continue;
    }
    Question& question = questions.emplace_back();
    question.instance = &instance;
    question.stub = *std::move(stub);
    question.context.set_deadline(Clock::now() + kPatienceForStatus);
    question.reader = question.stub->AsyncGetStatus(&question.context, {}, &answers);
    question.reader->Finish(instance.mutable_status(), &question.status, &question);
  }
  answers.Shutdown();
  void* tag = nullptr;
  bool ok = false;
  Clock::time_point give_up_at = Clock::time_point::max();
  while (answers.AsyncNext(&tag, &ok, give_up_at) == grpc::CompletionQueue::GOT_EVENT) {
    Question& question = *static_cast<Question*>(tag);
    question.ended_in_time = true;
    if (patience == Patience::kFull || !question.status.ok()) continue;
    // The time that the others needed shows how busy the machine is.
    const Clock::time_point now = Clock::now();
    give_up_at = now + (now - start) + kPatienceForStragglers;
  }
  for (Question& question : questions) question.context.TryCancel();
  while (answers.Next(&tag, &ok)) {
  }
  for (const Question& question : questions) {
    if (question.status.ok()) {
      question.instance->set_name(question.instance->status().name());
      question.instance->set_outdated(IsOutdated(*question.instance));
      continue;
    }
    question.instance->clear_status();
    question.instance->set_problem(
        question.ended_in_time ? std::string(ToStatus(question.status).message()) : kNotResponding);
  }
}

// For an instance that cannot be reached to tell it. 0 if the name is not one of ours.
pid_t PidInName(const std::string& name) {
  pid_t pid = 0;
  std::from_chars(name.data(), name.data() + name.size(), pid);
  return pid;
}

absl::StatusOr<Instances> FindSockets(std::string_view suffix) {
  Instances list;
  const absl::Status secured = SecureRuntimeFolder(/*create=*/false);
  if (absl::IsNotFound(secured)) return list;
  if (!secured.ok()) return secured;
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(RuntimeFolder(), ignored)) {
    if (file.path().extension() != suffix) continue;
    RemoveIfDead(file.path());
    if (!file.is_socket(ignored)) continue;
    Instance& instance = list.emplace_back();
    instance.set_socket(file.path());
    instance.set_pid(PidInName(file.path().filename()));
    instance.set_name(RepairUtf8(LabelOf(instance.pid())));
  }
  return list;
}

std::string Enumerate(const Instances& instances) {
  std::string names;
  for (const Instance& each : instances) {
    names += Cat(
        names.empty() ? "" : ", ", each.name().empty() ? "?" : each.name(), " (pid ", each.pid(),
        each.status().client().empty() ? "" : " of " + each.status().client(),
        each.status().working_folder().empty() ? "" : " in " + each.status().working_folder(), ")");
  }
  return names;
}

// What to say after a target that matches none of `all`.
std::string Alternatives(const Instances& all) {
  if (all.empty()) return Cat(" (looked in ", RuntimeFolder(), ")");
  if (all.size() > kMostSuggestions)
    return Cat("; `understudy ps` lists the ", all.size(), " that are");
  return Cat("; these are: ", Enumerate(all));
}

absl::StatusOr<Instance> Answering(Instance instance) {
  if (instance.has_status()) return instance;
  return absl::UnavailableError(
      Cat(instance.pid() != 0 ? Cat("pid ", instance.pid(), ": ") : "", instance.problem()));
}

absl::StatusOr<Instance> AtSocket(const std::string& path) {
  Instance instance;
  instance.set_socket(path);
  AskForStatus({&instance, 1}, Patience::kFull);
  return Answering(std::move(instance));
}

template <typename Request, typename Item>
absl::Status ReadStream(Instance instance, bool follow,
                        std::unique_ptr<grpc::ClientReader<Item>> (v1::Admin::Stub::*method)(
                            grpc::ClientContext*, const Request&),
                        const std::function<void(const Item&)>& on_item) {
  Request request;
  request.set_span(follow ? v1::SPAN_UNSPECIFIED : v1::SPAN_HISTORY_ONLY);
  google::protobuf::Timestamp latest;
  absl::StatusOr<Stub> stub = Connect(instance);
  if (!stub.ok()) return stub.status();
  for (const pid_t pid = instance.pid();;) {
    const google::protobuf::Timestamp shown = latest;
    grpc::ClientContext context;
    const auto reader = ((**stub).*method)(&context, request);
    bool has_read = false;
    for (Item item; reader->Read(&item); has_read = true) {
      latest = item.time();
      if (TimeUtil::TimestampToMicroseconds(latest) > TimeUtil::TimestampToMicroseconds(shown))
        on_item(item);
    }
    const grpc::Status status = reader->Finish();
    // An upgrade closes the connection, and the same instance then takes another.
    if (status.error_code() != grpc::StatusCode::UNAVAILABLE || !has_read ||
        !(stub = Connect(instance)).ok() || instance.pid() != pid)
      return ToStatus(status);
  }
}

absl::StatusOr<Instances> List(std::string_view suffix, Patience patience) {
  absl::StatusOr<Instances> list = FindSockets(suffix);
  if (!list.ok()) return list;
  for (size_t at = 0; at < list->size(); at += kAskedAtOnce)
    AskForStatus(std::span(*list).subspan(at, std::min(kAskedAtOnce, list->size() - at)), patience);
  std::erase_if(*list, [](const Instance& each) {
    return !each.has_status() &&
           absl::IsNotFound(ConnectTo(each.socket()).status());  // Just ended.
  });
  std::ranges::sort(*list, {},
                    [](const Instance& each) { return std::pair(each.name(), each.pid()); });
  return list;
}

}  // namespace

absl::StatusOr<Instances> ListInstances(Patience patience) { return List(kSocketSuffix, patience); }

absl::StatusOr<Instances> ListWindows() { return List(kWindowSuffix, Patience::kFull); }

void KeepMatches(Instances& instances, const std::string& target) {
  std::erase_if(instances, [&](const Instance& each) {
    return !target.empty() && each.name() != target && Cat(each.pid()) != target;
  });
}

absl::StatusOr<Instance> FindInstance(const std::string& target, Instances* several) {
  std::error_code ignored;
  if (std::filesystem::is_socket(target, ignored)) return AtSocket(target);
  const std::string by_pid = Cat(RuntimeFolder(), "/", target, kSocketSuffix);
  if (ConnectTo(by_pid).ok()) return AtSocket(by_pid);  // There is no need to wake the others.

  const absl::StatusOr<Instances> all = ListInstances();
  if (!all.ok()) return all.status();
  Instances matches = *all;
  KeepMatches(matches, target);
  if (matches.size() == 1) return Answering(matches[0]);
  if (!matches.empty()) {
    if (several != nullptr) *several = matches;
    return absl::FailedPreconditionError(
        Cat(target.empty() ? "several instances are running"
                           : Cat("several instances are named '", target, "'"),
            "; choose one by its pid: ", Enumerate(matches)));
  }
  Instances nameless = *all;
  std::erase_if(nameless, [](const Instance& each) { return !each.name().empty(); });
  if (!nameless.empty()) {
    return absl::UnavailableError(
        Cat("no instance answers to '", target,
            "'; it may be one that is not responding: ", Enumerate(nameless)));
  }
  return absl::NotFoundError(Cat(target.empty() ? "no instance" : Cat("no instance '", target, "'"),
                                 " is running", Alternatives(*all)));
}

absl::Status ReadEvents(const Instance& instance, bool follow,
                        const std::function<void(const v1::LifecycleEvent&)>& on_event) {
  return ReadStream(instance, follow, &v1::Admin::Stub::WatchEvents, on_event);
}

absl::Status ReadLogs(const Instance& instance, bool follow,
                      const std::function<void(const v1::LogLine&)>& on_line) {
  return ReadStream(instance, follow, &v1::Admin::Stub::GetLogs, on_line);
}

absl::StatusOr<v1::RolloverResponse> RequestRollover(
    const Instance& instance, bool force,
    const std::function<void(const v1::LifecycleEvent&)>& on_event) {
  Instance reached = instance;
  const absl::StatusOr<Stub> stub = Connect(reached);
  if (!stub.ok()) return stub.status();
  v1::WatchEventsRequest watch;
  watch.set_span(v1::SPAN_LIVE_ONLY);
  grpc::ClientContext watching;
  const auto events = (*stub)->WatchEvents(&watching, watch);
  events->WaitForInitialMetadata();

  std::mutex mutex;
  std::condition_variable shown;
  uint64_t last_shown = 0;
  const std::jthread watcher([&] {
    for (v1::LifecycleEvent event; events->Read(&event);) {
      const std::lock_guard lock(mutex);
      on_event(event);
      last_shown = event.sequence();
      shown.notify_one();
    }
  });

  v1::RolloverRequest request;
  request.set_force(force);
  v1::RolloverResponse response;
  grpc::ClientContext context;
  const grpc::Status status = (*stub)->Rollover(&context, request, &response);
  std::unique_lock lock(mutex);
  shown.wait_for(lock, kPatienceForLastEvents, [&] { return last_shown >= response.last_event(); });
  lock.unlock();
  watching.TryCancel();
  if (!status.ok()) return ToStatus(status);
  return response;
}

absl::StatusOr<v1::UpgradeResponse> RequestUpgrade(Instance instance) {
  v1::UpgradeResponse response;
  for (bool is_second = false;; is_second = true) {
    const absl::StatusOr<Stub> stub = Connect(instance);
    if (!stub.ok()) return stub.status();
    grpc::ClientContext context;
    const grpc::Status status = (*stub)->Upgrade(&context, {}, &response);
    if (status.error_code() == grpc::StatusCode::UNIMPLEMENTED) {
      response.set_outcome(v1::UpgradeResponse::OUTCOME_REJECTED);
      response.set_product_version(instance.status().product_version());
      response.set_name(instance.name());
      response.set_pid(instance.pid());
      response.set_reason(Cat("understudy ", response.product_version(),
                              " cannot be moved; reconnect its client once"));
      return response;
    }
    if (is_second && response.outcome() == v1::UpgradeResponse::OUTCOME_CURRENT)
      response.set_outcome(v1::UpgradeResponse::OUTCOME_UPGRADED);
    if (status.ok()) return response;
    if (is_second || status.error_code() != grpc::StatusCode::UNAVAILABLE) return ToStatus(status);
  }
}

}  // namespace understudy
