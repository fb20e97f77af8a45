// Composes the client's messages, and reads the scripted server's answers, as plain text.
#pragma once

#include <string>

#include "shells/testing/e2e/process.h"
#include "testdata/servers/json_text.h"

namespace understudy::test {

// `id` and `params` are JSON text.
std::string Request(const std::string& id, const std::string& method,
                    const std::string& params = "{}");
std::string Notification(const std::string& method, const std::string& params = "{}");
std::string InitializeRequest(const std::string& id, const std::string& revision = "2025-06-18");
std::string Cancellation(const std::string& id);

// The params of a call to the scripted server. `more_arguments` are members, such as `"a":1`.
std::string ToolParams(const std::string& tool, const std::string& tag, const Words& script = {},
                       const std::string& more_arguments = "");

// What the scripted server reported under `name`: "pid", "tag", "version", "project" and so on.
std::string Reported(const std::string& response, const std::string& name);
// Whether the response is the scripted server's own answer to a tool call.
bool Succeeded(const std::string& response);
// "OUTCOME/REASON" of a failure that understudy composed, in either of its forms; else empty.
std::string FailureOf(const std::string& response);
// The text that understudy appended to the scripted server's answer, if any.
std::string NoticeOf(const std::string& response);

}  // namespace understudy::test
