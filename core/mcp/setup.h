// Guesses whether a call sets a session up, in a server that declares nothing: choosing a database,
// logging in, opening a page. Database proxies do the same for SQL.
#pragma once

#include <optional>
#include <string_view>

#include "core/wire/frame.h"

namespace understudy {

struct Setup {
  enum class Sign {
    kExcused,
    kUnexcused,  // Nothing speaks either way.
    kNamed,      // Its name or its SQL says that it is one.
  };

  bool is_evident() const { return sign == Sign::kNamed || begins_transaction || ends_transaction; }

  Sign sign = Sign::kExcused;
  // In this order, if a call does both.
  bool ends_transaction = false;
  bool begins_transaction = false;
};

// What a tool's name says of it.
struct ToolName {
  // A later call replaces an earlier one of use_database, but not of set_variable.
  enum class Sets { kNothing, kOneThing, kItsArguments };

  static ToolName Read(std::string_view name);

  // `shared_words` begin the names of all of the server's tools.
  bool BeginsWithPlainVerb(size_t shared_words) const {
    return plain_verb_at && *plain_verb_at <= shared_words;
  }
  // The `query` of a read is as likely to be a question.
  bool TakesSqlIn(std::string_view argument, bool writes) const;

  Sets sets = Sets::kNothing;
  bool begins_transaction = false;
  bool ends_transaction = false;
  bool runs_sql = false;
  std::optional<size_t> plain_verb_at;  // In words.
};

// What a tools/call of a tool called `name` says of itself: never kUnexcused.
Setup SetupOf(const Frame& call, const ToolName& name, bool writes);
Setup SetupOfSql(std::string_view sql);
// As "USE test". In a write it counts in any argument, since neither prose nor a file reads so.
bool IsBareUse(std::string_view text);

}  // namespace understudy
