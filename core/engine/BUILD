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
        "edits.cc",
        "engine.cc",
        "memory.cc",
        "outcomes.cc",
        "snapshots.cc",
        "stand_in.cc",
        "step_context.cc",
        "turns.cc",
    ],
    hdrs = [
        "answers.h",
        "callbacks.h",
        "catalogs.h",
        "copies.h",
        "departures.h",
        "edits.h",
        "engine.h",
        "memory.h",
        "outcomes.h",
        "snapshots.h",
        "stand_in.h",
        "step_context.h",
        "turns.h",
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
