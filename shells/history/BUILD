# What a session has logged: in memory while it runs, and in the state folder for later.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "history",
    srcs = [
        "history.cc",
        "history_file.cc",
        "history_keeper.cc",
        "messages.cc",
        "session_log.cc",
    ],
    hdrs = [
        "history.h",
        "history_file.h",
        "history_keeper.h",
        "messages.h",
        "session_log.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//proto:admin",
        "//proto:history",
        "//shells/platform",
        "//shells/store",
        "//shells/supervisor",
        "@abseil//:status",
        "@protobuf",
    ],
)

unity_test(
    name = "history_test",
    srcs = [
        "history_file_test.cc",
        "history_test.cc",
    ],
    deps = [
        ":history",
        "//shells/testing/e2e:temp_folder",
        "@googletest//:gtest_main",
    ],
)
