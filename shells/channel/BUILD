# Reads, follows and publishes release channels.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "channel",
    srcs = [
        "channel.cc",
        "follower.cc",
        "manifest.cc",
        "publisher.cc",
        "tree.cc",
    ],
    hdrs = [
        "channel.h",
        "follower.h",
        "manifest.h",
        "publisher.h",
        "tree.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//shells/platform",
        "//shells/supervisor",
        "//shells/watch",
        "@abseil//:status",
        "@abseil//:strings",
        "@json",
    ],
)

unity_test(
    name = "channel_test",
    srcs = [
        "channel_test.cc",
        "manifest_test.cc",
        "publisher_test.cc",
    ],
    # The sandbox has only one user, so root could not give a file to another.
    tags = ["no-sandbox"],
    deps = [
        ":channel",
        "//shells/platform",
        "//shells/testing/e2e:temp_folder",
        "@googletest//:gtest_main",
    ],
)
