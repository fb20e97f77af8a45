// The memory of large frames goes back to the system.
#include "shells/testing/e2e/fixture.h"
#include "shells/testing/e2e/wait.h"

namespace understudy::test {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

class MemoryTest : public EndToEndTest {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "The sanitizer has an allocator of its own.";
#endif
    session_ = &Start();
    at_rest_ = AnonymousMemoryBytes(session_->process().pid());
  }

  Session& session() { return *session_; }

  void CallForResultOf(size_t mebibytes) {
    const Words script = {R"(print {"jsonrpc":"2.0","result":{"text":")",
                          "print_filler " + std::to_string(mebibytes * kMebibyte),
                          "print \"},\"id\":$ID}\n", "no_answer"};
    EXPECT_GT(session_->Call("write", "large", script).size(), mebibytes * kMebibyte);
    EXPECT_GT(PeakMemoryBytes(session_->process().pid()), mebibytes * kMebibyte);
  }

  void AwaitGrowthBelow(size_t mebibytes) {
    WaitUntil("the return of memory", [&] {
      return AnonymousMemoryBytes(session_->process().pid()) < at_rest_ + mebibytes * kMebibyte;
    });
  }

 private:
  Session* session_ = nullptr;
  size_t at_rest_ = 0;
};

TEST_F(MemoryTest, OfALargeResultIsGivenBack) {
  CallForResultOf(16);
  AwaitGrowthBelow(2);
}

TEST_F(MemoryTest, OfALargeRequestIsGivenBackHoweverLateItsAnswerComes) {
  const std::string id = session().Begin(
      "tools/call", R"({"name":"write","arguments":{"script":["answer_when gate"],"padding":")" +
                        std::string(8 * kMebibyte, 'x') + R"("}})");
  // Once this has gone back, so has all that the request's arrival alone would release.
  CallForResultOf(16);
  AwaitGrowthBelow(12);

  folder().Write("gate", "");
  EXPECT_TRUE(Succeeded(session().Await(id)));
  AwaitGrowthBelow(2);
}

}  // namespace
}  // namespace understudy::test
