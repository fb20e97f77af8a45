// What each fuzz target defines. It is linked with one of two drivers: libFuzzer, or the seeded
// mutations of an ordinary test.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy::fuzz {

// Inputs from which mutation starts.
std::vector<std::string> Seeds();

// Throws if the code under test mishandles `input`. The same input always does the same.
void Exercise(std::string_view input);

}  // namespace understudy::fuzz
