// Decides which entries of a watched folder are not the server's code.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "shells/watch/gitignore.h"

namespace understudy {

// The rules in force in one folder: a snapshot of the .gitignore files, cheap to copy.
// The first of these that speaks decides:
//  1. The user's globs, in gitignore syntax, so "!*.db" brings back what is skipped below. One
//     with a slash may start at the watched folder, at the working folder or at "/".
//  2. The built-in list: version control, dependencies, caches, virtual environments, editors'
//     litter, logs and databases.
//  3. The .gitignore files, from the nearest up to the root of the repository.
class IgnoreRules {
 public:
  // The rules for a folder that the user named, which lies at `real_path` once links are resolved.
  // If git would exclude the whole folder (say, build output), the user knows better, and the
  // .gitignore files that say so are left out.
  static IgnoreRules ForNamedFolder(const std::string& path, const std::string& real_path,
                                    const std::vector<std::string>& globs);

  // The rules for the subfolder `name`, with its own .gitignore added.
  IgnoreRules Inside(const std::string& name) const;

  bool Skips(const std::string& name, bool is_folder) const;

  // Whether a change to the entry `name` alters the rules, rather than the code.
  static bool IsRuleFile(const std::string& name);

  // The parents of `real_path` whose .gitignore applies to it, outermost first; none outside a
  // repository.
  static std::vector<std::string> ParentsInRepository(const std::string& real_path);

 private:
  struct Layer {
    std::shared_ptr<const Gitignore> patterns;
    std::string way_here;  // From the folder that the patterns start at, to this one.
  };

  static void Descend(std::vector<Layer>& layers, const std::string& name);
  void AddGitignoreOf(const std::string& folder);
  bool GitExcludes(const std::string& name, bool is_folder) const;

  std::string folder_;
  std::vector<Layer> globs_;
  std::vector<Layer> gitignores_;  // Outermost first.
};

}  // namespace understudy
