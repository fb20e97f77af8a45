// Names, such as $tools, for the long texts that most scenarios share.
#pragma once

#include <string>

namespace understudy::scenario {

std::string ExpandMacros(std::string text);

// The reverse, for what is printed.
std::string FoldMacros(std::string text);

// In a listing, declares the macros' undeclared writes stateless. The client sees no difference.
std::string WithStatesDeclared(std::string text);
// In a listing, adds $setters to $tools.
std::string WithSetters(std::string text);

}  // namespace understudy::scenario
