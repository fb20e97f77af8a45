# Plays the files of testdata/scenarios.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_testonly = True)

unity_library(
    name = "stage",
    srcs = [
        "action_printer.cc",
        "event_parser.cc",
        "macros.cc",
        "script.cc",
        "shorthand.cc",
        "stage.cc",
        "staged_link.cc",
        "standard_server.cc",
        "words.cc",
    ],
    hdrs = [
        "action_printer.h",
        "event_parser.h",
        "macros.h",
        "script.h",
        "shorthand.h",
        "stage.h",
        "staged_link.h",
        "standard_server.h",
        "words.h",
    ],
    visibility = ["//shells/testing:__subpackages__"],
    deps = [
        "//core",
        "//core:vocabulary",
        "//core/base",
        "//core/json",
        "//core/laws",
        "//core/link",
        "//core/wire",
        "//proto:config",
        "//shells/config",
        "//shells/testing/kinds",
        "@abseil//:status",
    ],
)

unity_test(
    name = "scenario_test",
    srcs = ["scenario_test.cc"],
    data = ["//testdata/scenarios"],
    deps = [
        ":stage",
        "//core/base",
        "//shells/testing/kinds",
        "@googletest//:gtest",
    ],
)
