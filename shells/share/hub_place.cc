#include "shells/share/hub_place.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <vector>

#include "core/base/text.h"
#include "shells/platform/detached.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/platform/process_table.h"

namespace understudy {
namespace {

constexpr const char* kHubVariable = "UNDERSTUDY_HUB";

}  // namespace

absl::StatusOr<std::string> HubSocketPath(const std::string& key) {
  if (absl::Status secured = SecureRuntimeFolder(/*create=*/true); !secured.ok()) return secured;
  return Cat(RuntimeFolder(), "/", key, ".hub");
}

absl::StatusOr<Descriptor> StartHub(const HubPlace& place) {
  std::vector<std::string> words = CommandLineOf(getpid());
  const Descriptor config = place.config_text ? MakeMemoryFile("config") : Descriptor();
  if (const std::optional<std::string>& text = place.config_text) {
    if (write(config.get(), text->data(), text->size()) != std::ssize(*text))
      return FileError("pass on", "the configuration");
    words.insert(std::ranges::find(words, "--"), {"--config", "/dev/stdin"});
  }
  absl::StatusOr<Detached> hub =
      StartDetached(InstalledPath(), std::move(words), {Cat(kHubVariable, "=1")},
                    /*reads_errors=*/true, config.get());
  if (!hub.ok()) return hub.status();
  waitpid(hub->pid, nullptr, 0);  // It forks at once.
  return std::move(hub->errors);
}

bool BecomeHubIfAsked() {
  if (std::getenv(kHubVariable) == nullptr) return false;
  unsetenv(kHubVariable);
  if (daemon(/*nochdir=*/1, /*noclose=*/1) != 0) _exit(EXIT_FAILURE);
  return true;
}

absl::StatusOr<std::optional<HubLock>> HubLock::Take(const std::string& socket) {
  const std::string path = socket + "-lock";
  for (; !ConnectTo(socket).ok(); std::this_thread::sleep_for(5ms)) {
    Descriptor file(
        open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
    if (!file) return FileError("make", path);
    // Its last holder removes it.
    if (struct stat found{}; flock(file.get(), LOCK_EX | LOCK_NB) == 0 &&
                             fstat(file.get(), &found) == 0 && found.st_nlink > 0)
      return std::optional(HubLock(path, std::move(file)));
  }
  return std::optional<HubLock>();
}

HubLock::~HubLock() {
  if (file_) unlink(path_.c_str());
}

}  // namespace understudy
