# The pool of workers, and the parts of a worker.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "workers",
    srcs = [
        "backoff.cc",
        "exposure.cc",
        "hang_watch.cc",
        "private_requests.cc",
        "process.cc",
        "stop_plan.cc",
    ],
    hdrs = [
        "backoff.h",
        "candidate.h",
        "exposure.h",
        "hang_watch.h",
        "private_requests.h",
        "process.h",
        "service.h",
        "stop_plan.h",
        "worker.h",
    ],
    deps = [
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/calls",
        "//core/mcp",
        "//core/restore",
        "//core/rollover",
        "//core/session",
        "//core/wire",
    ],
)
