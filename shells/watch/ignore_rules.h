// Decides which entries of a watched folder are not the server's code.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "shells/watch/git_index.h"
#include "shells/watch/gitignore.h"

namespace understudy {

// The rules in force in one folder: a snapshot of the .gitignore files, cheap to copy.
// The first of these that speaks decides:
//  1. The user's globs, in gitignore syntax, so "!*.db" brings back what is skipped below. One
//     with a slash may start at the watched folder, at the working folder or at "/".
//  2. git's index: what git tracks is watched.
//  3. The built-in list: version control, dependencies, caches, virtual environments, editors'
//     litter, logs and databases.
//  4. The .gitignore files, from the nearest up to the root of the repository; then
//     .git/info/exclude.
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

  // The folder that holds git's index, if these rules have read one that their parent's had not.
  std::optional<std::string> OwnGitFolder() const;
  // Whether git now tracks other files than these rules know of.
  bool IsIndexOutdated() const;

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

  struct Repository {
    std::string git_folder;
    std::string first_way;  // From its root to the outermost watched folder.
    GitIndex index;
  };

  // What the first layer that speaks of `name` says: true to skip it.
  static std::optional<bool> Verdict(const std::vector<Layer>& layers, const std::string& name,
                                     bool is_folder);
  static void Descend(std::vector<Layer>& layers, const std::string& name);
  void AddPatternsIn(const std::string& file);
  void EnterRepository(const std::string& root, const std::string& way_here);
  bool IsLitter(const std::string& name, bool is_folder) const;
  bool GitExcludes(const std::string& name, bool is_folder) const;

  std::string folder_;
  std::vector<Layer> globs_;
  std::vector<Layer> gitignores_;  // Nearest first.
  std::shared_ptr<const Repository> repository_;
  std::string way_in_repository_;
  bool only_tracked_ = false;  // The folder would be skipped, but for the tracked files in it.
};

}  // namespace understudy
