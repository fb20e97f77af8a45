#include "core/json/splice.h"

#include <algorithm>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/json/text.h"

namespace understudy {

size_t Splice::Begin(JsonView value) const {
  const auto offset = static_cast<size_t>(value.text().data() - original_.view().data());
  UNDERSTUDY_CHECK(value && offset < original_.size());
  return offset;
}

Splice& Splice::Replace(JsonView value, std::string_view json) {
  if (value.text() != json) edits_.push_back({Begin(value), End(value), std::string(json)});
  return *this;
}

Splice& Splice::Set(JsonView object, std::string_view name, std::string_view json) {
  if (const JsonView value = object[name]) return Replace(value, json);
  return Append(object, Cat(Quote(name), ":", json));
}

Splice& Splice::Remove(JsonView object, std::string_view name) {
  const std::vector<JsonMember> members = object.Members();
  bool one_kept = false;
  for (size_t i = 0; i < members.size(); ++i) {
    if (!members[i].name.Spells(name)) {
      one_kept = true;
    } else if (one_kept) {  // It goes with the comma before it.
      edits_.push_back({End(members[i - 1].value), End(members[i].value), ""});
    } else {  // It goes with the comma after it, if there is one.
      const size_t end =
          i + 1 < members.size() ? Begin(members[i + 1].name) : End(members[i].value);
      edits_.push_back({Begin(members[i].name), end, ""});
    }
  }
  return *this;
}

Splice& Splice::Append(JsonView array, std::string_view json) {
  const size_t closer = End(array) - 1;
  const bool first = Trim(array.text().substr(1)).size() == 1 &&
                     std::none_of(edits_.begin(), edits_.end(),
                                  [&](const Edit& edit) { return edit.begin == closer; });
  edits_.push_back({closer, closer, Cat(first ? "" : ",", json)});
  return *this;
}

SharedText Splice::Apply() const {
  if (edits_.empty()) return original_;
  std::vector<Edit> ordered = edits_;
  std::stable_sort(ordered.begin(), ordered.end(),
                   [](const Edit& left, const Edit& right) { return left.begin < right.begin; });
  std::string text;
  size_t copied = 0;
  for (const Edit& edit : ordered) {
    UNDERSTUDY_CHECK(edit.begin >= copied);
    text.append(original_.view().substr(copied, edit.begin - copied)).append(edit.text);
    copied = edit.end;
  }
  text.append(original_.view().substr(copied));
  return SharedText(std::move(text));
}

}  // namespace understudy
