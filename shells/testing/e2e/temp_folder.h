// Files for one test. Like the rest of the harness it throws when it cannot go on, which ends the
// test as a failure.
#pragma once

#include <string>

namespace understudy::test {

// A new folder, removed with all in it on destruction. It lies directly in /tmp, since Bazel's own
// temporary folder is too deep for the path of a socket.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string Path(const std::string& name) const { return path_ + "/" + name; }

  // Writes in place, making folders as needed. Returns the file's path.
  std::string Write(const std::string& name, const std::string& text = "") const;
  std::string WriteProgram(const std::string& name, const std::string& text) const;
  // Writes a temporary file beside it and renames that, as careful editors do.
  void Replace(const std::string& name, const std::string& text) const;
  // Empty if there is no such file.
  std::string Read(const std::string& name) const;

  void MakeFolder(const std::string& name) const;
  // Makes `name` a link to `target`, replacing what was there in one step.
  void Link(const std::string& name, const std::string& target) const;
  void Move(const std::string& from, const std::string& to) const;
  void Remove(const std::string& name) const;

 private:
  std::string path_;
};

// Empty if there is no such file.
std::string ReadFile(const std::string& path);

}  // namespace understudy::test
