// A plain, blocking exchange with a server, for commands that only look at it.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/last_words.h"
#include "core/settings.h"
#include "core/wire/frame.h"
#include "shells/process/child.h"
#include "shells/remote/endpoint.h"
#include "shells/secrets/secrets.h"

namespace understudy {

class Conversation {
 public:
  using Clock = std::chrono::steady_clock;

  // In the end, a worker is stopped as a client would stop it. Any other child is killed.
  static std::unique_ptr<Conversation> With(Child child, ChildRole role, const Settings& settings,
                                            Secrets secrets);
  // In the end, its session is ended.
  static std::unique_ptr<Conversation> With(const Endpoint& endpoint, ByteCount max_frame,
                                            const Reaper& reaper);

  virtual ~Conversation() = default;

  virtual void Send(const SharedText& line) = 0;
  // The next response. Empty if the server ends or fails the request, or `deadline` comes, first.
  // Meanwhile it answers the server's requests as a client with no capabilities would.
  virtual std::optional<Frame> Await(Clock::time_point deadline) = 0;

  // How the server ended or failed, if it has.
  virtual std::optional<std::string> ExitReason() const = 0;
  // Whether it is a process that has exited with status 0.
  virtual bool succeeded() const { return false; }
  // What it printed has its secrets masked.
  virtual std::string errors() const = 0;
  // For its failure, if one is known.
  virtual std::string remedy() const { return {}; }
  virtual bool needs_sign_in() const { return false; }
  // The first few lines of its stdout that were no frames.
  virtual std::vector<std::string> noise() const { return {}; }
  virtual LastWords last_words() const { return {}; }
};

}  // namespace understudy
