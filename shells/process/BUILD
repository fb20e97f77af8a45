# The port to workers that are processes; and the build.

load("//tools/bazel:unity.bzl", "unity_library", "unity_test")

package(default_visibility = [
    "//shells/check:__pkg__",
    "//shells/cli:__pkg__",
    "//shells/remote:__pkg__",
    "//shells/serve:__pkg__",
])

unity_library(
    name = "process",
    srcs = [
        "child.cc",
        "confinement.cc",
        "file_activity.cc",
        "fleet.cc",
        "orderly_stop.cc",
        "process_tree.cc",
        "program.cc",
        "reaper.cc",
        "shell_command.cc",
        "worker_process.cc",
    ],
    hdrs = [
        "child.h",
        "confinement.h",
        "file_activity.h",
        "first_lines.h",
        "fleet.h",
        "orderly_stop.h",
        "process_tree.h",
        "program.h",
        "reaper.h",
        "shell_command.h",
        "worker_process.h",
    ],
    deps = [
        "//core:vocabulary",
        "//core/base",
        "//shells/channel",
        "//shells/platform",
        "//shells/secrets",
        "//shells/supervisor",
        "@abseil//:status",
        "@abseil//:strings",
    ],
)

unity_test(
    name = "process_test",
    srcs = [
        "file_activity_test.cc",
        "program_test.cc",
    ],
    deps = [
        ":process",
        "//shells/testing/e2e:temp_folder",
        "@googletest//:gtest_main",
    ],
)
