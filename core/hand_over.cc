#include "core/hand_over.h"

#include <bit>
#include <stdexcept>
#include <type_traits>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/engine/engine.h"
#include "core/engine/rollover/upgrades.h"
#include "core/engine/session_state.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"
#include "proto/hand_over.pb.h"

namespace understudy {
namespace {

template <typename T, template <typename...> class Template>
constexpr bool kIsA = false;
template <template <typename...> class Template, typename... Arguments>
constexpr bool kIsA<Template<Arguments...>, Template> = true;

// Enumerators are stored by number, so a new one goes last. An enum that only counts has no last.
template <typename Enum>
constexpr std::optional<int> kLastOf;
template <>
constexpr std::optional<int> kLastOf<Access> = 2;
template <>
constexpr std::optional<int> kLastOf<Failure::Reason> = 8;
template <>
constexpr std::optional<int> kLastOf<OpenWork::Kind> = 2;
template <>
constexpr std::optional<int> kLastOf<Purpose> = 9;
template <>
constexpr std::optional<int> kLastOf<RestoreLog::Kind> = 4;
template <>
constexpr std::optional<int> kLastOf<Setup::Sign> = 2;
template <>
constexpr std::optional<int> kLastOf<Symptom> = 2;
static_assert(kLastOf<Access> == static_cast<int>(Access::kUndeclaredWrite) &&
              kLastOf<Failure::Reason> == static_cast<int>(Failure::Reason::kMalformedAnswer) &&
              kLastOf<OpenWork::Kind> == static_cast<int>(OpenWork::Kind::kSignIn) &&
              kLastOf<Purpose> == static_cast<int>(Purpose::kLiveness) &&
              kLastOf<RestoreLog::Kind> == static_cast<int>(RestoreLog::Kind::kJournal) &&
              kLastOf<Setup::Sign> == static_cast<int>(Setup::Sign::kNamed) &&
              kLastOf<Symptom> == static_cast<int>(Symptom::kOutgrown));

// The phases in which a session can be at rest.
template <typename Phase, typename Field>
concept Carried = requires(Phase phase, Field field) {
  Phase::kName;
  requires std::is_empty_v<Phase> || requires { phase.Carry(field); };
};

// Several owners hold the same catalog. It is stored where it first occurs, and named by its number
// after that.
using Catalogs = std::vector<SharedCatalog>;

class Writer {
 public:
  Writer(v1::Value& record, Catalogs& catalogs) : record_(record), catalogs_(catalogs) {}

  template <typename T>
  void operator()(std::string_view name, T& value) {
    v1::Value::Field& field = *record_.add_fields();
    field.set_name(std::string(name));
    Write(value, *field.mutable_value());
  }

 private:
  void Write(const std::string& text, v1::Value& out) { out.set_text(text); }
  void Write(const Frame& frame, v1::Value& out) { out.set_text(std::string(frame.text().view())); }
  void Write(const RequestId& id, v1::Value& out) { out.set_text(id.valid() ? id.Json() : ""); }
  void Write(Method method, v1::Value& out) {
    out.set_text(std::string(method == Method::kOther ? "" : NameOf(method)));
  }
  void Write(ByteCount size, v1::Value& out) { Write(size.value, out); }
  void Write(double number, v1::Value& out) { out.set_number(std::bit_cast<int64_t>(number)); }
  void Write(const SharedCatalog& catalog, v1::Value& out) {
    if (!catalog) return;
    const auto known = std::ranges::find(catalogs_, catalog);
    out.set_number(known - catalogs_.begin() + 1);
    if (known != catalogs_.end()) return;
    catalogs_.push_back(catalog);
    out.set_text(catalog->AsListed());
  }

