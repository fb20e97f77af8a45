// The certificate authorities that a remote server's certificate may come from.

#pragma once

#include <string>

namespace understudy {

// What is empty is left to libcurl.
struct Trust {
  std::string file;
  std::string folder;
  std::string certificates;  // As PEM, in the file's place.

  bool empty() const { return file.empty() && folder.empty() && certificates.empty(); }
};

// The system's, or those of SSL_CERT_FILE and SSL_CERT_DIR; and besides them those of
// NODE_EXTRA_CA_CERTS, which is how a company's own are given to most clients. libcurl must be
// loaded.
Trust FindTrust();

}  // namespace understudy
