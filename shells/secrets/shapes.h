// Finds secrets in text by how they look, or by the name that stands before them.
#pragma once

#include <string_view>
#include <vector>

namespace understudy {

// Whether a variable or option of this name, such as GITHUB_TOKEN or --api-key, holds a secret.
bool NamesASecret(std::string_view name);

// Views into `text`, which may overlap: passwords in URLs, well-known kinds of token, private keys,
// and the values of names that look secret. Takes time in proportion to the text.
std::vector<std::string_view> FindSecrets(std::string_view text);

}  // namespace understudy
