// A single-threaded MCP server that misbehaves on request, for tests of the real binary. It
// refuses calls before the handshake, and logs all that it runs.
//
// Each argument is a setting, written NAME or NAME=VALUE:
//   log=FILE        Append "PID start VERSION", "PID METHOD" and "PID call TOOL TAG" lines.
//   source=FILE     More settings, one a line, read once: this server's "code".
//   version=TEXT    Reported in every result.
//   tool=NAME       List one more tool.
//   broken          Print a syntax error and exit 3.
//   lock=FILE       Exit 4 if another copy is running.
//   await=FILE      Do not start until the file exists.
//   stubborn        Outlive the end of input, and ignore SIGTERM.
//   crash_on_calls  List the tools, but exit 1 at each call.
//   setsid          Make a session of its own, or exit 8.
//   launcher        Fork, and leave the serving to the child.
//   announce        Announce a changed tool list after every listing.
//   crlf            Start with a byte order mark, and end lines with CRLF.
//
// The tools differ in their contracts (see kTools). Each takes a "tag" for the log, runs the steps
// in its "script" argument (see RunStep), and then answers with the server's state.
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "testdata/servers/inheritance.h"
#include "testdata/servers/json_text.h"

namespace understudy::test {
namespace {

// Nothing of ours stays for ever, even if the supervisor under test fails to end it.
constexpr unsigned kLifetimeSeconds = 600;
constexpr int kPollMilliseconds = 2;
constexpr size_t kToolsPerPage = 6;

struct Tool {
  const char* name;
  const char* contract;
};

constexpr std::array<Tool, 11> kTools = {{
    {"write", ""},
    {"read", R"(,"annotations":{"readOnlyHint":true})"},
    {"put", R"(,"annotations":{"idempotentHint":true})"},
    {"converge", R"(,"annotations":{"x":{"replayContract":"convergent"}})"},
    {"never", R"(,"annotations":{"readOnlyHint":true,"replayContract":"never_replay"})"},
    {"select", ""},  // Sets the project like "open", without declaring it.
    {"safe", R"(,"_meta":{"io.libmcp/effect":{"recovery":{"kind":"replay_safe"},)"
             R"("state":{"kind":"stateless"}}})"},
    {"probe", R"(,"_meta":{"io.libmcp/effect":{"recovery":{"kind":"probe_required"},)"
              R"("state":{"kind":"stateless"}}})"},
    {"order", R"(,"_meta":{"io.libmcp/effect":{"recovery":{"kind":"deduplicated",)"
              R"("key":"/params/arguments/order_id"},"state":{"kind":"stateless"}}})"},
    {"open", R"(,"_meta":{"io.libmcp/effect":{"recovery":{"kind":"replay_safe"},)"
             R"("state":{"kind":"journaled","key":"project"}}})"},
    {"pin", R"(,"_meta":{"io.libmcp/effect":{"recovery":{"kind":"at_most_once"},)"
            R"("state":{"kind":"generation_pinned"}}})"},
}};

void WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0) return;
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void AwaitFile(const std::string& path) {
  while (!Exists(path)) poll(nullptr, 0, kPollMilliseconds);
}

bool AwaitInput(int milliseconds) {
  pollfd input = {STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, milliseconds) > 0;
}

[[noreturn]] void Hang() {
  while (true) pause();
}

[[noreturn]] void Die(int status, const std::string& complaint) {
  WriteAll(STDERR_FILENO, complaint + "\n");
  _exit(status);
}

std::pair<std::string, std::string> SplitAt(const std::string& text, char separator) {
  const size_t position = text.find(separator);
  if (position == std::string::npos) return {text, ""};
  return {text.substr(0, position), text.substr(position + 1)};
}

class Server {
 public:
  explicit Server(std::string inheritance) : inheritance_(std::move(inheritance)) {}

  void Configure(const std::string& setting) {
    const auto [name, value] = SplitAt(setting, '=');
    settings_[name] = value;
    if (name == "tool") extra_tools_.push_back(value);
    if (name != "source") return;
    std::ifstream source(value);
    if (!source) Die(5, "cannot read " + value);
    for (std::string line; std::getline(source, line);) Configure(line);
  }

