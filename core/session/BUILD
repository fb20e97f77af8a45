load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "session",
    srcs = [
        "context.cc",
        "cursors.cc",
        "dialect.cc",
        "ledger.cc",
        "open_work.cc",
        "session.cc",
    ],
    hdrs = [
        "context.h",
        "cursors.h",
        "dialect.h",
        "ledger.h",
        "memory.h",
        "open_work.h",
        "session.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        "//core/base",
        "//core/catalog",
        "//core/wire",
    ],
)
