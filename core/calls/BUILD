load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "calls",
    srcs = [
        "batches.cc",
        "callbacks.cc",
        "failure.cc",
        "in_flight.cc",
        "queue.cc",
        "safety.cc",
        "tally.cc",
    ],
    hdrs = [
        "agent_call.h",
        "attended_clock.h",
        "batches.h",
        "call.h",
        "callbacks.h",
        "failure.h",
        "in_flight.h",
        "queue.h",
        "safety.h",
        "tally.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/catalog",
        "//core/session",
        "//core/wire",
    ],
)
