// The text of --help.
#pragma once

#include <string>
#include <string_view>

#include "shells/cli/command.h"

namespace understudy {

// Such as "understudy status [TARGET] [--json]".
std::string Synopsis(const Command& command);

// For supervising, this also gives examples and lists the other commands.
std::string Help(const Command& command);

inline constexpr std::string_view kExamples =
    R"(  understudy -- npx -y @modelcontextprotocol/server-memory
      Keep the session when the server crashes or hangs.
  understudy --watch src --build 'npm run build' -- node dist/index.js
      Load each save into the live session.
  understudy wrap --all
      Put understudy in front of every client's servers.
  understudy check .mcp.json
      Find out why a server "failed to connect".
  understudy ps
      See every running instance.
)";

}  // namespace understudy
