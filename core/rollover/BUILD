# Owners of the way to new code.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "rollover",
    srcs = [
        "generations.cc",
        "loop_guard.cc",
        "rollover.cc",
    ],
    hdrs = [
        "generations.h",
        "loop_guard.h",
        "rollover.h",
        "upgrade.h",
    ],
    deps = ["//core/base"],
)

unity_test(
    name = "rollover_test",
    srcs = [
        "loop_guard_test.cc",
        "rollover_test.cc",
    ],
    deps = [
        ":rollover",
        "@googletest//:gtest_main",
    ],
)
