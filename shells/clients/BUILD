# Edits clients' configurations.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells/cli:__pkg__"])

unity_library(
    name = "clients",
    srcs = [
        "configuration.cc",
        "json_entries.cc",
        "launch.cc",
        "toml_entries.cc",
        "wrapping.cc",
    ],
    hdrs = [
        "configuration.h",
        "entry.h",
        "launch.h",
        "wrapping.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
        "//shells/config",
        "//shells/platform",
        "//shells/secrets",
        "@abseil//:status",
        "@abseil//:strings",
        "@tomlplusplus",
    ],
)

unity_test(
    name = "clients_test",
    srcs = [
        "launch_test.cc",
        "wrapping_test.cc",
    ],
    deps = [
        ":clients",
        "//shells/testing/e2e:temp_folder",
        "@googletest//:gtest_main",
    ],
)
