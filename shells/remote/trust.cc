#include "shells/remote/trust.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "core/base/text.h"
#include "shells/platform/files.h"
#include "shells/remote/libcurl.h"

namespace understudy {
namespace {

constexpr size_t kLargestBundle = size_t{16} << 20U;

// Where distributions keep their authorities. A static libcurl knows of none.
constexpr std::array kBundles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Alpine, Arch, NixOS
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL, Amazon Linux
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",  // SUSE
    "/etc/ssl/cert.pem",
};

std::string SystemBundle() {
  if (const char* known = Curl().version_info(CURLVERSION_NOW)->cainfo) return known;
  const auto* found =
      std::ranges::find_if(kBundles, [](const char* path) { return access(path, R_OK) == 0; });
  return found != kBundles.end() ? *found : "";
}

std::string ValueOrEmpty(const char* value) { return value != nullptr ? value : ""; }

// Up to the first damaged one, as Node takes them. libcurl would refuse the system's too.
std::string_view SoundCertificatesIn(std::string_view text) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  size_t sound = 0;
  while (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)) {
    X509_free(certificate);
    sound = text.size() - BIO_ctrl_pending(input.get());
  }
  ERR_clear_error();
  return text.substr(0, sound);
}

}  // namespace

Trust FindTrust() {
  Trust trust{
      ValueOrEmpty(std::getenv("SSL_CERT_FILE")), ValueOrEmpty(std::getenv("SSL_CERT_DIR")), {}};
  if (trust.file.empty()) trust.file = SystemBundle();
  // As in Node, a file that cannot be read adds nothing.
  const std::string text =
      ReadSmallFile(ValueOrEmpty(std::getenv("NODE_EXTRA_CA_CERTS")), kLargestBundle).value_or("");
  if (const std::string_view extra = text.empty() ? "" : SoundCertificatesIn(text); !extra.empty())
    trust.certificates = Cat(ReadSmallFile(trust.file, kLargestBundle).value_or(""), "\n", extra);
  return trust;
}

}  // namespace understudy
