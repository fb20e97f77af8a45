# The core's interface, and the step that drives the engine.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

# Only the engine changes an owner. Not even the checker of the laws may look at one.
package_group(
    name = "owner_users",
    packages = [
        "//core",
        "//core/engine/...",
        "//core/hub",
        "//core/workers",
    ],
)

unity_library(
    name = "settings",
    hdrs = ["settings.h"],
    deps = ["//core/base"],
)

unity_library(
    name = "version",
    hdrs = ["version.h"],
)

unity_library(
    name = "vocabulary",
    srcs = ["action.cc"],
    hdrs = [
        "action.h",
        "event.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
        "//core/wire",
    ],
)

unity_library(
    name = "status",
    srcs = ["status.cc"],
    hdrs = ["status.h"],
    deps = [
        ":core",
        ":version",
        "//core/engine",
        "//core/engine/rollover",
        "//core/mcp",
        "//proto:status",
    ],
)

unity_library(
    name = "core",
    srcs = [
        "concerns.cc",
        "concerns.h",
        "hand_over.cc",
        "step.cc",
    ],
    hdrs = [
        "hand_over.h",
        "step.h",
    ],
    deps = [
        ":settings",
        ":vocabulary",
        "//core/base",
        "//core/engine",
        "//core/engine/recovery",
        "//core/engine/rollover",
        "//core/engine/routing",
        "//core/link",
        "//core/wire",
        "//proto:hand_over",
    ],
)

unity_test(
    name = "core_test",
    srcs = [
        "diagrams_test.cc",
        "status_test.cc",
    ],
    data = ["//:docs/architecture.md"],
    deps = [
        ":status",
        "//core/base",
        "//core/calls",
        "//core/rollover",
        "//core/session",
        "//core/wire",
        "//core/workers",
        "@googletest//:gtest_main",
    ],
)
