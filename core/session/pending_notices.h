// What the model is to be told with its next tool result. Each is told once.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/mcp/catalog.h"

namespace understudy {

class PendingNotices {
 public:
  // `how` continues "The server". A crash is the greater news.
  void OnCrash(std::string how) { restart_ = std::move(how); }
  void OnReplacement(std::string how) {
    if (!restart_) restart_ = std::move(how);
  }
  // A sentence about a file whose changes no longer cause a rollover.
  void OnFileIgnored(std::string news) { ignored_ = std::move(news); }

  // A sentence about a release that was given up.
  void OnWentBack(std::string news) { went_back_ = std::move(news); }

  // A new worker has other tools than `before`.
  void OnToolsChanged(SharedCatalog before) {
    if (!tools_before_) tools_before_ = std::move(before);
  }
  // The real instructions, where the client has had others from a snapshot.
  void OnOtherInstructions(std::string text) { instructions_ = std::move(text); }

  const std::optional<std::string>& restart() const { return restart_; }
  bool empty() const {
    return !restart_ && !ignored_ && !went_back_ && !tools_before_ && !instructions_;
  }
  SharedCatalog TakeToolsBefore() { return std::exchange(tools_before_, nullptr); }
  std::optional<std::string> TakeInstructions() {
    return std::exchange(instructions_, std::nullopt);
  }
  std::optional<std::string> TakeWentBack() { return std::exchange(went_back_, std::nullopt); }
  std::optional<std::string> TakeRestart() { return std::exchange(restart_, std::nullopt); }
  std::optional<std::string> TakeIgnored() { return std::exchange(ignored_, std::nullopt); }

  void Carry(auto& field) {
    field("restart", restart_);
    field("ignored", ignored_);
    field("went_back", went_back_);
    field("tools_before", tools_before_);
    field("instructions", instructions_);
  }
  bool operator==(const PendingNotices&) const = default;

 private:
  std::optional<std::string> restart_;
  std::optional<std::string> ignored_;
  std::optional<std::string> went_back_;
  SharedCatalog tools_before_;
  std::optional<std::string> instructions_;
};

}  // namespace understudy
