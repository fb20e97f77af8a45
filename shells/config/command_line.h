// What can be told of a server from its command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/config.pb.h"

namespace understudy {

// Its --name, or else one from its channel, program or script; never from the server's arguments,
// which may be secrets. A command that says no more than "the project here" takes that of `folder`.
std::string InstanceName(const v1::Config& config, std::string_view folder = {});

// The words from `run` on, if the command is a `docker run` or `podman run`, even inside `sh -c`.
std::optional<std::vector<std::string>> ContainerRun(const std::vector<std::string>& command);

// If the command's program only runs code that lies elsewhere: the argument that names that code.
std::optional<std::string> InterpretedCode(const std::vector<std::string>& command);

}  // namespace understudy
