#include "core/json/view.h"

#include <algorithm>
#include <charconv>

#include "core/json/text.h"

namespace understudy {
namespace {

size_t ValueLength(std::string_view text) {
  if (text[0] == '"') return StringTokenLength(text);
  if (text[0] != '{' && text[0] != '[') {
    return std::min(text.find_first_of(",]} \t\r\n", 1), text.size());
  }
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      at += StringTokenLength(text.substr(at)) - 1;
    } else if (text[at] == '{' || text[at] == '[') {
      ++depth;
    } else if ((text[at] == '}' || text[at] == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return text.size();
}

// Yields what a container holds, in order: its elements, or its names and values by turns.
class Children {
 public:
  explicit Children(std::string_view container) : rest_(container.substr(1)) {}

  JsonView Next() {
    while (!rest_.empty() && (IsSpace(rest_[0]) || rest_[0] == ',' || rest_[0] == ':')) {
      rest_.remove_prefix(1);
    }
    if (rest_.empty() || rest_[0] == '}' || rest_[0] == ']') return {};
    const std::string_view child = rest_.substr(0, ValueLength(rest_));
    rest_.remove_prefix(child.size());
    return JsonView(child);
  }

 private:
  std::string_view rest_;
};

JsonView ElementNamed(JsonView array, std::string_view token) {
  size_t index = 0;
  const char* const end = token.data() + token.size();
  const auto parsed = std::from_chars(token.data(), end, index);
  if (parsed.ec != std::errc() || parsed.ptr != end) return {};
  Children children(array.text());
  JsonView element = children.Next();
  for (; element && index > 0; --index) element = children.Next();
  return element;
}

}  // namespace

size_t StringTokenLength(std::string_view text) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return text.size();
}

std::string UnescapePointerToken(std::string_view token) {
  std::string name;
  for (size_t at = 0; at < token.size(); ++at) {
    const bool escape = token[at] == '~' && at + 1 < token.size();
    name += escape ? (token[++at] == '1' ? '/' : '~') : token[at];
  }
  return name;
}

bool IsJsonPointer(std::string_view text) {
  for (size_t at = text.find('~'); at != std::string_view::npos; at = text.find('~', at + 1)) {
    if (text.substr(at, 2) != "~0" && text.substr(at, 2) != "~1") return false;
  }
  return text.starts_with('/');
}

bool JsonView::SpellsWithEscapes(std::string_view expected) const {
  return text_.find('\\') != std::string_view::npos && Unquote(text_) == expected;
}

std::string JsonView::String() const { return is_string() ? Unquote(text_) : std::string(); }

std::optional<double> JsonView::Number() const {
  double number = 0;
  if (!is_number()) return std::nullopt;
  if (std::from_chars(text_.data(), text_.data() + text_.size(), number).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

JsonView JsonView::operator[](std::string_view name) const {
  JsonView found;
  if (!is_object()) return found;
  Children children(text_);
  while (const JsonView key = children.Next()) {
    const JsonView value = children.Next();
    if (key.Spells(name)) found = value;
  }
  return found;
}

JsonView JsonView::At(std::string_view pointer) const {
  JsonView value = *this;
  while (value && !pointer.empty()) {
    pointer.remove_prefix(1);
    const std::string_view token = pointer.substr(0, pointer.find('/'));
    pointer.remove_prefix(token.size());
    value = value.is_array() ? ElementNamed(value, token) : value[UnescapePointerToken(token)];
  }
  return value;
}

std::vector<JsonMember> JsonView::Members() const {
  std::vector<JsonMember> members;
  if (!is_object()) return members;
  Children children(text_);
  while (const JsonView name = children.Next()) members.push_back({name, children.Next()});
  return members;
}

std::vector<JsonView> JsonView::Elements() const {
  std::vector<JsonView> elements;
  if (!is_array()) return elements;
  Children children(text_);
  while (const JsonView element = children.Next()) elements.push_back(element);
  return elements;
}

}  // namespace understudy
