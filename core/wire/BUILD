load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "wire",
    srcs = [
        "bytes.cc",
        "compose.cc",
        "decoder.cc",
        "envelope_reader.cc",
        "envelope_reader.h",
        "frame.cc",
        "frame_skimmer.cc",
        "json_text.cc",
        "json_view.cc",
        "json_walk.cc",
        "json_walk.h",
        "line.cc",
        "line_splitter.cc",
        "skimmer.cc",
        "splice.cc",
        "tokenizer.cc",
    ],
    hdrs = [
        "bytes.h",
        "compose.h",
        "decoder.h",
        "frame.h",
        "frame_skimmer.h",
        "json_text.h",
        "json_view.h",
        "line.h",
        "line_splitter.h",
        "skimmer.h",
        "splice.h",
        "string_tracker.h",
        "tokenizer.h",
    ],
    copts = HOT_PATH_COPTS,
    deps = [
        "//core/base",
        "@json",
        "@simdjson",
    ],
)

cc_test(
    name = "wire_test",
    srcs = [
        "decoder_test.cc",
        "line_splitter_test.cc",
        "skimmer_test.cc",
        "splice_test.cc",
        "tokenizer_test.cc",
    ],
    deps = [
        ":wire",
        "@googletest//:gtest_main",
    ],
)
