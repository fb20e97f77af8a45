#include "shells/platform/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

namespace understudy {
namespace {

// Older headers lack these. The comments give the version of the ABI that brought each.
constexpr uint64_t kRightToReparent = uint64_t{1} << 13U;  // 2
constexpr uint64_t kRightToTruncate = uint64_t{1} << 14U;  // 3
constexpr uint64_t kScopeOfSignals = uint64_t{1} << 1U;    // 6

// An older kernel takes a longer struct than its own, if the rest is zero.
struct RulesetAttributes {
  uint64_t handled_access_fs = 0;
  uint64_t handled_access_net = 0;
  uint64_t scoped = 0;
};

int64_t LandlockAbi() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

uint64_t RightsToWrite(int64_t abi) {
  return LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
         LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
         LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
         LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
         LANDLOCK_ACCESS_FS_MAKE_SYM | (abi >= 2 ? kRightToReparent : 0) |
         (abi >= 3 ? kRightToTruncate : 0);
}

}  // namespace

bool Landlock::IsAvailable() { return LandlockAbi() > 0; }

Landlock::Landlock() : handled_(RightsToWrite(LandlockAbi())) {
  const RulesetAttributes attributes{.handled_access_fs = handled_,
                                     .scoped = LandlockAbi() >= 6 ? kScopeOfSignals : 0};
  ruleset_ = Descriptor(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
}

void Landlock::AllowAllBelow(const std::string& folder) const { Allow(folder, handled_); }

void Landlock::AllowWritesTo(const std::string& path) const {
  Allow(path, LANDLOCK_ACCESS_FS_WRITE_FILE);
}

bool Landlock::Enter() const {
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_landlock_restrict_self, ruleset_.get(), 0) == 0;
}

void Landlock::Allow(const std::string& path, uint64_t rights) const {
  const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
  const landlock_path_beneath_attr rule{.allowed_access = rights, .parent_fd = place.get()};
  if (place) syscall(SYS_landlock_add_rule, ruleset_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

}  // namespace understudy
