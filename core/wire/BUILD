# JSON-RPC: lines, frames, and the messages that we compose.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//visibility:public"])

unity_library(
    name = "wire",
    srcs = [
        "compose.cc",
        "decoder.cc",
        "envelope_reader.cc",
        "frame.cc",
        "frame_skimmer.cc",
        "line.cc",
        "line_splitter.cc",
        "skimmer.cc",
    ],
    hdrs = [
        "compose.h",
        "decoder.h",
        "envelope_reader.h",
        "frame.h",
        "frame_skimmer.h",
        "line.h",
        "line_splitter.h",
        "skimmer.h",
    ],
    deps = [
        "//core/base",
        "//core/json",
    ],
)

unity_test(
    name = "wire_test",
    srcs = [
        "decoder_test.cc",
        "line_splitter_test.cc",
        "skimmer_test.cc",
    ],
    deps = [
        ":wire",
        "//core/base",
        "//core/json",
        "@googletest//:gtest_main",
    ],
)
