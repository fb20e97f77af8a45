#include "core/base/last_words.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

TEST(LastWords, FindsAConflictAsRuntimesWordIt) {
  for (const char* output : {
           "Error: listen EADDRINUSE: address already in use :::80\n    at "
           "Server.listen\n\nNode.js v20",
           "Traceback (most recent call last):\n  s.bind(a)\nOSError: [Errno 98] Address already "
           "in use",
           "panic: listen tcp :8080: bind: address already in use\n\ngoroutine 1 [running]:",
           "Error: Os { code: 98, kind: AddrInUse }",
           "Port 3000 is already in use",
           "sqlite3.OperationalError: database is locked",
           "IO Error: Could not set lock on file \"a.db\": Conflicting lock is held in python",
           "IO error: lock db/LOCK: Resource temporarily unavailable",
       }) {
    EXPECT_TRUE(BlamesAConflict(output)) << output;
  }
}

TEST(LastWords, IsNotMisledByQuotedCodeOrAnEarlierWarning) {
  for (const char* output : {
           "",
           "if (error.code === 'EADDRINUSE' {\n   ^\nSyntaxError: Unexpected token '{'",
           "ReferenceError: EADDRINUSE is not defined",
           "warning: port 9229 is in use, so no debugger\nKeyError: 'HOME'",
           "Error: the clock is already set",
           "Error: could not acquire the lock: Permission denied",
       }) {
    EXPECT_FALSE(BlamesAConflict(output)) << output;
  }
}

}  // namespace

}  // namespace understudy
