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
           "FileExistsError: [Errno 17] File exists: 'notes.lock'",
           "sqlite3.OperationalError: database is locked",
           "IO Error: Could not set lock on file \"a.db\": Conflicting lock is held in python",
           "IO error: lock db/LOCK: Resource temporarily unavailable",
       }) {
    EXPECT_EQ(LastWords(output).cause(), Complaint::kConflict) << output;
  }
}

TEST(LastWords, FindsADenialAsRuntimesWordIt) {
  for (const char* output : {
           "Error: EACCES: permission denied, open 'a'\n    at open\n  code: 'EACCES',\n}",
           "Traceback (most recent call last):\nPermissionError: [Errno 13] Permission denied: 'a'",
           "Error: could not acquire the lock: Permission denied",
           "sqlite3.OperationalError: unable to open database file",
           "SqliteError: attempt to write a readonly database",
           "PermissionError: a\nThe above exception was the direct cause of it:\nRuntimeError: no "
           "store",
           "error: failed to open `.cargo-lock`\n\nCaused by:\n  Permission denied (os error 13)",
           "error TS5033: Could not write file 'a.js': EACCES: permission denied, open 'a.js'.",
       }) {
    EXPECT_EQ(LastWords(output).cause(), Complaint::kDenial) << output;
  }
}

TEST(LastWords, BadCodeCountsWhereverItStands) {
  for (const char* line : {
           "SyntaxError: Unexpected token '{'",
           "IndentationError: unexpected indent",
           "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
           "error[E0425]: cannot find value `x` in this scope",
           "Error [TransformError]: Transform failed with 1 error:",
           "a.c:3:5: error: expected ';'",
           "./main.go:5:2: undefined: x",
       }) {
    LastWords words(line);
    words.Read("npm error EACCES: permission denied\n");
    EXPECT_EQ(words.cause(), Complaint::kBadCode) << line;
  }
}

TEST(LastWords, IsNotMisledByQuotedCodeOrAnEarlierWarning) {
  for (const char* output : {
           "",
           "if (error.code === 'EADDRINUSE' {\n   ^\nSyntaxError: Unexpected token '{'",
           "ReferenceError: EADDRINUSE is not defined",
           "warning: port 9229 is in use, so no debugger\nKeyError: 'HOME'",
           "Error: the clock is already set",
           "EACCES: permission denied, mkdir 'logs'\nTypeError: x is not a function",
       }) {
    EXPECT_FALSE(LastWords(output).blames_surroundings()) << output;
  }
}

}  // namespace

}  // namespace understudy
