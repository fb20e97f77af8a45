# Owners of what a successor must be told, and of what it cannot be.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "restore",
    srcs = [
        "checkpoints.cc",
        "loss_guard.cc",
        "restore_log.cc",
        "setups.cc",
    ],
    hdrs = [
        "checkpoints.h",
        "loss_guard.h",
        "restore_log.h",
        "setups.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
        "//core/mcp",
        "//core/wire",
    ],
)

unity_test(
    name = "restore_test",
    srcs = [
        "restore_log_test.cc",
        "setups_test.cc",
    ],
    deps = [
        ":restore",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
