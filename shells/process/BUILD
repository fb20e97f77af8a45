load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "process",
    srcs = [
        "build_process.cc",
        "child.cc",
        "file_activity.cc",
        "linux.cc",
        "reaper.cc",
        "worker_process.cc",
    ],
    hdrs = [
        "build_process.h",
        "child.h",
        "event_sink.h",
        "file_activity.h",
        "linux.h",
        "reaper.h",
        "worker_process.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//shells/loop",
        "//shells/secrets",
        "@abseil//:status",
    ],
)

cc_test(
    name = "process_test",
    srcs = ["file_activity_test.cc"],
    deps = [
        ":process",
        "//shells/e2e:temp_folder",
        "@googletest//:gtest_main",
    ],
)
