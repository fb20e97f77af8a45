load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "process",
    srcs = [
        "build_process.cc",
        "child.cc",
        "linux.cc",
        "reaper.cc",
        "worker_process.cc",
    ],
    hdrs = [
        "build_process.h",
        "child.h",
        "event_sink.h",
        "linux.h",
        "reaper.h",
        "worker_process.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//shells/loop",
        "@abseil//:status",
    ],
)
