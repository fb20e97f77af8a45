# Values and pure functions about MCP: dialects, catalogs and contracts.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "mcp",
    srcs = [
        "catalog.cc",
        "contract.cc",
        "dialect.cc",
        "follow_ups.cc",
        "listing.cc",
        "setup.cc",
    ],
    hdrs = [
        "catalog.h",
        "contract.h",
        "dialect.h",
        "follow_ups.h",
        "listing.h",
        "setup.h",
    ],
    deps = [
        "//core:settings",
        "//core/base",
        "//core/json",
        "//core/wire",
    ],
)

unity_test(
    name = "mcp_test",
    srcs = [
        "contract_test.cc",
        "setup_test.cc",
    ],
    deps = [
        ":mcp",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
