#include "core/version.h"

#include "core/base/text.h"
#include "shells/cli/commands.h"
#include "shells/remote/libcurl.h"

namespace understudy {
namespace {

// Those that speak to other machines, and so have security updates to keep up with.
std::string NetworkLibraries() {
  if (const absl::Status loaded = LoadLibcurl(); !loaded.ok())
    return Cat(std::string(loaded.message()), "\n");
  const curl_version_info_data& curl = *Curl().version_info(CURLVERSION_NOW);
  std::string text = Cat("libcurl/", curl.version, "\n");
  if (curl.ssl_version != nullptr) text += Cat(curl.ssl_version, "\n");
  if (curl.libz_version != nullptr) text += Cat("zlib/", curl.libz_version, "\n");
  if (curl.brotli_version != nullptr) text += Cat("brotli/", curl.brotli_version, "\n");
  if (curl.zstd_version != nullptr) text += Cat("zstd/", curl.zstd_version, "\n");
  return text;
}

int RunVersion(const Arguments& arguments) {
  Print(Cat("understudy ", kProductVersion, "\n",
            arguments.Has("verbose") ? NetworkLibraries() : ""));
  return kExitDone;
}

}  // namespace

Command VersionCommand() {
  return {.name = "version",
          .usage = "[--verbose]",
          .summary = "Print the version",
          .options = {{"verbose", "", "Also those of libcurl and OpenSSL, which --url uses"}},
          .run = RunVersion};
}

}  // namespace understudy
