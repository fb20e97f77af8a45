load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "observer",
    hdrs = ["observer.h"],
    deps = ["//core"],
)

cc_library(
    name = "stdio",
    srcs = [
        "client_pipes.cc",
        "fleet.cc",
        "heap_keeper.cc",
        "log_sink.cc",
        "sources.cc",
        "standard_stream.cc",
        "supervisor.cc",
    ],
    hdrs = [
        "client_pipes.h",
        "fleet.h",
        "heap_keeper.h",
        "log_sink.h",
        "sources.h",
        "standard_stream.h",
        "supervisor.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        ":observer",
        "//core",
        "//shells/loop",
        "//shells/process",
        "//shells/release:channel",
        "//shells/release:watcher",
        "@abseil//:status",
    ],
)
