// Instances' histories on disk, one file each, in the format of proto/history.proto. Every call
// blocks. An instance keeps its file locked for as long as it runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/admin.pb.h"
#include "proto/history.pb.h"
#include "shells/platform/files.h"
#include "shells/supervisor/bequest.h"

namespace understudy {

// Empty if there is no state folder.
std::optional<std::string> HistoryFolder();

class HistoryFile {
 public:
  explicit HistoryFile(std::string folder);

  // Whether the next record must hold all that is to be kept: the file is not there, is damaged,
  // or has grown too large.
  bool needs_whole() const;
  // If `whole`, it replaces the file in one step. It is aborted if the file has been removed.
  absl::Status Write(const v1::HistoryRecord& record, bool whole);
  // For when the last record cannot be written: puts the status in the file's name, which needs no
  // room on the disk.
  void NoteExit(int status) const;

  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver& hand_over);

 private:
  absl::Status Replace(const std::string& bytes);

  std::string folder_;
  std::string path_;
  std::optional<OpenFile> file_;
  Descriptor inherited_;  // It holds the lock until the file is first replaced.
  size_t size_ = 0;
  size_t size_when_whole_ = 0;
  size_t size_when_pruned_ = 0;
  bool damaged_ = false;
};

// The paths of the instances that have ended, oldest start first. Those that are too old are
// removed.
std::vector<std::string> EndedHistories(const std::string& folder);
// All of its records, merged.
absl::StatusOr<v1::HistoryRecord> ReadHistory(const std::string& path);

// The instances that have ended, oldest end first, and without their entries. One that cannot be
// read has only a problem.
struct Ended {
  std::string path;
  v1::InstanceList::Instance instance;
};
std::vector<Ended> ListEnded();

}  // namespace understudy
