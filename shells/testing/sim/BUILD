# The simulator.

load("//tools/bazel:unity.bzl", "unity_binary", "unity_library", "unity_test")

package(
    default_testonly = True,
    default_visibility = ["//shells:__subpackages__"],
)

unity_library(
    name = "world",
    srcs = [
        "world/archive.cc",
        "world/client.cc",
        "world/disk.cc",
        "world/generation.cc",
        "world/process.cc",
        "world/publisher.cc",
        "world/scenario.cc",
        "world/server.cc",
        "world/site.cc",
        "world/witness.cc",
        "world/world.cc",
    ],
    hdrs = [
        "verdicts.h",
        "world/archive.h",
        "world/client.h",
        "world/disk.h",
        "world/generation.h",
        "world/process.h",
        "world/publisher.h",
        "world/random.h",
        "world/scenario.h",
        "world/server.h",
        "world/site.h",
        "world/witness.h",
        "world/world.h",
    ],
    deps = [
        "//core",
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/json",
        "//core/laws",
        "//core/link",
        "//core/wire",
        "//proto:hand_over",
    ],
)

unity_library(
    name = "sim",
    srcs = [
        "shrink.cc",
        "simulator.cc",
        "transcript.cc",
    ],
    hdrs = [
        "shrink.h",
        "simulator.h",
        "transcript.h",
    ],
    deps = [
        ":world",
        "//core",
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//shells/testing/kinds",
        "//shells/testing/scenario:stage",
        "//shells/trace",
        "//shells/trace:format",
        "@abseil//:status",
    ],
)

unity_binary(
    name = "simulate",
    srcs = ["simulate_main.cc"],
    deps = [":sim"],
)

unity_test(
    name = "simulator_test",
    size = "large",
    srcs = ["simulator_test.cc"],
    deps = [
        ":sim",
        ":world",
        "//core",
        "//core/base",
        "@googletest//:gtest_main",
    ],
)
