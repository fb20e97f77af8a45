#include "core/wire/tokenizer.h"

#include <simdjson.h>

#include <algorithm>
#include <new>

#include "core/wire/bytes.h"

namespace understudy {
namespace {

static_assert(ByteBuffer::kPadding >= simdjson::SIMDJSON_PADDING);

constexpr size_t kSmallestCapacity = size_t{4} * 1024;
constexpr size_t kLargestKeptCapacity = size_t{1024} * 1024;

}  // namespace

// simdjson builds both of its parsers on this class, but does not document it for others.
// tokenizer_test.cc pins all that we rely on.
struct Tokenizer::Scratch {
  std::unique_ptr<simdjson::internal::dom_parser_implementation> stage;
};

Tokenizer::Tokenizer() : scratch_(std::make_unique<Scratch>()) {}

Tokenizer::~Tokenizer() = default;

std::span<const uint32_t> Tokenizer::Starts(std::string_view text) {
  auto& stage = scratch_->stage;
  if (!stage || stage->capacity() < text.size()) {
    stage.reset();
    const simdjson::error_code error =
        simdjson::get_active_implementation()->create_dom_parser_implementation(
            std::max(text.size(), kSmallestCapacity), /*max_depth=*/1, stage);
    if (error != simdjson::SUCCESS) throw std::bad_alloc();
  }
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  if (stage->stage1(bytes, text.size(), simdjson::stage1_mode::regular) != simdjson::SUCCESS) {
    return {};
  }
  return {stage->structural_indexes.get(), stage->n_structural_indexes + size_t{1}};
}

void Tokenizer::Shrink() {
  auto& stage = scratch_->stage;
  if (stage && stage->capacity() > kLargestKeptCapacity) stage.reset();
}

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace understudy
