// Looks at a local server without harm to its data, or to a copy of it that is in use.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "shells/check/interview.h"

namespace understudy {

struct Survey {
  enum class Copy {
    kConfined,
    kFree,  // It cannot start confined, or cannot be confined.
    kNone,  // It needs a free copy, but is in use. `failure` says by whom.
  };

  Copy copy;
  Findings findings;
  std::unique_ptr<Interview> confined = {};  // It still runs.
};

// `aliases` are other commands that run the same server, such as its earlier releases.
Survey SurveyServer(const Program& program, const Settings& settings, const Reaper& reaper,
                    std::vector<std::vector<std::string>> aliases);

}  // namespace understudy
