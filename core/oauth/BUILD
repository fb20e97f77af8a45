# Signing in to a remote server, and keeping the login alive. The shells do the I/O.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "oauth",
    srcs = [
        "discovery.cc",
        "login.cc",
        "sign_in.cc",
        "web.cc",
    ],
    hdrs = [
        "discovery.h",
        "login.h",
        "sign_in.h",
        "web.h",
    ],
    deps = [
        "//core/base",
        "//core/http",
        "//core/json",
        "@abseil//:status",
        "@abseil//:strings",
        "@re2",
    ],
)

unity_test(
    name = "oauth_test",
    srcs = ["oauth_test.cc"],
    deps = [
        ":oauth",
        "//core/base",
        "@googletest//:gtest_main",
    ],
)
