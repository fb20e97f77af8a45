load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

# The file format.
cc_library(
    name = "format",
    srcs = [
        "codec.cc",
        "reader.cc",
        "record.cc",
        "writer.cc",
    ],
    hdrs = [
        "codec.h",
        "reader.h",
        "record.h",
        "writer.h",
    ],
    deps = [
        "//core",
        "//core:version",
        "//proto:trace",
        "//shells/config",
        "//shells/loop",
        "//shells/release:files",
        "@abseil//:status",
        "@protobuf",  # It brings zlib.
    ],
)

cc_library(
    name = "recorder",
    srcs = ["recorder.cc"],
    hdrs = ["recorder.h"],
    deps = [
        ":format",
        "//shells/secrets",
        "//shells/stdio:observer",
    ],
)

cc_library(
    name = "show",
    srcs = [
        "perfetto.cc",
        "summary.cc",
        "timeline.cc",
    ],
    hdrs = [
        "perfetto.h",
        "summary.h",
        "timeline.h",
    ],
    deps = [
        ":format",
        "//core/calls",
    ],
)

cc_library(
    name = "replay",
    srcs = ["replay.cc"],
    hdrs = ["replay.h"],
    deps = [
        ":format",
        ":show",
        "//shells/sim:laws",
    ],
)

cc_library(
    name = "redact",
    srcs = [
        "redact.cc",
        "stand_ins.cc",
    ],
    hdrs = [
        "redact.h",
        "stand_ins.h",
    ],
    deps = [
        ":format",
        "@openssl//:crypto",
    ],
)

cc_test(
    name = "trace_test",
    srcs = [
        "format_test.cc",
        "recorded_sessions_test.cc",
        "redact_test.cc",
        "replay_test.cc",
        "trace_fixture.h",
    ],
    data = ["//testdata/traces"],
    deps = [
        ":format",
        ":redact",
        ":replay",
        "//shells/e2e:temp_folder",
        "//shells/sim:simulator",
        "@googletest//:gtest_main",
    ],
)
