// What the model is to be told with its next tool result. Each is told once.
#pragma once

#include <optional>
#include <string>
#include <utility>

namespace understudy {

class PendingNotices {
 public:
  void OnCrash(std::string exit_reason) { crash_ = std::move(exit_reason); }
  void OnReloadLoop(std::string path) { loop_ = std::move(path); }

  bool has_crash() const { return crash_.has_value(); }
  bool has_loop() const { return loop_.has_value(); }
  std::string TakeCrash() { return std::exchange(crash_, std::nullopt).value(); }
  std::string TakeLoop() { return std::exchange(loop_, std::nullopt).value(); }

 private:
  std::optional<std::string> crash_;
  std::optional<std::string> loop_;
};

}  // namespace understudy
