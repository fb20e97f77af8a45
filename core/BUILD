load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "settings",
    hdrs = ["settings.h"],
    deps = ["//core/base"],
)

# What goes into Step, and what comes out.
cc_library(
    name = "vocabulary",
    srcs = ["action.cc"],
    hdrs = [
        "action.h",
        "event.h",
    ],
    deps = [
        "//core/base",
        "//core/wire",
        "//core/workers:release",
    ],
)

cc_library(
    name = "core",
    srcs = ["step.cc"],
    hdrs = ["step.h"],
    copts = HOT_PATH_COPTS,
    deps = [
        ":settings",
        ":vocabulary",
        "//core/flow",
    ],
)

cc_library(
    name = "version",
    hdrs = ["version.h"],
)

cc_library(
    name = "status",
    srcs = ["status.cc"],
    hdrs = ["status.h"],
    deps = [
        ":core",
        ":version",
        "//core/flow",
        "//proto:status",
    ],
)

cc_test(
    name = "status_test",
    srcs = ["status_test.cc"],
    deps = [
        ":status",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
