// What is at a path at this moment. Whatever cannot be looked at counts as absent.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace understudy {

// These two follow links.
bool Exists(const std::string& path);
bool IsFolder(const std::string& path);

std::optional<std::string> LinkTarget(const std::string& path);

// Tells a file that its writer has only just opened from a hard link, which arrives whole.
bool IsNewEmptyFile(const std::string& path);

// A socket or a FIFO.
bool IsSpecialFile(const std::string& path);

struct FolderEntry {
  std::string name;
  bool may_lead_further;  // A folder or a link; or the file system does not say.
};

std::vector<FolderEntry> ListFolder(const std::string& path);

}  // namespace understudy
