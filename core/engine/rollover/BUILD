# Procedures that take a session to new code.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = [
    "//core:__pkg__",
    "//core/engine/routing:__pkg__",
])

unity_library(
    name = "rollover",
    srcs = [
        "phases.cc",
        "triggers.cc",
        "upgrades.cc",
    ],
    hdrs = [
        "phases.h",
        "triggers.h",
        "upgrades.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/engine",
        "//core/engine/recovery",
    ],
)
