# Turns options and configuration files into settings.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "config",
    srcs = [
        "command_line.cc",
        "fields.cc",
        "lenient_json.cc",
        "profile.cc",
        "settings.cc",
    ],
    hdrs = [
        "command_line.h",
        "fields.h",
        "lenient_json.h",
        "profile.h",
        "settings.h",
    ],
    deps = [
        "//core:settings",
        "//core/base",
        "//core/json",
        "//proto:config",
        "//shells/secrets",
        "@abseil//:status",
        "@json",
    ],
)

unity_test(
    name = "config_test",
    srcs = ["config_test.cc"],
    deps = [
        ":config",
        "@googletest//:gtest_main",
    ],
)
