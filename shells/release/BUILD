load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    deps = [
        "@abseil//:status",
        "@abseil//:strings",
        "@openssl//:crypto",
    ],
)

cc_library(
    name = "ignore_rules",
    srcs = [
        "gitignore.cc",
        "ignore_rules.cc",
    ],
    hdrs = [
        "gitignore.h",
        "ignore_rules.h",
    ],
    deps = [
        ":files",
        "@abseil//:strings",
    ],
)

cc_library(
    name = "watcher",
    srcs = [
        "change_list.cc",
        "change_list.h",
        "inspect.cc",
        "inspect.h",
        "watch_table.cc",
        "watch_table.h",
        "watched_trees.cc",
        "watched_trees.h",
        "watcher.cc",
    ],
    hdrs = ["watcher.h"],
    deps = [
        ":files",
        ":ignore_rules",
        "@abseil//:status",
        "@abseil//:strings",
    ],
)

cc_library(
    name = "manifest",
    srcs = ["manifest.cc"],
    hdrs = ["manifest.h"],
    deps = [
        "//core/workers:release",
        "@abseil//:status",
        "@abseil//:strings",
        "@json",
    ],
)

cc_library(
    name = "channel",
    srcs = ["channel.cc"],
    hdrs = ["channel.h"],
    deps = [
        ":files",
        ":manifest",
        "//core/workers:release",
        "@abseil//:status",
        "@abseil//:strings",
    ],
)

cc_library(
    name = "publisher",
    srcs = ["publisher.cc"],
    hdrs = ["publisher.h"],
    deps = [
        ":channel",
        ":files",
        ":manifest",
        "//core/workers:release",
        "@abseil//:status",
        "@abseil//:strings",
    ],
)

cc_test(
    name = "release_test",
    srcs = [
        "channel_test.cc",
        "gitignore_test.cc",
        "manifest_test.cc",
        "publisher_test.cc",
        "watcher_test.cc",
    ],
    # The sandbox has only one user, so root could not give a file to another.
    tags = ["no-sandbox"],
    deps = [
        ":channel",
        ":files",
        ":ignore_rules",
        ":manifest",
        ":publisher",
        ":watcher",
        "//shells/e2e:temp_folder",
        "@googletest//:gtest_main",
    ],
)
