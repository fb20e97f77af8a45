# libuv's handles, files, and the calls that only Linux has.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
    name = "platform",
    srcs = [
        "background.cc",
        "detached.cc",
        "files.cc",
        "init.cc",
        "landlock.cc",
        "line_reader.cc",
        "line_writer.cc",
        "linux.cc",
        "loop.cc",
        "process_table.cc",
        "standard_stream.cc",
    ],
    hdrs = [
        "background.h",
        "blocked_signals.h",
        "descriptor.h",
        "detached.h",
        "environment.h",
        "files.h",
        "init.h",
        "landlock.h",
        "line_reader.h",
        "line_writer.h",
        "linux.h",
        "loop.h",
        "process_table.h",
        "standard_stream.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
        "//core/wire",
        "@abseil//:status",
        "@abseil//:strings",
        "@libuv",
        "@openssl//:crypto",
    ],
)
