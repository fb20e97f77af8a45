# The gRPC service, and its client.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells/cli:__pkg__"])

unity_library(
    name = "history",
    srcs = ["history.cc"],
    hdrs = ["history.h"],
    deps = [
        "//core:vocabulary",
        "//core/base",
    ],
)

unity_library(
    name = "admin",
    srcs = [
        "admin.cc",
        "client.cc",
        "grpc_server.cc",
        "listener.cc",
        "mailbox.cc",
        "sockets.cc",
    ],
    hdrs = [
        "admin.h",
        "client.h",
        "grpc_server.h",
        "listener.h",
        "mailbox.h",
        "sockets.h",
    ],
    deps = [
        ":history",
        "//core:status",
        "//core/base",
        "//proto:admin",
        "//proto:admin_service",
        "//proto:health_service",
        "//shells/platform",
        "//shells/supervisor",
        "@abseil//:status",
        "@grpc//:grpc++",
        "@protobuf",
    ],
)

unity_test(
    name = "admin_test",
    srcs = ["history_test.cc"],
    deps = [
        ":history",
        "@googletest//:gtest_main",
    ],
)
