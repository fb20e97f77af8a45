# Watches files for changes.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "watch",
    srcs = [
        "change_list.cc",
        "gitignore.cc",
        "ignore_rules.cc",
        "inspect.cc",
        "live_watch.cc",
        "saved_files.cc",
        "watch_table.cc",
        "watched_trees.cc",
        "watcher.cc",
    ],
    hdrs = [
        "change_list.h",
        "gitignore.h",
        "ignore_rules.h",
        "inspect.h",
        "live_watch.h",
        "saved_files.h",
        "watch_table.h",
        "watched_trees.h",
        "watcher.h",
    ],
    deps = [
        "//core:vocabulary",
        "//shells/platform",
        "//shells/supervisor",
        "@abseil//:status",
        "@abseil//:strings",
    ],
)

unity_test(
    name = "watch_test",
    srcs = [
        "gitignore_test.cc",
        "watcher_test.cc",
    ],
    # The sandbox has only one user, so root could not give a file to another.
    tags = ["no-sandbox"],
    deps = [
        ":watch",
        "//shells/testing/e2e:temp_folder",
        "@googletest//:gtest_main",
    ],
)
