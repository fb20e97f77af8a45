load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "clients",
    srcs = [
        "json_entries.cc",
        "locations.cc",
        "toml_entries.cc",
        "wrapping.cc",
    ],
    hdrs = [
        "entry.h",
        "locations.h",
        "wrapping.h",
    ],
    deps = [
        "//core/base",
        "//core/wire",
        "//shells/config:lenient_json",
        "//shells/secrets",
        "@abseil//:status",
        "@tomlplusplus",
    ],
)

cc_test(
    name = "clients_test",
    srcs = ["wrapping_test.cc"],
    deps = [
        ":clients",
        "@googletest//:gtest_main",
    ],
)
