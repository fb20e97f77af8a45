# What the outcome of an HTTP request means for a session with a remote server.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "link",
    srcs = [
        "exchange.cc",
        "link.cc",
        "replies.cc",
    ],
    hdrs = [
        "exchange.h",
        "link.h",
        "replies.h",
        "transport.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//core/http",
        "//core/json",
        "//core/wire",
    ],
)

unity_test(
    name = "link_test",
    srcs = ["replies_test.cc"],
    deps = [
        ":link",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
