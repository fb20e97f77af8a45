#include "shells/serve/session_ids.h"

#include <absl/strings/escaping.h>
#include <openssl/hmac.h>

#include <array>
#include <stdexcept>

#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/platform/files.h"
#include "shells/serve/gate.h"

namespace understudy {
namespace {

// nginx has 4 KiB for all the headers of a response.
constexpr size_t kLargestOpening = 2000;

int64_t SecondsOf(SessionIds::Time time) {
  return std::chrono::duration_cast<std::chrono::seconds>(time.time_since_epoch()).count();
}

}  // namespace

std::string SessionIds::Issue(JsonView opening, Time now) const {
  std::string random = RandomText(18);
  const JsonView client = opening["clientInfo"];
  // Whoever sees the id can read these, so they are only what a server needs. A client's icons can
  // be large.
  const std::string carried = JsonObject()
                                  .Json("protocolVersion", opening["protocolVersion"].text())
                                  .Json("capabilities", opening["capabilities"].text())
                                  .Json("clientInfo", JsonObject()
                                                          .Json("name", client["name"].text())
                                                          .Json("version", client["version"].text())
                                                          .Build())
                                  .Build();
  if (!key_ || carried.size() > kLargestOpening) return random;
  const std::string text =
      Cat("1.", random, ".", SecondsOf(now + kLifetime), ".", absl::WebSafeBase64Escape(carried));
  return Cat(text, ".", Sign(text));
}

std::optional<std::string> SessionIds::OpeningIn(const std::string& id, Time now) const {
  const std::vector<std::string_view> parts = Split(id, '.');
  if (!key_ || parts.size() != 5 || parts[0] != "1" ||
      !AreEqualSecrets(parts[4], Sign(std::string_view(id).substr(0, id.rfind('.')))))
    return std::nullopt;
  std::string opening;
  if (JsonView(parts[2]).Number() < static_cast<double>(SecondsOf(now)) ||
      !absl::WebSafeBase64Unescape({parts[3].data(), parts[3].size()}, &opening))
    return std::nullopt;
  return opening;
}

std::string SessionIds::NewIncarnation() {
  const auto now =
      std::chrono::duration_cast<std::chrono::milliseconds>(Time::clock::now().time_since_epoch());
  return Cat(now.count(), RandomText(6));
}

std::string SessionIds::Sign(std::string_view text) const {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (HMAC(EVP_sha256(), key_.value().data(), static_cast<int>(key_->size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
           &size) == nullptr)
    throw std::runtime_error("cannot sign a session's id");
  return absl::WebSafeBase64Escape({reinterpret_cast<const char*>(digest.data()), size});
}

}  // namespace understudy
