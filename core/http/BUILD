# What Streamable HTTP asks of its messages, as values. The shells do the I/O.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "http",
    srcs = [
        "body_reader.cc",
        "headers.cc",
        "replies.cc",
    ],
    hdrs = [
        "body_reader.h",
        "headers.h",
        "replies.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//core/json",
        "//core/wire",
        "@abseil//:strings",
    ],
)

unity_test(
    name = "http_test",
    srcs = ["http_test.cc"],
    deps = [
        ":http",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
