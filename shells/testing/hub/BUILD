# The hub's scenarios, and its simulator.

load("//tools/bazel:unity.bzl", "unity_test")

package(default_testonly = True)

unity_test(
    name = "hub_test",
    size = "large",
    srcs = [
        "client.cc",
        "client.h",
        "crowd.cc",
        "crowd.h",
        "crowd_test.cc",
        "rig.cc",
        "rig.h",
        "scenarios_test.cc",
        "sharing_test.cc",
    ],
    deps = [
        "//core",
        "//core:status",
        "//core/base",
        "//core/http",
        "//core/hub",
        "//core/json",
        "//core/laws",
        "//core/wire",
        "//shells/testing/sim:world",
        "@googletest//:gtest_main",
    ],
)
