# What Streamable HTTP asks of its messages, as values. The shells do the I/O.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "http",
    srcs = [
        "admission.cc",
        "body_reader.cc",
        "headers.cc",
    ],
    hdrs = [
        "admission.h",
        "body_reader.h",
        "exchange_id.h",
        "headers.h",
        "messages.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//core/json",
        "//core/mcp",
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
