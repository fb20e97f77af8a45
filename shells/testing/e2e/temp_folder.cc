#include "shells/testing/e2e/temp_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace understudy::test {

namespace fs = std::filesystem;

TempFolder::TempFolder() : path_("/tmp/understudy-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  path_ = fs::canonical(path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempFolder::Write(const std::string& name, const std::string& text) const {
  std::string path = Path(name);
  fs::create_directories(fs::path(path).parent_path());
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  const bool written = write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  close(file);
  if (!written) throw std::runtime_error("cannot write " + path);
  return path;
}

std::string TempFolder::WriteProgram(const std::string& name, const std::string& text) const {
  std::string path = Write(name, text);
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

void TempFolder::Replace(const std::string& name, const std::string& text) const {
  Write(name + ".tmp", text);
  Move(name + ".tmp", name);
}

std::string TempFolder::Read(const std::string& name) const { return ReadFile(Path(name)); }

void TempFolder::MakeFolder(const std::string& name) const { fs::create_directories(Path(name)); }

void TempFolder::Link(const std::string& name, const std::string& target) const {
  fs::create_symlink(target, Path(name + ".tmp"));
  Move(name + ".tmp", name);
}

void TempFolder::Move(const std::string& from, const std::string& to) const {
  fs::rename(Path(from), Path(to));
}

void TempFolder::Remove(const std::string& name) const { fs::remove_all(Path(name)); }

std::string ReadFile(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  std::string text;
  if (file < 0) return text;
  std::string chunk(size_t{64} << 10, '\0');
  for (ssize_t count = 0; (count = read(file, chunk.data(), chunk.size())) > 0;) {
    text.append(chunk, 0, static_cast<size_t>(count));
  }
  close(file);
  return text;
}

}  // namespace understudy::test
