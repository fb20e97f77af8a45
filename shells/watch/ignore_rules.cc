#include "shells/watch/ignore_rules.h"

#include <optional>

#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr size_t kMaxGitignoreBytes = size_t{1} << 20;
constexpr size_t kMaxIndexBytes = size_t{256} << 20;
constexpr const char* kGitignore = ".gitignore";
constexpr const char* kVirtualEnvironmentMarker = "pyvenv.cfg";
// Patterns that exclude a name so odd exclude every name.
constexpr const char* kArbitraryName = "\x01";

constexpr const char* kSkippedFolders = R"(
.git
.hg
.svn
.jj
node_modules
__pycache__
.mypy_cache
.pytest_cache
.ruff_cache
.tox
.venv
venv
.idea
.vscode
)";

constexpr const char* kSkippedFiles = R"(
.git
*.pyc
# Editors. Vim tests whether it may write to a folder by making "4913".
*~
.*.sw[a-px]
*.swp
4913
.#*
\#*#
*___jb_tmp___
*___jb_old___
*.kate-swp
.goutputstream-*
*.crswap
*.bak
*.tmp
*.tmp.[0-9]*
.DS_Store
*.understudy-snapshot
*.understudy-history
# Logs.
*.log
*.log.[0-9]*
nohup.out
# Databases.
*.db
*.sqlite
*.sqlite3
*.duckdb
*.duckdb.wal
*.*-journal
*.*-wal
*.*-shm
)";

bool IsRepositoryRoot(const std::string& folder) { return Exists(JoinPath(folder, ".git")); }

bool IsOnBuiltInList(const std::string& name, bool is_folder) {
  static const Gitignore* const folders = new Gitignore(kSkippedFolders);
  static const Gitignore* const files = new Gitignore(kSkippedFiles);
  return (is_folder ? folders : files)->Excludes(name, is_folder).value_or(false);
}

GitIndex ReadIndex(const std::string& git_folder, const std::string& way) {
  return {ReadSmallFile(JoinPath(git_folder, "index"), kMaxIndexBytes).value_or(""),
          way.empty() ? "" : way + "/"};
}

std::shared_ptr<const Gitignore> ParseGlobs(const std::vector<std::string>& globs) {
  std::string text;
  for (const std::string& glob : globs) {
    if (glob.starts_with('#')) text += '\\';  // An option is never a comment.
    text += glob.starts_with("./") ? glob.substr(1) : glob;
    text += '\n';
  }
  return std::make_shared<const Gitignore>(text);
}

}  // namespace

IgnoreRules IgnoreRules::ForNamedFolder(const std::string& path, const std::string& real_path,
                                        const std::vector<std::string>& globs) {
  IgnoreRules rules;
  rules.folder_ = real_path;
  const std::shared_ptr<const Gitignore> patterns = ParseGlobs(globs);
  rules.globs_ = {{patterns, ""}, {patterns, path}, {patterns, real_path}};
  const absl::StatusOr<std::string> working = ResolveLinks(".");
  if (working.ok() && IsBelow(real_path, *working)) {
    rules.globs_.push_back({patterns, real_path.substr(working->size())});
  }

  const std::vector<std::string> parents = ParentsInRepository(real_path);
  bool excluded = false;
  if (!parents.empty()) {
    rules.EnterRepository(parents[0], real_path.substr(JoinPath(parents[0], "").size()));
  } else if (IsRepositoryRoot(real_path)) {
    rules.EnterRepository(real_path, "");
  }
  for (size_t i = 0; i < parents.size(); ++i) {
    const std::string name = NameOf(i + 1 < parents.size() ? parents[i + 1] : real_path);
    rules.AddPatternsIn(JoinPath(parents[i], kGitignore));
    excluded = excluded || rules.GitExcludes(name, /*is_folder=*/true);
    Descend(rules.gitignores_, name);
  }
  if (excluded) rules.gitignores_.clear();
  rules.AddPatternsIn(JoinPath(real_path, kGitignore));
  // "dist/*" spares the folder but nothing in it. At a repository's root, "*" opens an allow-list.
  if (!IsRepositoryRoot(real_path) && rules.GitExcludes(kArbitraryName, /*is_folder=*/false)) {
    rules.gitignores_.clear();
  }
  return rules;
}

