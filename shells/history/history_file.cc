#include "shells/history/history_file.h"

#include <fcntl.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "shells/store/state_folder.h"

namespace understudy {
namespace {

// The watcher skips it, for a state folder that lies in a watched one.
constexpr std::string_view kHistoryEnding = ".understudy-history";
constexpr std::string_view kHeading = "understudy history 1\n";
constexpr std::string_view kExitInfix = "-exit";

// A whole record has at most 1.5 MiB, and for a moment the file and its replacement both exist.
constexpr size_t kGrowthToCompact = size_t{512} << 10U;
constexpr size_t kLargestHistory = size_t{4} << 20U;
// Less than the 64 MiB that are promised, since running instances write between prunings.
constexpr Quota kHistoryQuota{.files = 2000, .bytes = Mebibytes(56), .age = 14 * 24h};
constexpr size_t kGrowthToPrune = size_t{64} << 10U;

}  // namespace

std::optional<std::string> HistoryFolder() { return StateFolder("history"); }

HistoryFile::HistoryFile(std::string folder) : folder_(std::move(folder)) {
  const auto now =
      std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch());
  path_ = JoinPath(folder_, Cat(now.count(), "-", getpid(), kHistoryEnding));
}

bool HistoryFile::needs_whole() const {
  return !file_ || damaged_ || size_ > size_when_whole_ + kGrowthToCompact;
}

absl::Status HistoryFile::Write(const v1::HistoryRecord& record, bool whole) {
  std::string bytes(whole ? kHeading : "");
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::util::SerializeDelimitedToZeroCopyStream(record, &stream);
  }
  absl::Status status = whole ? Replace(bytes) : file_.value().Write(bytes);
  size_ = (whole ? 0 : size_) + bytes.size();
  if (whole) size_when_whole_ = size_;
  if (whole || size_ >= size_when_pruned_ + kGrowthToPrune) {
    Prune(folder_, kHistoryEnding, kHistoryQuota);
    size_when_pruned_ = size_;
  }
  damaged_ = !status.ok();
  if (!status.ok() || Exists(path_)) return status;
  file_.reset();
  return absl::AbortedError(path_ + " was removed");
}

void HistoryFile::NoteExit(int status) const {
  const std::string stem = path_.substr(0, path_.size() - kHistoryEnding.size());
  std::rename(path_.c_str(), Cat(stem, kExitInfix, status, kHistoryEnding).c_str());
}

void HistoryFile::Bequeath(v1::HandOver& hand_over) const {
  hand_over.mutable_history_file()->set_path(path_);
  hand_over.mutable_history_file()->set_number(
      Leave(hand_over, file_ ? file_->descriptor() : inherited_.get()));
}

void HistoryFile::TakeOver(const v1::HandOver& hand_over) {
  if (hand_over.has_history_file()) path_ = hand_over.history_file().path();
  inherited_ = Inherit(hand_over.history_file().number());
}

absl::Status HistoryFile::Replace(const std::string& bytes) {
  if (absl::Status made = MakePrivateFolder(folder_); !made.ok()) return made;
  // It has the same ending, so that one which a kill leaves behind is pruned in time.
  const std::string draft = JoinPath(folder_, "draft-" + NameOf(path_));
  absl::StatusOr<OpenFile> file = OpenFile::Create(draft, S_IRUSR | S_IWUSR, bytes);
  absl::Status locked = file.status();
  if (locked.ok() && flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0)
    locked = FileError("replace", path_);
  if (absl::Status placed = PutInPlace(locked, draft, path_); !placed.ok()) return placed;
  file_.emplace(*std::move(file));
  inherited_ = {};
  return absl::OkStatus();
}

std::vector<std::string> EndedHistories(const std::string& folder) {
  Prune(folder, kHistoryEnding, kHistoryQuota);
  std::vector<std::string> paths;
  for (const FolderEntry& entry : ListFolder(folder)) {
    const std::string path = JoinPath(folder, entry.name);
    if (!path.ends_with(kHistoryEnding) || !IsDigit(entry.name.front())) continue;
    const absl::StatusOr<OpenFile> file = OpenFile::Open(path, O_RDONLY | O_NOFOLLOW);
    struct stat now {};
    // One that was replaced just now has lost its lock, and its name with it.
    if (file.ok() && file->metadata().st_uid == geteuid() &&
        flock(file->descriptor(), LOCK_SH | LOCK_NB) == 0 && fstat(file->descriptor(), &now) == 0 &&
        now.st_nlink > 0) {
      paths.push_back(path);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

absl::StatusOr<v1::HistoryRecord> ReadHistory(const std::string& path) {
  const absl::StatusOr<std::string> bytes = ReadSmallFile(path, kLargestHistory);
  if (!bytes.ok()) return bytes.status();
  if (!bytes->starts_with(kHeading) && bytes->starts_with("understudy history "))
    return absl::FailedPreconditionError(path +
                                         " was written by a later understudy; read it with that");
  v1::HistoryRecord all;
  if (bytes->starts_with(kHeading)) {
    google::protobuf::io::ArrayInputStream stream(
        bytes->data() + kHeading.size(), static_cast<int>(bytes->size() - kHeading.size()));
    const google::protobuf::LogSilencer quiet;
    for (v1::HistoryRecord record;
         google::protobuf::util::ParseDelimitedFromZeroCopyStream(&record, &stream, nullptr);
         record.Clear()) {
      if (record.has_status()) all.clear_status();
      all.MergeFrom(record);
    }
  }
  if (!all.has_status()) return absl::DataLossError(path + " is damaged; remove it");
  const std::string name = NameOf(path);
  if (const size_t at = name.find(kExitInfix); at != std::string::npos) {
    all.mutable_status()->mutable_ending()->set_killed(false);
    all.mutable_status()->mutable_ending()->set_exit_status(
        std::atoi(name.c_str() + at + kExitInfix.size()));
  }
  return all;
}

std::vector<Ended> ListEnded() {
  const std::optional<std::string> folder = HistoryFolder();
  std::vector<Ended> all;
  if (!folder) return all;
  for (std::string& path : EndedHistories(*folder)) {
    absl::StatusOr<v1::HistoryRecord> history = ReadHistory(path);
    v1::InstanceList::Instance& instance = all.emplace_back(Ended{std::move(path), {}}).instance;
    if (!history.ok()) {
      instance.set_problem(RepairUtf8(std::string(history.status().message())));
      continue;
    }
    instance.set_pid(history->status().pid());
    instance.set_name(history->status().name());
    *instance.mutable_status() = std::move(*history->mutable_status());
  }
  std::ranges::stable_sort(all, {}, [](const Ended& ended) {
    const auto& time = ended.instance.status().ending().time();
    return std::pair(time.seconds(), time.nanos());
  });
  return all;
}

}  // namespace understudy
