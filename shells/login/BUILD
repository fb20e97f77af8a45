# The sign-in, which takes a person and happens outside any session.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//shells/cli:__pkg__"])

unity_library(
    name = "login",
    srcs = ["browser.cc"],
    hdrs = ["browser.h"],
    deps = [
        "//core/base",
        "//core/oauth",
        "//shells/platform",
        "//shells/remote",
        "//shells/serve",
        "@abseil//:status",
    ],
)
