load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "loop",
    srcs = [
        "background.cc",
        "line_reader.cc",
        "line_writer.cc",
        "loop.cc",
    ],
    hdrs = [
        "background.h",
        "descriptor.h",
        "line_reader.h",
        "line_writer.h",
        "loop.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        "//core/base",
        "//core/wire",
        "@libuv",
    ],
)
