load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/bazel:unity.bzl", "unity_binary")

cc_binary(
    name = "echo_server",
    srcs = ["echo_server.cc"],
)

cc_binary(
    name = "relay",
    srcs = ["relay.cc"],
)

unity_binary(
    name = "benchmark",
    srcs = [
        "chart.cc",
        "chart.h",
        "client.cc",
        "client.h",
        "comparison.cc",
        "comparison.h",
        "main.cc",
        "processes.cc",
        "processes.h",
        "soak.cc",
        "soak.h",
        "supervision.cc",
        "supervision.h",
    ],
    deps = ["//core/base"],
)
