#include "shells/channel/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace understudy {
namespace {

using Json = nlohmann::json;

constexpr int kSchema = 1;
constexpr size_t kDigestDigits = 64;

absl::Status MustBe(const char* member, const char* expected) {
  return absl::InvalidArgumentError(absl::StrCat("\"", member, "\" must be ", expected));
}

const Json& Member(const Json& object, const char* name) {
  static const Json* const absent = new Json();
  const auto found = object.find(name);
  return found == object.end() ? *absent : *found;
}

// A string that a system call would not cut short.
bool IsText(const Json& value) {
  return value.is_string() && value.get_ref<const std::string&>().find('\0') == std::string::npos;
}

std::string TextOf(const Json& object, const char* name) {
  const Json& value = Member(object, name);
  return IsText(value) ? value.get<std::string>() : "";
}

bool IsDigest(const std::string& text) {
  return text.size() == kDigestDigits &&
         text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool IsServerName(const std::string& name) {
  return !name.empty() && name.size() <= kMaxServerNameBytes &&
         std::all_of(name.begin(), name.end(), IsServerNameCharacter);
}

absl::StatusOr<Json> ParseDocument(std::string_view text, size_t limit) {
  if (text.size() > limit) {
    return absl::InvalidArgumentError(absl::StrCat("it is over the limit of ", limit, " bytes"));
  }
  Json document = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  // The parser takes a zero byte for the end of the text.
  if (!document.is_object() || text.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("it is not a JSON object");
  }
  const Json& schema = Member(document, "schema");
  if (!schema.is_number_unsigned() || schema != kSchema) return MustBe("schema", "1");
  return document;
}

absl::StatusOr<std::optional<Epochs>> ParseState(const Json& state) {
  const std::string mode = TextOf(state, "mode");
  if (mode == "stateless") return std::optional<Epochs>();
  if (mode != "versioned") return MustBe("state.mode", R"("stateless" or "versioned")");
  const Json& readable = Member(state, "readable");
  const Json& writable = Member(state, "writable");
  if (!readable.is_array()) return MustBe("state.readable", "a list of whole numbers");
  if (!writable.is_number_unsigned()) return MustBe("state.writable", "a whole number");
  Epochs epochs = {.readable = {}, .writable = writable.get<uint64_t>()};
  for (const Json& epoch : readable) {
    if (!epoch.is_number_unsigned()) return MustBe("state.readable", "a list of whole numbers");
    epochs.readable.push_back(epoch.get<uint64_t>());
  }
  return std::optional<Epochs>(epochs);
}

std::string DescribeProvenance(const Json& provenance) {
  std::string line;
  if (!provenance.is_object()) return line;
  for (const auto& member : provenance.items()) {
    if (member.value().is_structured()) continue;
    const Json& value = member.value();
    absl::StrAppend(&line, line.empty() ? "" : " ", member.key(), "=",
                    value.is_string() ? value.get<std::string>() : value.dump());
  }
  std::replace_if(line.begin(), line.end(), absl::ascii_iscntrl, ' ');
  return line;
}

// Gives only text that `parse` accepts.
absl::StatusOr<std::string> Format(const Json& document, const auto& parse) try {
  std::string text = document.dump(2) + "\n";
  if (absl::Status readable = parse(text).status(); !readable.ok()) return readable;
  return text;
} catch (const Json::type_error&) {
  return absl::InvalidArgumentError("paths and arguments must be UTF-8");
}

}  // namespace

bool IsServerNameCharacter(char character) {
  return absl::ascii_isalnum(static_cast<unsigned char>(character)) || character == '.' ||
         character == '_' || character == '-';
}

bool IsLabel(std::string_view text) {
  return !text.empty() && text.size() <= kMaxServerNameBytes &&
         std::ranges::all_of(text,
                             [](char each) { return IsServerNameCharacter(each) || each == '+'; });
}

absl::StatusOr<std::string> ParsePointer(std::string_view text) {
  const absl::StatusOr<Json> document = ParseDocument(text, kMaxPointerBytes);
  if (!document.ok()) return document.status();
  std::string manifest = TextOf(*document, "manifest");
  if (!manifest.starts_with('/')) return MustBe("manifest", "an absolute path");
  return manifest;
}

absl::StatusOr<Release> ParseManifest(std::string_view text) {
  const absl::StatusOr<Json> document = ParseDocument(text, kMaxManifestBytes);
  if (!document.ok()) return document.status();
  Release release;
  release.server = TextOf(*document, "server");
  if (!IsServerName(release.server)) return MustBe("server", "1 to 64 of A-Z a-z 0-9 . _ -");
  release.generation = TextOf(*document, "generation");
  if (!IsDigest(release.generation)) return MustBe("generation", "64 lower-case hex digits");
  release.binary_sha256 = TextOf(*document, "binary_sha256");
  if (!IsDigest(release.binary_sha256)) return MustBe("binary_sha256", "64 lower-case hex digits");
  release.executable = TextOf(*document, "executable");
  if (!release.executable.starts_with('/')) return MustBe("executable", "an absolute path");
  const Json& arguments = Member(*document, "arguments");
  if (!arguments.is_null() && !arguments.is_array()) return MustBe("arguments", "a list");
  for (const Json& argument : arguments) {
    if (!IsText(argument)) return MustBe("arguments", "strings without zero bytes");
    release.arguments.push_back(argument.get<std::string>());
  }
  const absl::StatusOr<std::optional<Epochs>> epochs = ParseState(Member(*document, "state"));
  if (!epochs.ok()) return epochs.status();
  release.epochs = *epochs;
  release.label = TextOf(*document, "label");
  if (!release.label.empty() && !IsLabel(release.label))
    return MustBe("label", "up to 64 of A-Z a-z 0-9 . _ + -");
  release.tree_sha256 = TextOf(*document, "tree_sha256");
  if (!release.tree_sha256.empty() && !IsDigest(release.tree_sha256))
    return MustBe("tree_sha256", "64 lower-case hex digits");
  release.provenance = DescribeProvenance(Member(*document, "provenance"));
  return release;
}

absl::StatusOr<std::string> FormatPointer(const std::string& manifest_path) {
  return Format({{"schema", kSchema}, {"manifest", manifest_path}}, ParsePointer);
}

absl::StatusOr<std::string> FormatManifest(const Release& release) {
  Json state = {{"mode", release.epochs.has_value() ? "versioned" : "stateless"}};
  if (release.epochs.has_value()) {
    state["readable"] = release.epochs->readable;
    state["writable"] = release.epochs->writable;
  }
  Json document{{"schema", kSchema},
                {"server", release.server},
                {"generation", release.generation},
                {"binary_sha256", release.binary_sha256},
                {"executable", release.executable},
                {"arguments", release.arguments},
                {"state", state}};
  if (!release.label.empty()) document["label"] = release.label;
  if (!release.tree_sha256.empty()) document["tree_sha256"] = release.tree_sha256;
  return Format(document, ParseManifest);
}

}  // namespace understudy
