// A session at rest as a value, by which it goes on in another understudy.
//
// Each owner names what it hands over in its `Carry(field)`, which serves to write and to read.
// Those names are a stored format: testdata/hand_over has samples that every release must take. A
// field that the writer did not know keeps its default. One that the reader does not know makes it
// refuse, so that nothing is lost unnoticed.

#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/link/link.h"
#include "core/step.h"

namespace understudy {

namespace v1 {
class Value;
}

// Requires State::can_be_handed_over(), or Link::is_at_rest().
v1::Value HandOver(const State& state);
v1::Value HandOver(link::Link::Remains remains);

// Or else why `value` cannot be read, as a clause.
std::variant<State, std::string> TakeOver(const Settings& settings, const v1::Value& value);
std::variant<link::Link::Remains, std::string> TakeOverLink(const v1::Value& value);

// Of the release that serves, if one does. They may hold secrets, which its shell must mask.
std::vector<std::string> ReleaseArgumentsOf(const State& state);

// What a session would lose if it ended now and its clients began again, as a clause.
std::optional<std::string> WhatAnEndWouldLose(const State& state);

}  // namespace understudy
