load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "lenient_json",
    srcs = ["lenient_json.cc"],
    hdrs = ["lenient_json.h"],
    deps = [
        "//core/base",
        "//core/wire",
        "@abseil//:status",
        "@json",
    ],
)

cc_library(
    name = "config",
    srcs = [
        "command_line.cc",
        "fields.cc",
        "profile.cc",
        "settings.cc",
    ],
    hdrs = [
        "command_line.h",
        "fields.h",
        "profile.h",
        "settings.h",
    ],
    deps = [
        ":lenient_json",
        "//core:settings",
        "//core/wire",
        "//proto:config",
        "//shells/secrets",
        "@abseil//:status",
    ],
)

cc_test(
    name = "config_test",
    srcs = ["config_test.cc"],
    deps = [
        ":config",
        "@googletest//:gtest_main",
    ],
)
