# Values and pure functions about MCP: dialects, catalogs and contracts.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "mcp",
    srcs = [
        "agent_tools.cc",
        "catalog.cc",
        "checkpoint.cc",
        "contract.cc",
        "dialect.cc",
        "errors.cc",
        "listing.cc",
        "notice_member.cc",
        "setup.cc",
        "snapshot.cc",
    ],
    hdrs = [
        "agent_tools.h",
        "catalog.h",
        "checkpoint.h",
        "contract.h",
        "dialect.h",
        "errors.h",
        "follow_ups.h",
        "listing.h",
        "notice_member.h",
        "setup.h",
        "snapshot.h",
    ],
    deps = [
        "//core:settings",
        "//core:version",
        "//core/base",
        "//core/json",
        "//core/wire",
    ],
)

unity_test(
    name = "mcp_test",
    srcs = [
        "contract_test.cc",
        "notice_member_test.cc",
        "setup_test.cc",
    ],
    deps = [
        ":mcp",
        "//core/base",
        "//core/json",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
