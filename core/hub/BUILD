# Many clients in front of many sessions. It is as pure as the step of one.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "hub",
    srcs = [
        "client_setups.cc",
        "group.cc",
        "handshake_session.cc",
        "hub.cc",
        "joint_rollovers.cc",
        "member.cc",
        "outbox.cc",
        "shared_server.cc",
        "sharing.cc",
        "streams.cc",
        "switchboard.cc",
        "translation.cc",
        "turn_queue.cc",
    ],
    hdrs = [
        "client_setups.h",
        "group.h",
        "handshake_session.h",
        "hub.h",
        "joint_rollovers.h",
        "member.h",
        "outbox.h",
        "plan.h",
        "session_link.h",
        "shared_server.h",
        "sharing.h",
        "streams.h",
        "switchboard.h",
        "translation.h",
        "turn_queue.h",
    ],
    deps = [
        "//core:settings",
        "//core:version",
        "//core:vocabulary",
        "//core/base",
        "//core/calls",
        "//core/http",
        "//core/json",
        "//core/mcp",
        "//core/restore",
        "//core/wire",
        "@abseil//:strings",
    ],
)

unity_test(
    name = "hub_test",
    srcs = ["delivery_test.cc"],
    deps = [
        ":hub",
        "//core/base",
        "//core/wire",
        "@googletest//:gtest_main",
    ],
)
