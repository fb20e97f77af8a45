// The headers of --header, and those that --header-command prints.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/link/transport.h"
#include "shells/platform/loop.h"
#include "shells/process/shell_command.h"
#include "shells/remote/endpoint.h"
#include "shells/secrets/secrets.h"

namespace understudy {

class Credentials {
 public:
  // Counts the runs of the command.
  enum class Edition : uint64_t {};

  Credentials(Loop& loop, const Reaper& reaper, const Endpoint& endpoint);

  // Before each request: runs the command if it has yet to run, or failed the last time.
  void Prepare();
  // Runs it, unless it has been run since `stale`, or there is none.
  void Renew(Edition stale);
  // Call before the loop waits.
  void Flush();

  bool can_renew() const { return !endpoint_.header_command.empty(); }
  bool fetching() const { return command_.has_value(); }
  // Why no request can be made, if none can.
  const std::optional<link::Ended>& failure() const { return failure_; }
  Edition edition() const { return edition_; }
  std::vector<Header> Headers() const;
  std::string Mask(std::string_view text) const { return secrets_.Mask(text); }
  std::string MaskJson(std::string_view json) const {
    return secrets_.MaskJson(json, Secrets::Strings::kWithAKnownValue);
  }

 private:
  void Conclude(std::optional<std::string> failure);
  void Learn(const Header& header);

  Loop& loop_;
  const Reaper& reaper_;
  const Endpoint& endpoint_;
  Secrets secrets_;
  std::vector<Header> fetched_;
  std::string output_;
  std::optional<link::Ended> failure_;
  Edition edition_{};
  std::optional<ShellCommand> command_;
  bool timed_out_ = false;
  Timer limit_;
  SignalWatch child_signal_;  // It only wakes the loop.
};

}  // namespace understudy