  template <typename T>
  void Write(const T& value, v1::Value& out) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      out.set_number(static_cast<int64_t>(value));
    } else if constexpr (kIsA<T, std::chrono::duration>) {
      out.set_number(Duration(value).count());
    } else if constexpr (kIsA<T, std::chrono::time_point>) {
      Write(value.time_since_epoch(), out);
    } else if constexpr (kIsA<T, std::optional>) {
      if (value) Write(*value, *out.add_items());
    } else if constexpr (kIsA<T, std::pair>) {
      Write(value.first, *out.add_items());
      Write(value.second, *out.add_items());
    } else if constexpr (kIsA<T, std::variant>) {
      std::visit([&](const auto& phase) { WritePhase(phase, out); }, value);
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& item : value) Write(item, *out.add_items());
    } else if constexpr (!std::is_empty_v<T>) {
      Writer fields(out, catalogs_);
      const_cast<T&>(value).Carry(fields);  // All that is written is a copy of ours.
    }
  }

  template <typename Phase>
  void WritePhase(const Phase& phase, v1::Value& out) {
    UNDERSTUDY_CHECK((Carried<Phase, Writer>));
    if constexpr (Carried<Phase, Writer>) Writer(out, catalogs_)(Phase::kName, phase);
  }

  v1::Value& record_;
  Catalogs& catalogs_;
};

// Something to read into. No frame is empty, so what begins with one gets a stand-in.
template <typename T>
T Unread() {
  static const Frame kFrame = Reread(ComposeNotification(Method::kInitialized, {}));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
  if constexpr (std::is_same_v<T, RestoreLog::Entry>) {
    return {{}, {}, kFrame};
  } else if constexpr (kIsA<T, std::pair>) {
    return {Unread<typename T::first_type>(), Unread<typename T::second_type>()};
  } else if constexpr (requires { T(); }) {
    return T();
  } else if constexpr (requires(T holder) { holder.call; }) {
    return {Unread<Call>()};
  } else {
    return {kFrame};
  }
#pragma GCC diagnostic pop
}

// Throws std::invalid_argument at what it cannot read.
class Reader {
 public:
  Reader(const v1::Value& record, const ContractOverrides& overrides, Catalogs& catalogs)
      : record_(record), overrides_(overrides), catalogs_(catalogs) {}

  template <typename T>
  void ReadAll(T& value) {
    if constexpr (!std::is_empty_v<T>) value.Carry(*this);
    for (const v1::Value::Field& field : record_.fields())
      Expect(IsAmong(field.name(), known_),
             Cat("the unknown field '", Abridge(field.name(), 60), "'"));
  }

  template <typename T>
  void operator()(std::string_view name, T& value) {
    known_.push_back(name);
    for (const v1::Value::Field& field : record_.fields()) {
      if (field.name() == name) Read(field.value(), value);
    }
  }

 private:
  static void Expect(bool holds, std::string_view otherwise) {
    if (!holds) throw std::invalid_argument(Cat("it has ", otherwise));
  }

  void Read(const v1::Value& in, std::string& text) { text = in.text(); }
  void Read(const v1::Value& in, Frame& frame) {
    // Workers may leave out of a response what clients may leave out of a request.
    const bool is_response = !JsonView(Trim(in.text()))["method"];
    const Line line = Decoder(is_response ? Decoder::Source::kWorker : Decoder::Source::kClient)
                          .Decode(in.text());
    Expect(Is<Frame>(line.content), "a damaged message");
    frame = std::get<Frame>(line.content);
  }
  void Read(const v1::Value& in, RequestId& id) { id = RequestId(JsonView(in.text())); }
  void Read(const v1::Value& in, Method& method) {
    method = MethodNamed(JsonView(Quote(in.text())));
  }
  void Read(const v1::Value& in, ByteCount& size) { Read(in, size.value); }
  void Read(const v1::Value& in, double& number) { number = std::bit_cast<double>(in.number()); }
  void Read(const v1::Value& in, SharedCatalog& catalog) {
    if (in.number() == std::ssize(catalogs_) + 1) {
      Catalog listed;
      listed.AddPage(JsonView(in.text()), overrides_);
      catalogs_.push_back(std::make_shared<const Catalog>(std::move(listed)));
    }
    Expect(in.number() >= 0 && in.number() <= std::ssize(catalogs_), "a damaged list of tools");
    catalog = in.number() == 0 ? nullptr : catalogs_[in.number() - 1];
  }

