# Runs the core, and performs its actions through ports.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "supervisor",
    srcs = [
        "heap_keeper.cc",
        "log_sink.cc",
        "supervisor.cc",
    ],
    hdrs = [
        "bequest.h",
        "event_sink.h",
        "heap_keeper.h",
        "log_sink.h",
        "observer.h",
        "ports.h",
        "supervisor.h",
    ],
    deps = [
        "//core",
        "//core:status",
        "//core:version",
        "//core:vocabulary",
        "//core/base",
        "//core/link",
        "//core/mcp",
        "//proto:hand_over",
        "//shells/platform",
    ],
)
