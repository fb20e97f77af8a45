# Reading and editing JSON text without converting it.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "json",
    srcs = [
        "bytes.cc",
        "scalars.cc",
        "splice.cc",
        "text.cc",
        "view.cc",
    ],
    hdrs = [
        "bytes.h",
        "scalars.h",
        "splice.h",
        "string_tracker.h",
        "text.h",
        "view.h",
        "walk.h",
    ],
    deps = [
        "//core/base",
        "@json",
        "@simdjson",
    ],
)

unity_test(
    name = "json_test",
    srcs = ["splice_test.cc"],
    deps = [
        ":json",
        "@googletest//:gtest_main",
    ],
)
