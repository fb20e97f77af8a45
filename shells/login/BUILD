# The two parts of a login that happen outside any session: the sign-in, and a renewal.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//shells/cli:__pkg__"])

unity_library(
    name = "login",
    srcs = [
        "browser.cc",
        "renewal.cc",
    ],
    hdrs = [
        "browser.h",
        "renewal.h",
    ],
    deps = [
        "//core/base",
        "//core/oauth",
        "//shells/platform",
        "//shells/remote",
        "//shells/serve",
        "@abseil//:status",
    ],
)
