// Run through tools/bench, which builds the programs that this expects beside it.

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>

#include "core/base/text.h"
#include "tools/benchmark/chart.h"
#include "tools/benchmark/soak.h"

namespace understudy::bench {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: tools/bench [--peer NAME=COMMAND]... [--rounds N] [--chart FILE] [--compare | --soak]
                   [--program FILE]
       tools/bench --http


  --peer NAME=COMMAND  Measure another supervisor too; the server's path follows COMMAND's words
  --program FILE       Measure this understudy, such as a packaged one
  --rounds N           How many times to start every contender anew, and measure it (9)
  --chart FILE         Draw the comparison as SVG
  --compare            Only the comparison
  --soak               Only the soak; exits 1 if memory or descriptors grow
  --http               Measure --url and serve beside other bridges, which it installs into .cache
)";

struct Options {
  std::vector<Contender> peers;
  int rounds = 9;
  std::string chart;
  std::string program;
  bool only_compare = false;
  bool soak = false;
};

std::optional<Options> ParseOptions(const Words& words) {
  Options options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_value = word + 1 != words.end();
    if (*word == "--soak") {
      options.soak = true;
    } else if (*word == "--compare") {
      options.only_compare = true;
    } else if (*word == "--chart" && has_value) {
      options.chart = *++word;
    } else if (*word == "--program" && has_value) {
      options.program = *++word;
    } else if (*word == "--rounds" && has_value) {
      options.rounds = std::atoi((++word)->c_str());
    } else if (*word == "--peer" && has_value && word[1].find('=') != std::string::npos) {
      const std::string_view peer = *++word;
      Contender& contender =
          options.peers.emplace_back(Contender{std::string(peer.substr(0, peer.find('='))), {}});
      for (const std::string_view part : Split(peer.substr(peer.find('=') + 1), ' ')) {
        if (!part.empty()) contender.command.emplace_back(part);
      }
    } else {
      return std::nullopt;
    }
  }
  return options.rounds > 0 ? std::optional(options) : std::nullopt;
}

int Run(const Options& options, const std::filesystem::path& built, const std::string& scratch) {
  const Programs programs{options.program.empty() ? built / "../../understudy"
                                                  : std::filesystem::absolute(options.program),
                          built / "echo_server", built / "relay", scratch};
  std::filesystem::create_directory(scratch + "/watched");
  setenv("UNDERSTUDY_RUNTIME_DIR", (scratch + "/run").c_str(), 1);
  setenv("UNDERSTUDY_STATE_DIR", (scratch + "/state").c_str(), 1);
  signal(SIGPIPE, SIG_IGN);
  PinToOneCore();
  if (options.soak) return Soak(programs, std::cout) ? EXIT_SUCCESS : EXIT_FAILURE;

  std::vector<Contender> contenders{
      {"direct", {programs.server}},
      {"the floor", {programs.relay, programs.server}},
      {"understudy", programs.Supervised()},
      {"floor, wide pipes", {programs.relay, "--wide", programs.server}}};
  for (const Contender& peer : options.peers)
    contenders.push_back({peer.name, peer.command + Words{programs.server}});
  const std::vector<Measure> measures = Compare(contenders, options.rounds);
  std::cout << Tabulate(contenders, measures) << std::endl;
  if (!options.chart.empty() &&
      !(std::ofstream(options.chart) << DrawChart(contenders, measures))) {
    throw std::runtime_error("cannot write " + options.chart);
  }
  if (!options.only_compare) std::cout << MeasureSupervision(programs, options.rounds);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace understudy::bench

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  const auto options = understudy::bench::ParseOptions({argv + 1, argv + argc});
  if (!options) {
    std::cerr << understudy::bench::kUsage;
    return 2;
  }
  std::string scratch = "/tmp/understudy-bench-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return EXIT_FAILURE;
  int status = EXIT_FAILURE;
  try {
    status = understudy::bench::Run(*options, fs::absolute(argv[0]).parent_path(), scratch);
  } catch (const std::exception& error) {
    std::cerr << "tools/bench: " << error.what() << '\n';
  }
  fs::remove_all(scratch);
  return status;
}
