// Finds the id, method and outcome of a frame that is too large to keep, wherever they lie in it.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/json/string_tracker.h"

namespace understudy {

// Takes one line in pieces of any size, in bounded memory. Of objects that are glued together, the
// frame is the last that has a "jsonrpc". Of two members with one name, the last counts.
class FrameSkimmer {
 public:
  static constexpr size_t kMaxToken = size_t{64} * 1024;  // A longer id or method is not kept.

  void Feed(std::string_view piece);

  // A small frame of the same kind, id and method, or other text if the line was no frame. That of
  // a result still says whether the tool failed, asked for input or began a task.
  std::string Outline() const;

 private:
  static constexpr size_t kDeepest = 3;  // As in result.task.taskId.

  struct Result {
    std::string Outline() const;

    bool begun = false;
    bool whole = false;  // One that is cut short may have been about to say that it failed.
    bool tool_failed = false;
    std::string_view type;
    bool has_task_id = false;
    bool has_task_status = false;
  };

  // Texts are JSON, or empty for a member that is absent.
  struct Findings {
    std::string Outline() const;

    std::string jsonrpc;
    std::string id;
    std::string method;
    bool asks_for_task = false;
    Result result;
    std::string_view error;
  };

  void FeedStructure(char byte);
  void Keep(char byte);
  void BeginMember();
  void EndMember();
  void EndFrameMember(std::string_view name);
  void EndResultMember(std::string_view name);

  size_t depth_ = 0;
  bool after_bracket_ = false;
  bool is_batch_ = false;
  StringTracker string_;
  std::string token_;  // The name or scalar being read. An object or array leaves none.
  std::array<std::string, kDeepest> path_;  // The names of the members being read, outermost first.
  Findings found_;                          // In the latest object.
  std::optional<Findings> earlier_frame_;
};

}  // namespace understudy
