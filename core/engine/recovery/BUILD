# Procedures that notice the loss of a worker, and bring in the next.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = [
    "//core:__pkg__",
    "//core/engine/rollover:__pkg__",
    "//core/engine/routing:__pkg__",
])

unity_library(
    name = "recovery",
    srcs = [
        "candidates.cc",
        "checkpoints.cc",
        "doubts.cc",
        "hangs.cc",
        "losses.cc",
        "on_stop.cc",
        "probation.cc",
        "service.cc",
        "silence.cc",
        "takeover.cc",
        "timeouts.cc",
    ],
    hdrs = [
        "candidates.h",
        "checkpoints.h",
        "doubts.h",
        "hangs.h",
        "losses.h",
        "on_stop.h",
        "probation.h",
        "service.h",
        "silence.h",
        "takeover.h",
        "timeouts.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/engine",
        "//core/wire",
    ],
)
