// Finds the id, method and outcome of a frame that is too large to keep, wherever they lie in it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/wire/string_tracker.h"

namespace understudy {

// Takes one line in pieces of any size, in bounded memory.
class FrameSkimmer {
 public:
  void Feed(std::string_view piece);

  // A small frame of the same kind, id and method, or other text if the line was no frame. That of
  // a result still says whether the tool failed, asked for input or began a task.
  std::string Outline() const;

 private:
  void FeedStructure(char byte);
  void Keep(char byte);
  void EndMember();
  void EndInnerMember();
  std::string ResultOutline() const;

  size_t depth_ = 0;
  bool after_bracket_ = false;
  bool is_batch_ = false;
  StringTracker string_;
  std::string token_;       // The name or scalar being read, if it lies near the top.
  std::string name_;        // Of the top-level member being read.
  std::string inner_name_;  // Of the member being read within that.

  std::string jsonrpc_;
  std::string id_;
  std::string method_;
  bool has_task_ = false;
  bool has_result_ = false;
  bool tool_failed_ = false;
  std::string_view result_type_;
  std::string_view error_;
};

}  // namespace understudy
