#include "shells/remote/trust.h"

#include <cstdlib>

#include "core/base/text.h"
#include "shells/platform/files.h"
#include "shells/remote/libcurl.h"

namespace understudy {
namespace {

constexpr size_t kLargestBundle = size_t{16} << 20U;

std::string ValueOrEmpty(const char* value) { return value != nullptr ? value : ""; }

}  // namespace

Trust FindTrust() {
  Trust trust{
      ValueOrEmpty(std::getenv("SSL_CERT_FILE")), ValueOrEmpty(std::getenv("SSL_CERT_DIR")), {}};
  if (trust.file.empty()) trust.file = ValueOrEmpty(Curl().version_info(CURLVERSION_NOW)->cainfo);
  // As in Node, a file that cannot be read adds nothing.
  const absl::StatusOr<std::string> extra =
      ReadSmallFile(ValueOrEmpty(std::getenv("NODE_EXTRA_CA_CERTS")), kLargestBundle);
  if (extra.ok() && extra->find("-----BEGIN") != std::string::npos)
    trust.certificates = Cat(ReadSmallFile(trust.file, kLargestBundle).value_or(""), "\n", *extra);
  return trust;
}

}  // namespace understudy
