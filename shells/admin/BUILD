# The gRPC service, and its client.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = [
    "//shells/cli:__pkg__",
    "//shells/share:__pkg__",
])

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
        "//core:status",
        "//core:version",
        "//core/base",
        "//proto:admin",
        "//proto:admin_service",
        "//proto:health_service",
        "//shells/history",
        "//shells/platform",
        "//shells/supervisor",
        "@abseil//:status",
        "@grpc//:grpc++",
        "@protobuf",
    ],
)
