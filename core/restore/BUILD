# Owners of what a successor must be told, and of what it cannot be.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "restore",
    srcs = [
        "checkpoints.cc",
        "context.cc",
        "restore_log.cc",
    ],
    hdrs = [
        "checkpoints.h",
        "context.h",
        "pinned_state.h",
        "restore_log.h",
        "unjudged_calls.h",
    ],
    deps = [
        "//core/base",
        "//core/mcp",
        "//core/wire",
    ],
)

unity_test(
    name = "restore_test",
    srcs = [
        "context_test.cc",
        "restore_log_test.cc",
    ],
    deps = [
        ":restore",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
