# Edits clients' configurations.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells/cli:__pkg__"])

unity_library(
    name = "clients",
    srcs = [
        "json_entries.cc",
        "locations.cc",
        "toml_entries.cc",
        "wrapping.cc",
    ],
    hdrs = [
        "entry.h",
        "locations.h",
        "wrapping.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
        "//shells/config",
        "//shells/secrets",
        "@abseil//:status",
        "@tomlplusplus",
    ],
)

unity_test(
    name = "clients_test",
    srcs = ["wrapping_test.cc"],
    deps = [
        ":clients",
        "@googletest//:gtest_main",
    ],
)
