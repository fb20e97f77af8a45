#include "shells/channel/manifest.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

// A valid manifest, with `members` overriding its own.
std::string Manifest(const std::string& members) {
  return R"({"schema":1,"server":"a.b_c-1","generation":")" + std::string(64, 'a') +
         R"(","binary_sha256":")" + std::string(64, '0') +
         R"(","executable":"/r/x","arguments":["-v"],"state":{"mode":"stateless"},)" + members +
         "}";
}

TEST(ManifestTest, ReadsEveryMember) {
  const absl::StatusOr<Release> release =
      ParseManifest(Manifest(R"("state":{"mode":"versioned","readable":[1,2],"writable":2},)"
                             R"("provenance":{"commit":"abc\n","rustc":"1.80"},"unknown":0)"));
  ASSERT_TRUE(release.ok()) << release.status();
  EXPECT_EQ(*release, (Release{std::string(64, 'a'),
                               "a.b_c-1",
                               "/r/x",
                               std::string(64, '0'),
                               {"-v"},
                               Epochs{{1, 2}, 2},
                               "commit=abc  rustc=1.80"}));
}

TEST(ManifestTest, NamesTheMemberThatIsWrong) {
  for (const std::string member : {
           R"("schema":2)",
           R"("schema":"1")",
           R"("server":"")",
           R"("server":"a b")",
           R"("generation":"abc")",
           R"("binary_sha256":7)",
           R"("executable":"x")",
           R"("executable":"/x\u0000y")",
           R"("arguments":"-v")",
           R"("arguments":[1])",
           R"("state":null)",
           R"("state":{"mode":"versioned","readable":[-1],"writable":1})",
           R"("state":{"mode":"versioned","readable":[1],"writable":1.5})",
           R"("state":{"mode":"versioned","writable":1})",
       }) {
    const absl::Status status = ParseManifest(Manifest(member)).status();
    EXPECT_EQ(status.message().find(member.substr(0, member.find("\":"))), 0) << member << status;
  }
}

TEST(ManifestTest, RefusesWhatIsNotOneSmallObject) {
  const std::string valid = Manifest(R"("x":0)");
  for (const std::string& text :
       {std::string(), std::string("[]"), valid.substr(0, 50), valid + '\0', valid + valid,
        valid + std::string(kMaxManifestBytes, ' '), std::string(60000, '[')}) {
    EXPECT_FALSE(ParseManifest(text).ok());
  }
}

TEST(ManifestTest, SurvivesDeepProvenance) {
  const std::string deep = std::string(30000, '[') + std::string(30000, ']');
  EXPECT_TRUE(ParseManifest(Manifest(R"("provenance":{"a":)" + deep + "}")).ok());
}

TEST(ManifestTest, WritesOnlyWhatItCanRead) {
  Release release = ParseManifest(Manifest(R"("x":0)")).value();
  release.epochs = Epochs{{3}, 3};
  EXPECT_EQ(ParseManifest(FormatManifest(release).value()).value(), release);
  release.arguments = {"\xff"};
  EXPECT_FALSE(FormatManifest(release).ok());
  release.arguments = {std::string(kMaxManifestBytes, 'x')};
  EXPECT_FALSE(FormatManifest(release).ok());
}

TEST(PointerTest, NamesAnAbsolutePath) {
  EXPECT_EQ(ParsePointer(FormatPointer("/a/\"b").value()).value(), "/a/\"b");
  EXPECT_FALSE(ParsePointer(R"({"schema":1,"manifest":"a"})").ok());
  EXPECT_FALSE(ParsePointer(R"({"manifest":"/a"})").ok());
  EXPECT_FALSE(FormatPointer(std::string(kMaxPointerBytes, '/')).ok());
}

}  // namespace
}  // namespace understudy
