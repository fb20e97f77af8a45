# What is kept between sessions.
load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "store",
    srcs = [
        "snapshot_files.cc",
        "snapshot_keeper.cc",
        "state_folder.cc",
    ],
    hdrs = [
        "snapshot_files.h",
        "snapshot_keeper.h",
        "state_folder.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//core/json",
        "//core/wire",
        "//shells/platform",
        "//shells/secrets",
        "//shells/supervisor",
        "@abseil//:status",
        "@abseil//:strings",
        "@openssl//:crypto",
    ],
)

unity_test(
    name = "store_test",
    srcs = ["snapshot_files_test.cc"],
    deps = [
        ":store",
        "//shells/testing/e2e:temp_folder",
        "@googletest//:gtest_main",
    ],
)
