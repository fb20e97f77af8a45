# Masks secrets in output.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "secrets",
    srcs = [
        "secrets.cc",
        "shapes.cc",
    ],
    hdrs = [
        "secrets.h",
        "shapes.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
    ],
)

unity_test(
    name = "secrets_test",
    srcs = ["secrets_test.cc"],
    deps = [
        ":secrets",
        "@googletest//:gtest_main",
    ],
)
