// A manifest or pointer is refused with a reason, or else is safe to use and survives rewriting.
#include "shells/channel/manifest.h"

#include <algorithm>

#include "core/base/check.h"
#include "core/base/text.h"
#include "shells/testing/fuzz/target.h"

namespace understudy::fuzz {
namespace {

bool FitsSystemCall(const std::string& text) { return text.find('\0') == std::string::npos; }

void ExercisePointer(std::string_view text) {
  const absl::StatusOr<std::string> path = ParsePointer(text);
  if (!path.ok()) return UNDERSTUDY_CHECK(!path.status().message().empty());
  UNDERSTUDY_CHECK(path->starts_with('/') && FitsSystemCall(*path));
  const absl::StatusOr<std::string> written = FormatPointer(*path);
  // Indentation can take a text that was near the limit past it.
  if (!written.ok()) return UNDERSTUDY_CHECK(text.size() > kMaxPointerBytes / 2);
  UNDERSTUDY_CHECK(ParsePointer(*written) == path);
}

void ExerciseManifest(std::string_view text) {
  absl::StatusOr<Release> release = ParseManifest(text);
  if (!release.ok()) return UNDERSTUDY_CHECK(!release.status().message().empty());
  UNDERSTUDY_CHECK(release->executable.starts_with('/') && FitsSystemCall(release->executable));
  UNDERSTUDY_CHECK(std::ranges::all_of(release->arguments, FitsSystemCall));
  UNDERSTUDY_CHECK(std::ranges::all_of(release->server, IsServerNameCharacter));
  UNDERSTUDY_CHECK(release->provenance.find_first_of("\r\n\x1B") == std::string::npos);
  const absl::StatusOr<std::string> written = FormatManifest(*release);
  if (!written.ok()) return UNDERSTUDY_CHECK(text.size() > kMaxManifestBytes / 8);
  release->provenance.clear();
  UNDERSTUDY_CHECK(ParseManifest(*written) == release);
}

}  // namespace

std::vector<std::string> Seeds() {
  const std::string start =
      Cat(R"({"schema":1,"server":"a.b_c-1","generation":")", std::string(64, 'a'),
          R"(","binary_sha256":")", std::string(64, '0'), R"(","executable":"/r/x",)");
  return {
      R"({"schema":1,"manifest":"/releases/caf\u00e9/manifest.json"})",
      start + R"("state":{"mode":"stateless"}})",
      Cat(start, R"("label":"1.4.2","tree_sha256":")", std::string(64, 'b'),
          R"(","state":{"mode":"stateless"}})"),
      start + R"("arguments":["-v","\t"],"provenance":{"commit":"a\n","n":1.5,"list":[null]},)"
              R"("state":{"mode":"versioned","readable":[0,18446744073709551615],"writable":2}})",
  };
}

void Exercise(std::string_view input) {
  ExercisePointer(input);
  ExerciseManifest(input);
}

}  // namespace understudy::fuzz
