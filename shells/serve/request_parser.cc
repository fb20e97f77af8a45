#include "shells/serve/request_parser.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy {
namespace {

// llhttp 8 lets a lone CR or LF end a line, and a header go on over the next.
bool HasOnlyPlainLines(std::string_view head) {
  for (const std::string_view line : Lines(head)) {
    if (!line.ends_with('\r') || line.starts_with(' ') || line.starts_with('\t')) return false;
    if (std::ranges::any_of(line.substr(0, line.size() - 1), [](unsigned char byte) {
          return (byte < ' ' && byte != '\t') || byte == 0x7F;
        }))
      return false;
  }
  return true;
}

// Of a head that is not whole yet, so that what can never be one is refused at once.
bool MayBeginAHead(std::string_view input, size_t from) {
  for (size_t at = from; at < input.size(); ++at) {
    const auto byte = static_cast<unsigned char>(input[at]);
    if (byte == '\n' ? at == 0 || input[at - 1] != '\r'
                     : byte < ' ' && byte != '\t' && byte != '\r')
      return false;
  }
  return true;
}

// An absolute target overrules the Host header (RFC 9112, 3.2.2).
void TakeAuthority(ServedRequest& request) {
  const size_t scheme = request.path.find("://");
  if (request.path.starts_with('/') || scheme == std::string::npos) return;
  const size_t path = std::min(request.path.find('/', scheme + 3), request.path.size());
  request.headers["host"] = request.path.substr(scheme + 3, path - scheme - 3);
  request.path.erase(0, path);
}

RequestParser& ParserOf(llhttp_t* state) { return *static_cast<RequestParser*>(state->data); }

}  // namespace

RequestParser::RequestParser(ByteCount max_body) : max_body_(max_body) {
  llhttp_settings_init(&settings_);
  settings_.on_url = [](llhttp_t* state, const char* at, size_t size) {
    ParserOf(state).request_.path.append(at, size);
    return 0;
  };
  settings_.on_header_field = [](llhttp_t* state, const char* at, size_t size) {
    ParserOf(state).name_.append(at, size);
    return 0;
  };
  settings_.on_header_value = [](llhttp_t* state, const char* at, size_t size) {
    ParserOf(state).value_.append(at, size);
    return 0;
  };
  settings_.on_header_value_complete = [](llhttp_t* state) { return ParserOf(state).OnHeader(); };
  settings_.on_headers_complete = [](llhttp_t* state) { return ParserOf(state).OnHead(); };
  settings_.on_body = [](llhttp_t* state, const char* at, size_t size) {
    return ParserOf(state).OnBody({at, size});
  };
  settings_.on_message_complete = [](llhttp_t* state) -> int {
    ParserOf(state).stage_ = Stage::kWhole;
    return HPE_PAUSED;
  };
  Take();  // It leaves llhttp ready for a request.
}

int RequestParser::OnHeader() {
  const std::string name = Lower(std::exchange(name_, {}));
  const std::string value = std::exchange(value_, {});
  // A trailer comes after the request was let in, so there may be none.
  if (stage_ != Stage::kHead || !IsHeaderName(name)) return -1;
  const auto [header, is_new] = request_.headers.try_emplace(name);
  header->second += Cat(is_new ? "" : ", ", Trim(value));
  return is_new || name != "host" ? 0 : -1;
}

int RequestParser::OnHead() {
  request_.method = llhttp_method_name(static_cast<llhttp_method_t>(state_.method));
  if (const size_t mark = request_.path.find('?'); mark != std::string::npos) {
    request_.query = request_.path.substr(mark + 1);
    request_.path.resize(mark);
  }
  TakeAuthority(request_);
  request_.is_chunkable = state_.http_minor == 1;
  // Nothing is upgraded, so a request that asks for that is an ordinary one.
  state_.upgrade = 0;
  request_.keeps_alive = request_.is_chunkable && llhttp_should_keep_alive(&state_) != 0;
  const auto coding = request_.headers.find("transfer-encoding");
  if (state_.http_major != 1 || (request_.is_chunkable && !request_.headers.contains("host")))
    return -1;
  if (coding != request_.headers.end() &&
      (Lower(coding->second) != "chunked" || !request_.is_chunkable))
    return -1;
  if (state_.content_length > max_body_.value) {
    failure_status_ = 413;
    return -1;
  }
  stage_ = Stage::kBody;
  return 0;
}

int RequestParser::OnBody(std::string_view piece) {
  ByteBuffer& body = request_.body;
  if (body.size() + piece.size() > max_body_.value) {
    failure_status_ = 413;
    return -1;
  }
  body.Resize(body.size() + piece.copy(body.Space(piece.size()).data(), piece.size()));
  return 0;
}

RequestParser::Stage RequestParser::Feed(std::string& input) {
  if (stage_ == Stage::kHead) return FeedHead(input);
  if (stage_ != Stage::kBody || input.empty()) return stage_;
  const size_t size = input.size();
  Execute(input, size);
  // Chunks can be padded without end.
  bytes_after_head_ += size - input.size();
  return stage_ != Stage::kFailed && bytes_after_head_ > kLargestHead + 8 * request_.body.size()
             ? Fail(413)
             : stage_;
}

RequestParser::Stage RequestParser::FeedHead(std::string& input) {
  constexpr std::string_view kEndOfHead = "\r\n\r\n";
  const size_t end = input.find(kEndOfHead, searched_);
  const size_t size = end == std::string::npos ? input.size() : end + kEndOfHead.size();
  if (size > kLargestHead) return Fail(431);
  if (end == std::string::npos && !MayBeginAHead(input, searched_)) return Fail(400);
  searched_ = input.size() - std::min(input.size(), kEndOfHead.size() - 1);
  if (end == std::string::npos) return stage_;
  if (!HasOnlyPlainLines(std::string_view(input).substr(0, size)) ||
      Execute(input, size) == Stage::kHead)
    return Fail(400);
  return stage_ == Stage::kFailed ? stage_ : Stage::kHeadRead;
}

RequestParser::Stage RequestParser::Execute(std::string& input, size_t count) {
  const llhttp_errno_t result = llhttp_execute(&state_, input.data(), count);
  if (result != HPE_OK && result != HPE_PAUSED) return stage_ = Stage::kFailed;
  input.erase(0, result == HPE_PAUSED ? llhttp_get_error_pos(&state_) - input.data() : count);
  return stage_;
}

RequestParser::Stage RequestParser::Fail(int status) {
  failure_status_ = status;
  return stage_ = Stage::kFailed;
}

ServedRequest RequestParser::Take() {
  llhttp_init(&state_, HTTP_REQUEST, &settings_);
  state_.data = this;
  stage_ = Stage::kHead;
  searched_ = bytes_after_head_ = 0;
  return std::exchange(request_, {});
}

}  // namespace understudy
