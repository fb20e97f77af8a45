load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "release",
    srcs = ["release.cc"],
    hdrs = ["release.h"],
    deps = ["//core/base"],
)

cc_library(
    name = "workers",
    srcs = [
        "backoff.cc",
        "exposure.cc",
        "generations.cc",
        "hang_watch.cc",
        "loop_guard.cc",
        "private_requests.cc",
        "process.cc",
        "stop_plan.cc",
    ],
    hdrs = [
        "backoff.h",
        "candidate.h",
        "exposure.h",
        "generations.h",
        "hang_watch.h",
        "loop_guard.h",
        "private_requests.h",
        "process.h",
        "rollover.h",
        "service.h",
        "stop_plan.h",
        "worker.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        ":release",
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/calls",
        "//core/catalog",
        "//core/session",
        "//core/wire",
    ],
)

cc_test(
    name = "workers_test",
    srcs = ["loop_guard_test.cc"],
    deps = [
        ":workers",
        "@googletest//:gtest_main",
    ],
)
