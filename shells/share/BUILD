# What several instances of one server use to get along: turns, and the socket of --share.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = [
    "//shells/cli:__pkg__",
    "//shells/serve:__pkg__",
])

unity_library(
    name = "share",
    srcs = [
        "hub_place.cc",
        "hub_port.cc",
        "turn_file.cc",
        "window_server.cc",
    ],
    hdrs = [
        "hub_place.h",
        "hub_port.h",
        "turn_file.h",
        "window_server.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//core/http",
        "//core/hub",
        "//shells/admin",
        "//shells/platform",
        "//shells/supervisor",
        "@abseil//:status",
    ],
)
