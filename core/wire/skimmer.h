// Finds the id and method of a frame that is too large to keep, wherever they lie in it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

// Takes one line in pieces of any size, in bounded memory.
class Skimmer {
 public:
  void Feed(std::string_view piece);

  // A small frame of the same kind, id and method, or other text if the line was no frame. Of a
  // batch, an array of those, which is empty if even they would be too many or too long.
  std::string Outline() const;

 private:
  // What has been seen of one frame, as JSON text.
  struct Sketch {
    std::string jsonrpc;
    std::string id;
    std::string method;
    bool is_response = false;
    bool has_task = false;

    std::string Outline() const;
  };

  void FeedStructure(char byte);
  void Keep(char byte);
  void EndMember();
  void EndBatchedFrame();
  bool batch_fits() const;

  size_t depth_ = 0;
  bool after_bracket_ = false;
  bool is_batch_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
  std::string token_;  // The name or scalar being read, if it lies near the top.
  std::string name_;   // Of the top-level member being read.

  Sketch frame_;
  std::vector<std::string> batch_;  // The outlines of the frames before that one.
  size_t batch_bytes_ = 0;
};

}  // namespace understudy
