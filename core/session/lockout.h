// Whether a remote server has turned us away until the user signs in.

#pragma once

#include <string>
#include <utility>

namespace understudy {

class Lockout {
 public:
  // Returns whether that is news.
  bool Begin(const std::string& remedy) { return std::exchange(remedy_, remedy) != remedy; }
  // Otherwise it would be opened again, and refused, without end.
  void OnListenRefused() { holds_listens_ = true; }
  void End() { *this = {}; }

  bool active() const { return !remedy_.empty(); }
  bool holds_listens() const { return holds_listens_; }
  const std::string& remedy() const { return remedy_; }

  void Carry(auto& field) {
    field("remedy", remedy_);
    field("holds_listens", holds_listens_);
  }

 private:
  std::string remedy_;
  bool holds_listens_ = false;
};

}  // namespace understudy