IgnoreRules IgnoreRules::Inside(const std::string& name) const {
  IgnoreRules rules = *this;
  rules.folder_ = JoinPath(folder_, name);
  rules.way_in_repository_ = JoinPath(way_in_repository_, name);
  rules.only_tracked_ =
      Verdict(globs_, name, /*is_folder=*/true).value_or(IsLitter(name, /*is_folder=*/true));
  Descend(rules.globs_, name);
  Descend(rules.gitignores_, name);
  if (IsRepositoryRoot(rules.folder_)) rules.EnterRepository(rules.folder_, "");
  rules.AddPatternsIn(JoinPath(rules.folder_, kGitignore));
  return rules;
}

bool IgnoreRules::Skips(const std::string& name, bool is_folder) const {
  if (const std::optional<bool> verdict = Verdict(globs_, name, is_folder)) return *verdict;
  const bool is_tracked =
      repository_ && repository_->index.Tracks(JoinPath(way_in_repository_, name));
  return !is_tracked && IsLitter(name, is_folder);
}

std::optional<std::string> IgnoreRules::OwnGitFolder() const {
  if (!repository_ || way_in_repository_ != repository_->first_way) return std::nullopt;
  return repository_->git_folder;
}

bool IgnoreRules::IsIndexOutdated() const {
  return repository_ &&
         ReadIndex(repository_->git_folder, repository_->first_way) != repository_->index;
}

void IgnoreRules::EnterRepository(const std::string& root, const std::string& way_here) {
  const std::string git_folder = GitFolderOf(root);
  repository_ = std::make_shared<const Repository>(
      Repository{git_folder, way_here, ReadIndex(git_folder, way_here)});
  way_in_repository_ = way_here;
  gitignores_.clear();
  AddPatternsIn(JoinPath(git_folder, "info/exclude"));
}

std::optional<bool> IgnoreRules::Verdict(const std::vector<Layer>& layers, const std::string& name,
                                         bool is_folder) {
  for (const Layer& layer : layers) {
    const std::optional<bool> verdict =
        layer.patterns->Excludes(JoinPath(layer.way_here, name), is_folder);
    if (verdict.has_value()) return *verdict;
  }
  return std::nullopt;
}

bool IgnoreRules::IsLitter(const std::string& name, bool is_folder) const {
  return only_tracked_ || IsOnBuiltInList(name, is_folder) || GitExcludes(name, is_folder) ||
         (is_folder && Exists(JoinPath(JoinPath(folder_, name), kVirtualEnvironmentMarker)));
}

bool IgnoreRules::IsRuleFile(const std::string& name) {
  return name == kGitignore || name == kVirtualEnvironmentMarker;
}

std::vector<std::string> IgnoreRules::ParentsInRepository(const std::string& real_path) {
  std::vector<std::string> parents;
  for (std::string folder = real_path; !IsRepositoryRoot(folder);) {
    if (folder == FolderOf(folder)) return {};
    folder = FolderOf(folder);
    parents.insert(parents.begin(), folder);
  }
  return parents;
}

void IgnoreRules::Descend(std::vector<Layer>& layers, const std::string& name) {
  for (Layer& layer : layers) layer.way_here = JoinPath(layer.way_here, name);
}

void IgnoreRules::AddPatternsIn(const std::string& file) {
  // An unreadable file excludes nothing: a needless rollover is better than a missed one.
  const absl::StatusOr<std::string> text = ReadSmallFile(file, kMaxGitignoreBytes);
  if (text.ok())
    gitignores_.insert(gitignores_.begin(), {std::make_shared<const Gitignore>(*text), ""});
}

bool IgnoreRules::GitExcludes(const std::string& name, bool is_folder) const {
  return Verdict(gitignores_, name, is_folder).value_or(false);
}

}  // namespace understudy
