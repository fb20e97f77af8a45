// The short spelling of frames, such as `call 7 write arguments.key=a`, in both directions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/json/view.h"
#include "shells/testing/scenario/words.h"

namespace understudy::scenario {

// The bytes that the rest of `words` stands for; empty if it spells no frame.
std::optional<std::string> ReadFrame(Words words);

// Words that ReadFrame turns back into exactly `line`, so the short spelling hides nothing.
std::string SpellFrame(std::string_view line);

// The JSON of an id. The core's private ids are spelled p1, p2 and so on.
std::string ReadId(std::string_view word);
std::string SpellId(JsonView id);
bool IsPrivate(JsonView id);

}  // namespace understudy::scenario