  template <typename T>
  void Read(const v1::Value& in, T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      Expect(!kLastOf<T> || (in.number() >= 0 && in.number() <= kLastOf<T>), "an unknown kind");
      value = static_cast<T>(in.number());
    } else if constexpr (kIsA<T, std::chrono::duration> || kIsA<T, std::chrono::time_point>) {
      value = T(Duration(in.number()));
    } else if constexpr (kIsA<T, std::optional>) {
      value.reset();
      if (in.items_size() > 0) value.emplace(Take<typename T::value_type>(in.items(0)));
    } else if constexpr (kIsA<T, std::pair>) {
      Expect(in.items_size() == 2, "a damaged pair");
      Read(in.items(0), value.first);
      Read(in.items(1), value.second);
    } else if constexpr (kIsA<T, std::variant>) {
      ReadPhase(in, value);
    } else if constexpr (std::ranges::range<T>) {
      ReadItems(in, value);
    } else {
      Reader(in, overrides_, catalogs_).ReadAll(value);
    }
  }

  template <typename T>
  T Take(const v1::Value& in) {
    T value = Unread<T>();
    Read(in, value);
    return value;
  }

  template <typename T>
  void ReadItems(const v1::Value& in, T& items) {
    if constexpr (requires { items.clear(); }) {
      items.clear();
      for (const v1::Value& item : in.items()) {
        if constexpr (requires { typename T::mapped_type; }) {
          items.insert(items.end(),
                       Take<std::pair<typename T::key_type, typename T::mapped_type>>(item));
        } else {
          items.insert(items.end(), Take<typename T::value_type>(item));
        }
      }
    } else {
      Expect(in.items_size() <= std::ssize(items), "a list that is too long");
      for (int at = 0; at < in.items_size(); ++at) Read(in.items(at), items[at]);
    }
  }

  template <typename... Phases>
  void ReadPhase(const v1::Value& in, std::variant<Phases...>& value) {
    const auto read_as = [&]<typename Phase>(std::type_identity<Phase>) {
      if constexpr (Carried<Phase, Reader>) {
        if (in.fields(0).name() != Phase::kName) return false;
        value = Take<Phase>(in.fields(0).value());
        return true;
      }
      return false;
    };
    Expect(in.fields_size() == 1 && (read_as(std::type_identity<Phases>()) || ...),
           "an unknown phase");
  }

  const v1::Value& record_;
  const ContractOverrides& overrides_;
  Catalogs& catalogs_;
  std::vector<std::string_view> known_;
};

template <typename T>
v1::Value WriteRecord(T& copy) {
  v1::Value value;
  Catalogs catalogs;
  Writer writer(value, catalogs);
  copy.Carry(writer);
  return value;
}

}  // namespace

v1::Value HandOver(const State& state) { return WriteRecord(State(state).engine()); }

v1::Value HandOver(link::Link::Remains remains) { return WriteRecord(remains); }

std::variant<State, std::string> TakeOver(const Settings& settings, const v1::Value& value) try {
  State state(settings);
  Catalogs catalogs;
  Reader(value, settings.overrides, catalogs).ReadAll(state.engine());
  state.engine().CheckInvariants();
  return state;
} catch (const std::logic_error& error) {
  return error.what();
}

std::variant<link::Link::Remains, std::string> TakeOverLink(const v1::Value& value) try {
  link::Link::Remains remains;
  Catalogs catalogs;
  Reader(value, {}, catalogs).ReadAll(remains);
  return remains;
} catch (const std::logic_error& error) {
  return error.what();
}

std::vector<std::string> ReleaseArgumentsOf(const State& state) {
  return state.engine().generations.serving().release.value_or(Release()).arguments;
}

std::optional<std::string> WhatAnEndWouldLose(const State& state) {
  const Engine& engine = state.engine();
  if (engine.queue.requests() > 0) return "a call is waiting";
  if (engine.open_work.size() > 0) return "a task is still open";
  const std::optional<std::string> pin = WhyPinned(engine);
  return pin ? pin : WhyNotAtRest(engine);
}

}  // namespace understudy
