#include "shells/secrets/secrets.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace understudy {
namespace {

std::string Mask(std::string_view text) { return Secrets().Mask(text); }

TEST(SecretsTest, MasksPasswordsInUrls) {
  EXPECT_EQ(Mask("at postgres://admin:hunter2@db/x"), "at postgres://admin:[masked]@db/x");
  EXPECT_EQ(Mask("redis://:p@s/s@db:6379"), "redis://:[masked]@db:6379");
  EXPECT_EQ(Mask("a://u:one@h,b://u:two@h"), "a://u:[masked]@h,b://u:[masked]@h");
  EXPECT_EQ(Mask(R"(postgres:\/\/admin:it's@db)"), R"(postgres:\/\/admin:[masked]@db)");
  EXPECT_EQ(Mask("https://0123456789abcdef0123@host"), "https://[masked]@host");
  EXPECT_EQ(Mask("admin:abc@tcp(db)/x"), "admin:[masked]@tcp(db)/x");
  EXPECT_EQ(Mask("https://host/x?key=abc123"), "https://host/x?key=[masked]");
}

TEST(SecretsTest, MasksTokensByTheirShape) {
  EXPECT_EQ(Mask("using sk-live-0123456789, ok"), "using [masked], ok");
  EXPECT_EQ(Mask("\x1b[31mghp_0123456789abcdef\x1b[0m"), "\x1b[31m[masked]\x1b[0m");
  EXPECT_EQ(Mask("sent Bearer abcdef123456 to it"), "sent Bearer [masked] to it");
  EXPECT_EQ(Mask("-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\nnext\n"),
            "-----BEGIN PRIVATE KEY-----\n[masked]\n-----END PRIVATE KEY-----\nnext\n");
}

TEST(SecretsTest, MasksTheValuesOfSecretNames) {
  EXPECT_EQ(Mask("NPM_TOKEN=abc next"), "NPM_TOKEN=[masked] next");
  EXPECT_EQ(Mask("password: \x1b[32m'abc'\x1b[39m"), "password: \x1b[32m'[masked]'\x1b[39m");
  EXPECT_EQ(Mask("\x1b[1mpassword\x1b[0m\t= abc"), "\x1b[1mpassword\x1b[0m\t= [masked]");
  EXPECT_EQ(Mask("UID=me;PWD=abc"), "UID=me;PWD=[masked]");
  EXPECT_EQ(Mask("PGPASSWORD=abc"), "PGPASSWORD=[masked]");
  EXPECT_EQ(Mask(R"({"apiKey": "a \" b", "n": 1})"), R"({"apiKey": "[masked]", "n": 1})");
  EXPECT_EQ(Mask(R"("{\"password\":\"abc\"}")"), R"("{\"password\":\"[masked]\"}")");
  EXPECT_EQ(Mask("run --api-key abc --port 80"), "run --api-key [masked] --port 80");
  EXPECT_EQ(Mask("['--token', 'abc']"), "['--token', '[masked]']");
  EXPECT_EQ(Mask("Authorization: Basic dTpw\nnext"), "Authorization: [masked]\nnext");
}

TEST(SecretsTest, LeavesErrorsAndSourceCodeReadable) {
  for (const char* text :
       {"SyntaxError: Unexpected token '}'", "unexpected token: }", "KeyError: 'name'",
        "  token = read_token(path)", "unknown key: colour", "TOKEN_FILE=/run/token",
        "http://localhost:8080/@scope/package", "npm_config_cache is set", "ssh://git@host/x",
        "PWD=/srv/app", "if (token == other)", "Token::Parse failed", "max_tokens=100"}) {
    EXPECT_EQ(Mask(text), text);
  }
}

TEST(SecretsTest, MasksKnownValuesWhereverTheyTurnUp) {
  const Secrets secrets(
      {"server", "--password", "open sesame", "--header", "Authorization: Bearer zz99zz"},
      {"DB_PASS=tr0ub4dor", "URL=mysql://me:sword%66ish@db", "HOME=/nowhere",
       "SIGNING_KEY=first line\nsecond line", "USE_AUTH=false", "CERT_KEY=/"});
  EXPECT_EQ(secrets.Mask("tr0ub4dor, swordfish, open sesame, zz99zz, second line"),
            "[masked], [masked], [masked], [masked], [masked]");
  EXPECT_EQ(secrets.Mask("/nowhere is false"), "/nowhere is false");
}

TEST(SecretsTest, KeepsEveryLineBreakOfAnyText) {
  const std::vector<std::string> pieces = {"token",
                                           "--key",
                                           "=",
                                           ":",
                                           " ",
                                           "\"",
                                           "\\",
                                           "'",
                                           "\n",
                                           "@",
                                           "://",
                                           "Bearer",
                                           "a1",
                                           "\x1b[",
                                           "\x1b]",
                                           "sk-12345678",
                                           "BEGIN PRIVATE KEY-----"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (int count = 0; count < 10; ++count) text += pieces[random() % pieces.size()];
    ASSERT_EQ(std::ranges::count(Mask(text), '\n'), std::ranges::count(text, '\n')) << text;
  }
}

TEST(SecretsTest, AWebhooksAddressIsASecret) {
  EXPECT_EQ(Secrets().Mask("posting to https://chat.example/hooks/madeUpMadeUpMadeUp now"),
            "posting to https://chat.example/hooks/[masked] now");
  EXPECT_EQ(Secrets({}, {"CHAT_WEBHOOK_URL=https://a.example/b"}).Mask("to https://a.example/b"),
            "to [masked]");
  EXPECT_EQ(Secrets().Mask("see https://a.example/hooks/signature-verification"),
            "see https://a.example/hooks/signature-verification");
}

TEST(SecretsTest, JsonStaysJson) {
  EXPECT_EQ(Secrets().MaskJson(
                R"({"uri":"db://u:hunter2@h/\"x", "token":"abc", "password":{"type":"string"}})"),
            R"({"uri":"db://u:[masked]@h/\"x", "token":"[masked]", "password":{"type":"string"}})");
}

}  // namespace
}  // namespace understudy
