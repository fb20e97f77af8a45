#include "shells/testing/sim/world/archive.h"

#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/testing/sim/world/generation.h"

namespace understudy::sim {
namespace {

std::string Remembered(std::string_view method, std::string_view outcome) {
  return Cat(R"({"jsonrpc":"2.0","id":")", method, R"(",)", outcome, "}");
}

std::string DrawSnapshot(World& world, bool for_handshake) {
  Random& random = world.random();
  const Scenario& scenario = world.scenario();
  if (random.Percent(20))
    return random.OneOf({"", "", "[1]", R"([{"jsonrpc":"2.0","id":"initialize","result":{}}])"});
  if (!for_handshake && !scenario.modern())
    return JsonArray({Remembered("server/discover", R"("error":{"code":-32601,"message":"no"})")});

  constexpr std::string_view kDeclared =
      R"(,"capabilities":{"tools":{},"prompts":{},"resources":{}}})";
  const std::string version =
      Quote(for_handshake && random.Percent(10) ? "2024-11-05" : scenario.version);
  std::vector<std::string> answers{
      for_handshake
          ? Remembered("initialize", Cat(R"("result":{"protocolVersion":)", version, kDeclared))
          : Remembered("server/discover",
                       Cat(R"("result":{"resultType":"complete","supportedVersions":[)", version,
                           "]", kDeclared))};
  // The second would have a write replayed, if a remembered contract counted.
  const std::string tools =
      random.Percent(60) ? JsonArray(DeclareTools({random.Below(2)}, world.scenario().declares_all))
                         : R"([{"name":"write","annotations":{"readOnlyHint":true}}])";
  if (random.Percent(90))
    answers.push_back(Remembered("tools/list", Cat(R"("result":{"tools":)", tools, "}")));
  if (random.Percent(60))
    answers.push_back(Remembered("prompts/list", R"("result":{"prompts":[]})"));
  if (random.Percent(30))
    answers.push_back(Remembered("resources/list", R"("result":{"resources":[]})"));
  return JsonArray(answers);
}

}  // namespace

void LoadSnapshot(World& world, const action::LoadSnapshot& load) {
  const Line line = world.Parse(DrawSnapshot(world, load.key.starts_with("initialize")));
  const Duration age = world.random().UpTo(30h);
  world.After(world.Strikes(Fault::kSlowStart) ? world.Stall() : world.Latency(),
              [&world, line, age] {
                world.Emit(event::SnapshotLoaded{line, age});
              });
}

}  // namespace understudy::sim
