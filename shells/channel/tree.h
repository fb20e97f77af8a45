// A folder that is frozen with a release:
//
//   releases/GENERATION/read-only/   the copy
//   releases/GENERATION/tree.txt     a line for each of its entries, with a file's digest
//
// The digest of that list is the tree's. Every function blocks.

#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

namespace understudy {

// `command` with each path under `source` moved into the generation's tree. An error if there is
// none.
absl::StatusOr<std::vector<std::string>> IntoTree(std::vector<std::string> command,
                                                  const std::string& source,
                                                  const std::string& generation_folder);

// Copies `source` durably, but for .git and `left_out`, and returns its digest. A file that the
// generation in `earlier_folder` has too is shared with that. A link must not lead out.
absl::StatusOr<std::string> FreezeTree(const std::string& source,
                                       const std::vector<std::string>& left_out,
                                       const std::string& generation_folder,
                                       const std::string& earlier_folder);

absl::Status VerifyTree(const std::string& generation_folder, const std::string& digest);

// An error if the tree holds a file that is not as it was published: a server's data, which the
// next release would lack.
absl::Status ExpectNoDataInTree(const std::string& generation_folder);

// With its tree, if it has one.
void RemoveGeneration(const std::string& generation_folder);

}  // namespace understudy
