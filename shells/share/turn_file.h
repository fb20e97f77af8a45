// Gives turns to write to a user's instances of one command line, in the order in which they ask.
//
// They share a ticket lock in a mapped file. A turn ends by itself, so an instance that is frozen
// or killed holds nobody up for long. Where the file cannot be had, every turn is granted at once.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "shells/platform/descriptor.h"
#include "shells/platform/loop.h"
#include "shells/supervisor/event_sink.h"

namespace understudy {

class TurnFile {
 public:
  // `key` names the command line. `sink` must outlive it.
  TurnFile(Loop& loop, const std::string& key, const EventSink& sink);
  TurnFile(const TurnFile&) = delete;
  ~TurnFile();

  // As action::WantTurn.
  void Want(bool wanted);

 private:
  struct Lock;
  struct Unmap {
    void operator()(Lock* lock) const;
  };

  void Open();
  void Poll();
  bool Claim(uint64_t seen);

  const std::string path_;
  const EventSink& sink_;
  Descriptor file_;
  std::unique_ptr<Lock, Unmap> lock_;
  std::optional<uint32_t> ticket_;
  std::optional<uint64_t> claim_;  // What we have stored, while we hold the turn.
  Timer next_poll_;
};

}  // namespace understudy
