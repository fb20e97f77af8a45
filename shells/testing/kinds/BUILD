# Keeps the tests from forgetting a new event.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "kinds",
    hdrs = ["kinds.h"],
    deps = ["//core:vocabulary"],
)
