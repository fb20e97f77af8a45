// Reads the event lines of one scenario, and plays them. testdata/scenarios/README.md has the
// syntax.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "proto/config.pb.h"
#include "shells/testing/scenario/stage.h"
#include "shells/testing/scenario/words.h"

namespace understudy::scenario {

class EventParser {
 public:
  // Fails for a line that has no meaning, or none at this point of the scenario.
  absl::Status Play(std::string_view line);

  // Settings are final once this has been called.
  Stage& stage();

 private:
  absl::Status Configure(Words words);
  absl::Status Given(Words words);
  absl::Status Client(Words words);
  absl::Status Worker(Words words);
  absl::Status WorkerProcess(WorkerId id, Words words);
  absl::Status Open(WorkerId id, Words words);
  absl::Status World(Words words);
  void WorkerWrites(WorkerId id, const std::string& bytes);

  v1::Config config_;
  Settings settings_;
  std::optional<Stage> stage_;
  bool declared_ = false;
  bool setters_ = false;
  bool has_links_ = false;
  bool modern_ = false;  // Then the client's requests carry $meta.
  Ticket last_ticket_{};
};

}  // namespace understudy::scenario
