#include "shells/store/snapshot_keeper.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/decoder.h"

namespace understudy {

namespace {

std::string KeyWith(std::string key, const std::vector<std::string>& headers) {
  for (const std::string& header : headers) key += Quote(header);
  return key;
}

}  // namespace

void SnapshotKeeper::Load(const action::LoadSnapshot& load) {
  with_headers_([this, load](const std::vector<std::string>& headers) {
    background_.Run([this, key = KeyWith(load.key, headers)]() -> Background::Conclusion {
      return [this, found = files_.Load(key).value_or(SnapshotFiles::Found{})] {
        sink_(
            event::SnapshotLoaded{Decoder(Decoder::Source::kWorker).Decode(found.line), found.age});
      };
    });
  });
}

void SnapshotKeeper::Save(const action::SaveSnapshot& save) {
  with_headers_([this, save](const std::vector<std::string>& headers) {
    const std::string key = KeyWith(save.key, headers);
    Secrets secrets = secrets_;
    secrets.LearnFrom(headers);
    const bool holds_secret = secrets.IsKnownIn(StringsIn(save.line.view()));
    if (holds_secret) WarnOnce("its lists hold a secret from its environment or its options");
    std::erase_if(unsaved_,
                  [&](const action::SaveSnapshot& earlier) { return earlier.key == key; });
    unsaved_.push_back({key, SharedText(holds_secret ? "" : secrets.MaskJson(save.line.view()))});
    SaveNext();
  });
}

void SnapshotKeeper::SaveNext() {
  if (unsaved_.empty() || std::exchange(saving_, true)) return;
  background_.Run([this, save = unsaved_.front()]() -> Background::Conclusion {
    return [this, status = files_.Save(save.key, save.line.view())] {
      if (!status.ok()) WarnOnce(std::string(status.message()));
      saving_ = false;
      SaveNext();
    };
  });
  unsaved_.pop_front();
}

void SnapshotKeeper::WarnOnce(std::string_view why) {
  if (!std::exchange(warned_, true)) log_.Log(Cat("not remembering the server's opening: ", why));
}

}  // namespace understudy