  void Run() {
    Start();
    std::string input;
    std::string chunk(size_t{64} << 10, '\0');
    while (true) {
      std::erase_if(deferred_, [this](const Call& call) {
        const bool due = Exists(call.gate);
        if (due) Answer(call);
        return due;
      });
      if (!AwaitInput(deferred_.empty() ? -1 : kPollMilliseconds)) continue;
      const ssize_t count = read(STDIN_FILENO, chunk.data(), chunk.size());
      if (count <= 0) break;
      for (const char byte : std::string_view(chunk.data(), static_cast<size_t>(count))) {
        if (byte == '\n') {
          OnLine(std::exchange(input, {}));
        } else {
          input += byte;
        }
      }
    }
    Log("end-of-input");
    if (Has("stubborn")) Hang();
  }

 private:
  struct Call {
    std::string line;
    std::string id;
    std::string tag;
    std::string log_entry;
    std::string extra_members;  // For the result's structured content.
    std::string gate;           // If set, the answer waits for this file.
    bool is_repeat = false;     // The log shows an earlier run with this tool and tag.
    bool wants_answer = true;
  };

  bool Has(const std::string& setting) const { return settings_.contains(setting); }

  void Start() {
    if (Has("log")) {
      log_ = open(settings_["log"].c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    }
    if (Has("launcher") && fork() != 0) _exit(0);
    if (Has("setsid") && setsid() < 0) Die(8, "cannot make a session");
    if (Has("stubborn")) signal(SIGTERM, SIG_IGN);
    Log("start " + settings_["version"]);
    if (Has("broken")) Die(3, "SyntaxError: the source is broken");
    if (Has("lock") && flock(open(settings_["lock"].c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600),
                             LOCK_EX | LOCK_NB) != 0) {
      Log("locked-out");
      Die(4, "another copy holds the lock");
    }
    if (Has("await")) AwaitFile(settings_["await"]);
    if (Has("crlf")) WriteAll(STDOUT_FILENO, "\xEF\xBB\xBF");
  }

  // One write a line, so that the lines of several workers do not mix.
  void Log(const std::string& entry) const {
    WriteAll(log_, std::to_string(getpid()) + " " + entry + "\n");
  }

  int TimesLogged(const std::string& entry) {
    std::ifstream log(settings_["log"]);
    int times = 0;
    for (std::string line; std::getline(log, line);) times += SplitAt(line, ' ').second == entry;
    return times;
  }

  void Send(const std::string& members) const {
    WriteAll(STDOUT_FILENO, R"({"jsonrpc":"2.0",)" + members + (Has("crlf") ? "}\r\n" : "}\n"));
  }

  void SendResult(const std::string& id, const std::string& result) const {
    Send(R"("id":)" + id + R"(,"result":)" + result);
  }

  void SendError(const std::string& id, int code, const std::string& message) const {
    Send(R"("id":)" + id + R"(,"error":{"code":)" + std::to_string(code) + R"(,"message":)" +
         Quote(message) + "}");
  }

  void OnLine(const std::string& line) {
    if (!line.starts_with('{') || !line.ends_with('}')) return Log("malformed-line");
    const std::string method = TextAt(line, "method");
    const std::string id = JsonAt(line, "id");
    if (method.empty()) return Log("response " + id + " " + JsonAt(line, "result"));
    if (cut_off_ && !id.empty()) return SendError(id, -32000, "no such session");
    if (method == "tools/call" && initialized_) return OnCall(line, id);
    Log(method);
    if (method == "notifications/initialized") initialized_ = greeted_;
    if (!id.empty()) OnRequest(method, id, line);
  }

  void OnRequest(const std::string& method, const std::string& id, const std::string& line) {
    if (method == "initialize" && !greeted_) {
      greeted_ = true;
      SendResult(id, R"({"protocolVersion":)" + JsonAt(line, "params.protocolVersion") +
                         R"(,"capabilities":{"tools":{},"logging":{},)"
                         R"("resources":{"subscribe":true}},)"
                         R"("serverInfo":{"name":"scripted","version":)" +
                         Quote(settings_["version"]) + "}}");
    } else if (method == "server/discover") {
      SendError(id, -32601, "this server needs a handshake");  // Probing for the era is no fault.
    } else if (method == "initialize" || (!initialized_ && method != "ping")) {
      Log("handshake-violated");
      SendError(id, -32002, "the handshake comes first, and once");
    } else if (method == "tools/list") {
      ListTools(id, TextAt(line, "params.cursor"));
    } else if (method == "logging/setLevel") {
      log_level_ = TextAt(line, "params.level");
      SendResult(id, "{}");
    } else if (method == "resources/subscribe") {
      subscriptions_.push_back(JsonAt(line, "params.uri"));
      SendResult(id, "{}");
    } else if (method == "resources/list") {
      SendResult(id, R"({"resources":[]})");
    } else if (method == "ping") {
      SendResult(id, "{}");
    } else if (method == "understudy/probe") {
      SendResult(id, R"({"verdict":"unknown"})");
    } else if (method == "test/script") {
      OnCall(line, id);  // A method that no supervisor knows.
    } else {
      SendError(id, -32601, "no such method");
    }
  }

  void ListTools(const std::string& id, const std::string& cursor) const {
    std::vector<Tool> tools(kTools.begin(), kTools.end());
    for (const std::string& name : extra_tools_) tools.push_back({name.c_str(), ""});
    const size_t first = cursor.empty() ? 0 : std::stoul(cursor);
    const size_t end = std::min(tools.size(), first + kToolsPerPage);
    std::vector<std::string> page;
    for (size_t i = first; i < end; ++i) {
      page.push_back(R"({"name":)" + Quote(tools[i].name) + R"(,"inputSchema":{"type":"object"})" +
                     tools[i].contract + "}");
    }
    const std::string more =
        end < tools.size() ? R"(,"nextCursor":)" + Quote(std::to_string(end)) : "";
    SendResult(id, R"({"tools":[)" + Join(page, ",") + "]" + more + "}");
    if (Has("announce")) Send(R"("method":"notifications/tools/list_changed")");
  }

  void OnCall(const std::string& line, const std::string& id) {
    const std::string tool = TextAt(line, "params.name");
    Call call;
    call.line = line;
    call.id = id;
    call.tag = TextAt(line, "params.arguments.tag");
    call.log_entry = "call " + tool + " " + call.tag;
    const std::vector<std::string> script = Elements(JsonAt(line, "params.arguments.script"));
    call.is_repeat = !script.empty() && TimesLogged(call.log_entry) > 0;
    Log(call.log_entry);
    if (Has("crash_on_calls")) Die(1, "TypeError: every call fails");
    if (tool == "open" || tool == "select" || tool == "pin") project_ = call.tag;
    for (const std::string& step : script) {
      const auto [verb, operand] = SplitAt(Unquote(step), ' ');
      if (verb == "unless_repeated" && call.is_repeat) break;
      RunStep(verb, operand, call);
    }
    if (!call.gate.empty()) {
      deferred_.push_back(call);
    } else if (call.wants_answer) {
      Answer(call);
    }
  }

  void RunStep(const std::string& verb, std::string operand, Call& call) {
    if (verb == "unless_repeated") {
      // OnCall ends the script here if the call is a repeat.
    } else if (verb == "crash") {
      raise(SIGKILL);
    } else if (verb == "exit") {
      _exit(std::stoi(operand));
    } else if (verb == "hang") {
      Hang();
    } else if (verb == "block_until") {  // Reads nothing until the file exists.
      AwaitFile(operand);
    } else if (verb == "await_input") {  // Until there is input, which it leaves unread.
      AwaitInput(-1);
    } else if (verb == "read_one_byte") {
      char byte = 0;
      if (read(STDIN_FILENO, &byte, 1) != 1) Die(6, "no byte to read");
    } else if (verb == "answer_when") {  // Goes on serving until the file exists.
      call.gate = operand;
    } else if (verb == "answer") {
      Answer(call);
      call.wants_answer = false;
    } else if (verb == "fail" || verb == "fail_if_repeated") {
      call.wants_answer = verb != "fail" && !call.is_repeat;
      if (!call.wants_answer) SendResult(call.id, R"({"content":[],"isError":true})");
    } else if (verb == "no_answer") {
      call.wants_answer = false;
    } else if (verb == "print") {  // Exactly these bytes, with the call's id for "$ID".
      const size_t position = operand.find("$ID");
      if (position != std::string::npos) operand.replace(position, 3, call.id);
      WriteAll(STDOUT_FILENO, operand);
    } else if (verb == "print_filler") {
      WriteFiller(STDOUT_FILENO, std::stoul(operand), 'x');
    } else if (verb == "complain") {
      WriteAll(STDERR_FILENO, operand + "\n");
    } else if (verb == "prompt") {
      WriteAll(STDERR_FILENO, operand);
    } else if (verb == "flood_stderr") {
      WriteFiller(STDERR_FILENO, std::stoul(operand), '\n');
    } else if (verb == "close_stdout") {
      close(STDOUT_FILENO);
    } else if (verb == "spawn_child") {
      SpawnChild();
    } else if (verb == "shell") {
      if (std::system(operand.c_str()) != 0) Die(9, "the shell failed");
    } else if (verb == "allocate") {
      ballast_.append(std::stoul(operand), 'x');
    } else if (verb == "cut_off") {  // Like a bridge that has lost its upstream session.
      cut_off_ = true;
    } else if (verb == "progress") {
      Send(R"("method":"notifications/progress","params":{"progressToken":)" +
           JsonAt(call.line, "params._meta.progressToken") + R"(,"progress":)" + operand + "}");
    } else if (verb == "log") {
      Log(operand);
    } else if (verb == "echo") {
      call.extra_members += R"(,"request":)" + call.line;
    } else if (verb == "pad") {
      call.extra_members += R"(,"padding":")" + std::string(std::stoul(operand), 'x') + "\"";
    } else if (verb == "inheritance") {
      call.extra_members += R"(,"inheritance":)" + inheritance_;
    } else {
      Die(7, "unknown step " + verb);
    }
  }

