# Offers a supervised server over Streamable HTTP.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = [
    "//shells/cli:__pkg__",
    "//shells/login:__pkg__",
])

unity_library(
    name = "requests",
    srcs = ["request_parser.cc"],
    hdrs = ["request_parser.h"],
    visibility = [
        "//shells/cli:__pkg__",
        "//shells/testing/fuzz:__pkg__",
    ],
    deps = [
        "//core/base",
        "//core/http",
        "//core/json",
        "@llhttp",
    ],
)

unity_library(
    name = "serve",
    srcs = [
        "gate.cc",
        "gateway.cc",
        "http_server.cc",
        "new_code.cc",
        "served_session.cc",
        "session_ids.cc",
        "totals.cc",
    ],
    hdrs = [
        "gate.h",
        "gateway.h",
        "http_server.h",
        "new_code.h",
        "served_session.h",
        "session_ids.h",
        "shared_job.h",
        "totals.h",
    ],
    deps = [
        ":requests",
        "//core:settings",
        "//core:version",
        "//core:vocabulary",
        "//core/base",
        "//core/http",
        "//core/hub",
        "//core/json",
        "//core/mcp",
        "//core/wire",
        "//proto:status",
        "//shells/channel",
        "//shells/history",
        "//shells/platform",
        "//shells/process",
        "//shells/share",
        "//shells/store",
        "//shells/supervisor",
        "//shells/watch",
        "@abseil//:status",
        "@abseil//:strings",
        "@llhttp",
        "@openssl//:crypto",
    ],
)

unity_test(
    name = "serve_test",
    srcs = ["serve_test.cc"],
    deps = [
        ":requests",
        ":serve",
        "//core/base",
        "@googletest//:gtest_main",
    ],
)
