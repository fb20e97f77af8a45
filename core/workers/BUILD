# The pool of workers, and the parts of a worker.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "workers",
    srcs = [
        "candidate.cc",
        "exposure.cc",
        "hang_watch.cc",
        "health.cc",
        "process.cc",
        "worker.cc",
        "worker_input.cc",
        "worker_pool.cc",
    ],
    hdrs = [
        "answer_habits.h",
        "candidate.h",
        "exposure.h",
        "failure_reports.h",
        "hang_watch.h",
        "health.h",
        "listen_ends.h",
        "process.h",
        "service.h",
        "waits.h",
        "worker.h",
        "worker_input.h",
        "worker_pool.h",
    ],
    deps = [
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/calls",
        "//core/json",
        "//core/mcp",
        "//core/restore",
        "//core/rollover",
        "//core/session",
        "//core/wire",
    ],
)

unity_test(
    name = "workers_test",
    srcs = ["worker_pool_test.cc"],
    deps = [
        ":workers",
        "@googletest//:gtest_main",
    ],
)
