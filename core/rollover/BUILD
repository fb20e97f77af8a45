# Owners of the way to new code.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "rollover",
    srcs = [
        "build_watch.cc",
        "generations.cc",
        "loop_guard.cc",
        "probation.cc",
        "rollover.cc",
    ],
    hdrs = [
        "build_watch.h",
        "generations.h",
        "loop_guard.h",
        "probation.h",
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
