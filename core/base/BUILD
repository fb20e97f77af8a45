# Ids, units, text, releases and state machines. They know nothing of JSON or MCP.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "base",
    srcs = [
        "last_words.cc",
        "patterns.cc",
        "release.cc",
        "stop_plan.cc",
        "text.cc",
        "units.cc",
        "words.cc",
    ],
    hdrs = [
        "check.h",
        "doubling.h",
        "ids.h",
        "last_words.h",
        "machine.h",
        "patterns.h",
        "release.h",
        "signal.h",
        "source_files.h",
        "stop_plan.h",
        "text.h",
        "units.h",
        "variants.h",
        "words.h",
    ],
    deps = ["@re2"],
)

unity_test(
    name = "base_test",
    srcs = [
        "last_words_test.cc",
        "machine_test.cc",
        "text_test.cc",
        "units_test.cc",
    ],
    deps = [
        ":base",
        "@googletest//:gtest_main",
    ],
)
