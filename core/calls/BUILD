# Owners of calls, from their arrival to their end.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "calls",
    srcs = [
        "counters.cc",
        "failure.cc",
        "in_flight.cc",
        "open_work.cc",
        "queue.cc",
        "safety.cc",
    ],
    hdrs = [
        "attended_clock.h",
        "call.h",
        "counters.h",
        "failure.h",
        "in_flight.h",
        "open_work.h",
        "queue.h",
        "safety.h",
        "turns.h",
    ],
    deps = [
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/json",
        "//core/mcp",
        "//core/wire",
    ],
)

unity_test(
    name = "calls_test",
    srcs = ["tables_test.cc"],
    deps = [
        ":calls",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