  // Whole kibibytes of 'x', each ending in `last`.
  static void WriteFiller(int descriptor, size_t bytes, char last) {
    const std::string block = std::string(1023, 'x') + last;
    for (size_t written = 0; written < bytes; written += block.size()) WriteAll(descriptor, block);
  }

  // The child keeps our pipes open, and only SIGKILL ends it.
  void SpawnChild() const {
    const sighandler_t before = signal(SIGTERM, SIG_IGN);
    const pid_t child = fork();
    if (child == 0) {
      alarm(kLifetimeSeconds);
      Hang();
    }
    signal(SIGTERM, before);
    WriteAll(log_, std::to_string(child) + " child\n");
  }

  void Answer(const Call& call) {
    SendResult(call.id,
               R"({"content":[{"type":"text","text":"done"}],"structuredContent":{"pid":)" +
                   std::to_string(getpid()) + R"(,"tag":)" + Quote(call.tag) + R"(,"version":)" +
                   Quote(settings_["version"]) + R"(,"project":)" + Quote(project_) +
                   R"(,"log_level":)" + Quote(log_level_) + R"(,"subscriptions":[)" +
                   Join(subscriptions_, ",") + "]" + call.extra_members + "}}");
  }

  const std::string inheritance_;
  std::string ballast_;
  bool cut_off_ = false;
  std::map<std::string, std::string> settings_ = {{"version", "v1"}};
  std::vector<std::string> extra_tools_;
  int log_ = -1;
  bool greeted_ = false;
  bool initialized_ = false;
  std::string project_;
  std::string log_level_;
  std::vector<std::string> subscriptions_;
  std::vector<Call> deferred_;
};

}  // namespace
}  // namespace understudy::test

int main(int argc, char** argv) {
  understudy::test::Server server(understudy::test::DescribeInheritance(argc, argv));
  alarm(understudy::test::kLifetimeSeconds);
  for (int i = 1; i < argc; ++i) server.Configure(argv[i]);
  server.Run();
  // A leak checker would only slow down the many exits that tests wait for.
  _exit(0);
}
