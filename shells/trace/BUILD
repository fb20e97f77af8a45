# Records, replays, shows and redacts sessions.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//shells:__subpackages__"])

unity_library(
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
        "//core:settings",
        "//core:version",
        "//core:vocabulary",
        "//core/base",
        "//core/link",
        "//core/wire",
        "//proto:trace",
        "//shells/config",
        "//shells/platform",
        "//shells/supervisor",
        "@abseil//:status",
        "@protobuf",
    ],
)

unity_library(
    name = "trace",
    srcs = [
        "recorder.cc",
        "redact.cc",
        "replay.cc",
        "show.cc",
        "stand_ins.cc",
        "summary.cc",
    ],
    hdrs = [
        "recorder.h",
        "redact.h",
        "replay.h",
        "show.h",
        "stand_ins.h",
        "summary.h",
    ],
    deps = [
        ":format",
        "//core",
        "//core/base",
        "//core/json",
        "//core/laws",
        "//core/mcp",
        "//shells/config",
        "//shells/platform",
        "//shells/secrets",
        "//shells/supervisor",
        "@abseil//:status",
        "@abseil//:strings",
        "@openssl//:crypto",
    ],
)

unity_test(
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
        ":trace",
        "//core/base",
        "//core/mcp",
        "//shells/testing/e2e:temp_folder",
        "//shells/testing/sim",
        "@googletest//:gtest_main",
    ],
)
