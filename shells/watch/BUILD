# Watches files for changes.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "watch",
    srcs = [
        "bytecode.cc",
        "change_list.cc",
        "git_index.cc",
        "gitignore.cc",
        "ignore_rules.cc",
        "live_watch.cc",
        "poller.cc",
        "saved_files.cc",
        "watch_table.cc",
        "watched_trees.cc",
        "watcher.cc",
    ],
    hdrs = [
        "bytecode.h",
        "change_list.h",
        "git_index.h",
        "gitignore.h",
        "ignore_rules.h",
        "live_watch.h",
        "poller.h",
        "saved_files.h",
        "watch_table.h",
        "watched_trees.h",
        "watcher.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//shells/platform",
        "//shells/supervisor",
        "@abseil//:status",
        "@abseil//:strings",
    ],
)

unity_test(
    name = "watch_test",
    srcs = [
        "bytecode_test.cc",
        "git_index_fixture.h",
        "git_index_test.cc",
        "gitignore_test.cc",
        "poller_test.cc",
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
