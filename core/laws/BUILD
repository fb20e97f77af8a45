# The checker of the laws. It sees events and actions, and no state of the core.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = [
    "//shells/testing:__subpackages__",
    "//shells/trace:__pkg__",
])

unity_library(
    name = "laws",
    srcs = [
        "answers.cc",
        "bookkeeper.cc",
        "bounds.cc",
        "contracts.cc",
        "last_known_good.cc",
        "law_checker.cc",
        "ledger.cc",
        "messages.cc",
        "no_unauthorised_repeat.cc",
        "one_writer.cc",
        "order.cc",
        "provenance.cc",
        "told_first.cc",
        "violation.cc",
        "whole_restoration.cc",
    ],
    hdrs = [
        "bookkeeper.h",
        "contracts.h",
        "law.h",
        "law_checker.h",
        "laws.h",
        "ledger.h",
        "messages.h",
        "violation.h",
    ],
    deps = [
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/json",
        "//core/wire",
    ],
)

unity_test(
    name = "laws_test",
    srcs = ["law_checker_test.cc"],
    deps = [
        ":laws",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
