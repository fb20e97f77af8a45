load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "base",
    srcs = [
        "text.cc",
        "units.cc",
        "words.cc",
    ],
    hdrs = [
        "check.h",
        "ids.h",
        "signal.h",
        "text.h",
        "units.h",
        "variants.h",
        "words.h",
    ],
    copts = HOT_PATH_COPTS,
)

cc_test(
    name = "base_test",
    srcs = [
        "text_test.cc",
        "units_test.cc",
    ],
    deps = [
        ":base",
        "@googletest//:gtest_main",
    ],
)
