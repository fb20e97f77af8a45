# Owners of calls, from their arrival to their end.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = [
    "//core:owner_users",
    "//shells/testing/fuzz:__pkg__",
])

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
        "agent_call.h",
        "attended_clock.h",
        "call.h",
        "counters.h",
        "failure.h",
        "in_flight.h",
        "open_work.h",
        "queue.h",
        "safety.h",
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
