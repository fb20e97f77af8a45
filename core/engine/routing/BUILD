# Procedures that carry messages between the client and the workers.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//core:__pkg__"])

unity_library(
    name = "routing",
    srcs = [
        "agent_tools.cc",
        "client_input.cc",
        "closing.cc",
        "dispatch.cc",
        "failed_requests.cc",
        "notices.cc",
        "progress.cc",
        "responses.cc",
        "worker_output.cc",
    ],
    hdrs = [
        "agent_tools.h",
        "client_input.h",
        "closing.h",
        "dispatch.h",
        "failed_requests.h",
        "notices.h",
        "progress.h",
        "responses.h",
        "worker_output.h",
    ],
    deps = [
        "//core/engine",
        "//core/engine/recovery",
        "//core/engine/rollover",
        "//core/json",
        "//core/wire",
    ],
)
