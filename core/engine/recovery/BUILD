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
        "hangs.cc",
        "losses.cc",
        "service.cc",
    ],
    hdrs = [
        "candidates.h",
        "hangs.h",
        "losses.h",
        "service.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/engine",
        "//core/wire",
    ],
)
