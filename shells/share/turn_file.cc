#include "shells/share/turn_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>
#include <chrono>

#include "core/base/text.h"
#include "shells/admin/sockets.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr uint32_t kLongestTurnMs = 950;
// Whoever has not claimed its turn by then has gone, or no longer wants it.
constexpr uint32_t kLongestUnclaimedMs = 20;
constexpr int32_t kMostWaiting = 1024;
constexpr uint32_t kTimeMask = 0x7FFFFFFF;

uint32_t Milliseconds() {
  return static_cast<uint32_t>(std::chrono::steady_clock::now().time_since_epoch() / 1ms) &
         kTimeMask;
}

// Whose turn it is, since when, and whether it has been claimed, in one word.
uint64_t Serving(uint32_t ticket, bool is_claimed) {
  return uint64_t{ticket} << 32U | uint64_t{Milliseconds()} << 1U | (is_claimed ? 1U : 0U);
}

bool HasExpired(uint64_t serving) {
  const uint32_t age = (Milliseconds() - static_cast<uint32_t>(serving >> 1U)) & kTimeMask;
  return age >= ((serving & 1U) != 0 ? kLongestTurnMs : kLongestUnclaimedMs);
}

}  // namespace

// A new file, which is all zeros, is a free lock.
struct TurnFile::Lock {
  static_assert(std::atomic<uint64_t>::is_always_lock_free);
  std::atomic<uint64_t> serving;
  std::atomic<uint32_t> next_ticket;
};

void TurnFile::Unmap::operator()(Lock* lock) const { munmap(lock, sizeof(Lock)); }

TurnFile::TurnFile(Loop& loop, const std::string& key, const EventSink& sink)
    : path_(Cat(RuntimeFolder(), "/", key, ".turns")),
      sink_(sink),
      next_poll_(loop, [this] { Poll(); }) {}

TurnFile::~TurnFile() {
  Want(false);
  if (file_ && !IsLockedElsewhere(file_.get())) unlink(path_.c_str());
}

void TurnFile::Want(bool wanted) {
  if (claim_ && wanted) {
    if (lock_->next_ticket == ticket_.value() + 1) Claim(*claim_);
  } else if (wanted) {
    Open();
    if (!lock_) return sink_(event::TurnGranted{});
    ticket_ = lock_->next_ticket++;
    Poll();
  } else {
    if (claim_)
      lock_->serving.compare_exchange_strong(*claim_,
                                             Serving(ticket_.value() + 1, /*is_claimed=*/false));
    claim_.reset();
    next_poll_.Set(std::nullopt);
  }
}

// The last to leave removes the file, and so may a cleaner of /tmp.
void TurnFile::Open() {
  if (struct stat found{}; file_ && fstat(file_.get(), &found) == 0 && found.st_nlink > 0) return;
  lock_.reset();
  if (!SecureRuntimeFolder(/*create=*/true).ok()) return;
  file_ =
      Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
  if (!file_ || !Allocate(file_.get(), sizeof(Lock)) || !LockShared(file_.get())) return;
  void* const mapped =
      mmap(nullptr, sizeof(Lock), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (mapped != MAP_FAILED) lock_.reset(static_cast<Lock*>(mapped));
  if (IsLockedElsewhere(file_.get())) sink_(event::RivalWrote{/*is_news=*/true});
}

void TurnFile::Poll() {
  uint64_t seen = lock_->serving;
  const auto served = static_cast<uint32_t>(seen >> 32U);
  const auto ahead = static_cast<int32_t>(ticket_.value() - served);
  if ((ahead == 0 || ahead > kMostWaiting || ahead < -kMostWaiting) && Claim(seen)) return;
  if (ahead < 0) ticket_ = lock_->next_ticket++;  // We were too slow, and were passed over.
  if (ahead > 0 && HasExpired(seen))
    lock_->serving.compare_exchange_strong(seen, Serving(served + 1, /*is_claimed=*/false));
  next_poll_.Set(sink_.Now() + 1ms);
}

bool TurnFile::Claim(uint64_t seen) {
  const uint64_t claim = Serving(ticket_.value(), /*is_claimed=*/true);
  if (!lock_->serving.compare_exchange_strong(seen, claim)) return false;
  claim_ = claim;
  sink_(event::TurnGranted{});
  return true;
}

}  // namespace understudy
