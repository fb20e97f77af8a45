load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "secrets",
    srcs = [
        "secrets.cc",
        "shapes.cc",
    ],
    hdrs = [
        "secrets.h",
        "shapes.h",
    ],
    deps = ["//core/base"],
)

cc_test(
    name = "secrets_test",
    srcs = ["secrets_test.cc"],
    deps = [
        ":secrets",
        "@googletest//:gtest_main",
    ],
)
