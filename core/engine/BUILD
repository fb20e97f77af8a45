# The engine, and the procedures that all of its subfolders share.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = [
    "//core:__pkg__",
    "//core/engine:__subpackages__",
])

unity_library(
    name = "engine",
    srcs = [
        "answers.cc",
        "callbacks.cc",
        "catalogs.cc",
        "copies.cc",
        "departures.cc",
        "engine.cc",
        "session_state.cc",
        "stand_in.cc",
    ],
    hdrs = [
        "answers.h",
        "callbacks.h",
        "catalogs.h",
        "copies.h",
        "departures.h",
        "engine.h",
        "session_state.h",
        "stand_in.h",
    ],
    deps = [
        "//core:settings",
        "//core:vocabulary",
        "//core/calls",
        "//core/json",
        "//core/restore",
        "//core/rollover",
        "//core/session",
        "//core/wire",
        "//core/workers",
    ],
)
