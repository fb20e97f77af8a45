// The words of an identifier, for rules that go by what a thing is called.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

constexpr bool IsUpper(char byte) { return byte >= 'A' && byte <= 'Z'; }
constexpr bool IsLetter(char byte) { return IsUpper(byte) || (byte >= 'a' && byte <= 'z'); }
constexpr bool IsLetterOrDigit(char byte) { return IsLetter(byte) || (byte >= '0' && byte <= '9'); }

// Of the ASCII letters alone.
std::string Lower(std::string_view text);

// In lower case: "runSQLQuery", "run_sql_query" and "Run-SQL query" all give run, sql, query.
std::vector<std::string> WordsOf(std::string_view identifier);

template <typename Words>
bool IsAmong(std::string_view word, const Words& words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

inline bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return IsAmong<>(word, words);
}

inline bool HasAnyOf(const std::vector<std::string>& words,
                     std::initializer_list<std::string_view> wanted) {
  return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) !=
         words.end();
}

}  // namespace understudy
