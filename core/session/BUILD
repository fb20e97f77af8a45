# Owners of the client's side of the session.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "session",
    srcs = [
        "batches.cc",
        "callbacks.cc",
        "closing.cc",
        "published_catalogs.cc",
        "session.cc",
        "stand_in.cc",
    ],
    hdrs = [
        "batches.h",
        "callbacks.h",
        "closing.h",
        "pending_notices.h",
        "published_catalogs.h",
        "session.h",
        "stand_in.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
        "//core/mcp",
        "//core/wire",
    ],
)

unity_test(
    name = "session_test",
    srcs = ["closing_test.cc"],
    deps = [
        ":session",
        "@googletest//:gtest_main",
    ],
)
