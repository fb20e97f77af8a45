# The port to a client on our stdin and stdout.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//shells/cli:__pkg__"])

unity_library(
    name = "stdio",
    srcs = ["client_pipes.cc"],
    hdrs = ["client_pipes.h"],
    deps = [
        "//core:settings",
        "//core/base",
        "//shells/platform",
        "//shells/supervisor",
    ],
)
