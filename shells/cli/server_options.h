// The options that say how a server is run, which supervising, `check` and `wrap` share.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/settings.h"
#include "proto/config.pb.h"
#include "shells/cli/command.h"
#include "shells/process/program.h"
#include "shells/process/reaper.h"
#include "shells/remote/endpoint.h"
#include "shells/secrets/secrets.h"

namespace understudy {

std::vector<Option> ServerOptions();

struct ServerSetup {
  v1::Config config;
  Settings settings;
  Program program;
  Secrets secrets;
  StopPolicy stop_policy;
  std::optional<Endpoint> endpoint;  // Then there is no program.
  std::optional<std::string> config_text;
};

// Options win over the --config file, and that over the profile. With `config_text`, the file is
// not read.
absl::StatusOr<ServerSetup> ReadServerSetup(const Arguments& arguments,
                                            std::optional<std::string> config_text = {});

// Its channel and its command, as text that no other pair of them gives.
std::string IdentityOfCommand(const v1::Config& config);

}  // namespace understudy
