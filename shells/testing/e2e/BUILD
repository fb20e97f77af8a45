load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(
    default_testonly = True,
    default_visibility = ["//visibility:public"],
)

# The harness spends its time in the compiler, not in itself.
UNOPTIMISED = [
    "-O0",
    "-U_FORTIFY_SOURCE",
]

unity_library(
    name = "temp_folder",
    srcs = ["temp_folder.cc"],
    hdrs = ["temp_folder.h"],
    copts = UNOPTIMISED,
)

unity_library(
    name = "harness",
    srcs = [
        "fixture.cc",
        "messages.cc",
        "process.cc",
        "session.cc",
        "wait.cc",
    ],
    hdrs = [
        "fixture.h",
        "messages.h",
        "process.h",
        "session.h",
        "wait.h",
    ],
    copts = UNOPTIMISED,
    data = [
        "//:understudy",
        "//testdata/servers:scripted_server",
    ],
    deps = [
        ":temp_folder",
        "//testdata/servers:json_text",
        "@googletest//:gtest",
    ],
)

unity_test(
    name = "supervision_test",
    size = "large",
    srcs = [
        "client_input_test.cc",
        "command_line_test.cc",
        "crash_test.cc",
        "flow_test.cc",
        "hang_test.cc",
        "lifetime_test.cc",
        "memory_test.cc",
        "worker_output_test.cc",
    ],
    deps = [
        ":harness",
        "@googletest//:gtest_main",
    ],
)

unity_test(
    name = "rollover_test",
    size = "large",
    srcs = [
        "build_test.cc",
        "channel_test.cc",
        "opening_test.cc",
        "session_state_test.cc",
        "trial_test.cc",
        "watch_test.cc",
    ],
    data = ["//testdata/servers:without_landlock"],
    deps = [
        ":harness",
        "@googletest//:gtest_main",
    ],
)

unity_test(
    name = "admin_test",
    size = "large",
    srcs = [
        "admin_access_test.cc",
        "admin_commands_test.cc",
        "admin_fixture.cc",
        "admin_fixture.h",
        "admin_service_test.cc",
        "history_test.cc",
        "process_tree_test.cc",
        "surroundings_test.cc",
    ],
    copts = UNOPTIMISED,
    # The sandbox has only one user, so root could not give a file to another.
    tags = ["no-sandbox"],
    deps = [
        ":harness",
        "//proto:admin_service",
        "//proto:health_service",
        "@googletest//:gtest_main",
    ],
)

unity_test(
    name = "trace_test",
    size = "large",
    srcs = ["trace_test.cc"],
    data = ["//testdata/traces"],
    deps = [
        ":harness",
        "@googletest//:gtest_main",
    ],
)

unity_test(
    name = "setup_test",
    size = "large",
    srcs = [
        "options_test.cc",
        "secrets_test.cc",
        "setup_test.cc",
    ],
    copts = UNOPTIMISED,
    data = ["//:docs/options.md"],
    deps = [
        ":harness",
        "@googletest//:gtest_main",
    ],
)
