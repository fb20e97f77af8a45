// Names, such as $tools, for the long texts that most scenarios share.
#pragma once

#include <string>

namespace understudy::scenario {

std::string ExpandMacros(std::string text);

// The reverse, for what is printed.
std::string FoldMacros(std::string text);

}  // namespace understudy::scenario
