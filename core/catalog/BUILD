load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "catalog",
    srcs = [
        "catalog.cc",
        "contract.cc",
        "listing.cc",
        "setup.cc",
    ],
    hdrs = [
        "catalog.h",
        "contract.h",
        "listing.h",
        "setup.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        "//core:settings",
        "//core/base",
        "//core/wire",
    ],
)

cc_test(
    name = "catalog_test",
    srcs = [
        "contract_test.cc",
        "setup_test.cc",
    ],
    deps = [
        ":catalog",
        "@googletest//:gtest_main",
    ],
)
