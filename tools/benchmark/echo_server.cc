// An MCP server that costs next to nothing, so that what stands before it can be measured. It reads
// only as much JSON as the benchmark's client writes.
//
// Usage: echo_server [MILLISECONDS_TO_START]

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>

namespace {

constexpr size_t kSmallResult = 200;

constexpr std::string_view kOpening =
    R"({"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}})";
constexpr std::string_view kTools =
    R"({"tools":[{"name":"echo","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},)"
    R"({"name":"write","inputSchema":{"type":"object"}},)"
    R"({"name":"park","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]})";

std::string_view ValueAfter(std::string_view line, std::string_view name) {
  const size_t at = line.find(name);
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + name.size());
  return line.substr(0, line.find_first_of(",}"));
}

// Source code, as a tool that reads a file would return it: an escape every few bytes.
std::string ResultOfSize(size_t size) {
  constexpr std::string_view kLine = R"(\tif (a == \"b\") {\n\t\tc(\"d\\e\");\n)";
  constexpr std::string_view kEnd = R"("}]})";
  std::string result =
      R"({"content":[{"type":"text","text":"pid )" + std::to_string(getpid()) + " ";
  while (result.size() + kLine.size() + kEnd.size() <= size) result += kLine;
  result.resize(size - kEnd.size(), '.');
  return result.append(kEnd);
}

void WriteAll(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (count <= 0) std::exit(EXIT_FAILURE);
    bytes.remove_prefix(count);
  }
}

class Server {
 public:
  void Answer(std::string_view line) {
    const std::string_view id = ValueAfter(line, R"("id":)");
    if (id.empty() || ValueAfter(line, R"("name":)") == R"("park")") return;
    output_.append(R"({"jsonrpc":"2.0","id":)").append(id).append(R"(,"result":)");
    const std::string_view result = ResultFor(line);
    if (result.size() > kLargestGathered) {
      Flush();
      WriteAll(result);
    } else {
      output_ += result;
    }
    output_ += "}\n";
  }

  void Flush() {
    WriteAll(output_);
    output_.clear();
  }

 private:
  static constexpr size_t kLargestGathered = 4096;

  std::string_view ResultFor(std::string_view line) {
    const std::string_view method = ValueAfter(line, R"("method":)");
    if (method == R"("initialize")") return kOpening;
    if (method == R"("tools/list")") return kTools;
    if (method != R"("tools/call")") return "{}";
    const std::string_view asked = ValueAfter(line, R"("size":)");
    const size_t size = asked.empty() ? kSmallResult : std::stoul(std::string(asked));
    if (result_.size() != size) result_ = ResultOfSize(size);
    return result_;
  }

  std::string output_;
  std::string result_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(argv[1])));
  Server server;
  std::string input;
  static std::array<char, size_t{64} * 1024> chunk;
  for (ssize_t count = 0; (count = read(STDIN_FILENO, chunk.data(), chunk.size())) > 0;) {
    input.append(chunk.data(), count);
    size_t start = 0;
    for (size_t end = 0; (end = input.find('\n', start)) != std::string::npos; start = end + 1) {
      server.Answer(std::string_view(input).substr(start, end - start));
    }
    input.erase(0, start);
    server.Flush();
  }
}
