# Owners of what a successor must be told, and of what it cannot be.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//core:owner_users"])

unity_library(
    name = "restore",
    srcs = [
        "context.cc",
        "restore_log.cc",
    ],
    hdrs = [
        "context.h",
        "memory.h",
        "restore_log.h",
    ],
    deps = [
        "//core/base",
        "//core/mcp",
        "//core/wire",
    ],
)
