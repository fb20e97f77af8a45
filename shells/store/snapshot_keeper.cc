#include "shells/store/snapshot_keeper.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/decoder.h"

namespace understudy {

void SnapshotKeeper::Load(const action::LoadSnapshot& load) {
  background_.Run([this, key = load.key]() -> Background::Conclusion {
    return [this, found = files_.Load(key).value_or(SnapshotFiles::Found{})] {
      sink_(event::SnapshotLoaded{Decoder(Decoder::Source::kWorker).Decode(found.line), found.age});
    };
  });
}

void SnapshotKeeper::Save(const action::SaveSnapshot& save) {
  std::erase_if(unsaved_,
                [&](const action::SaveSnapshot& earlier) { return earlier.key == save.key; });
  unsaved_.push_back(save);
  if (secrets_.IsKnownIn(StringsIn(save.line.view()))) {
    WarnOnce("its lists hold a secret from its environment or its options");
    unsaved_.back().line = {};
  }
  SaveNext();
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
