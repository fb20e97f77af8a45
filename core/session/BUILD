# Owners of the client's side of the session.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "session",
    srcs = [
        "batches.cc",
        "callbacks.cc",
        "cursors.cc",
        "session.cc",
    ],
    hdrs = [
        "batches.h",
        "callbacks.h",
        "cursors.h",
        "session.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
        "//core/mcp",
        "//core/wire",
    ],
)
