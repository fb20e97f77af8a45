load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

package(
    default_testonly = True,
    default_visibility = ["//visibility:public"],
)

cc_library(
    name = "json_text",
    srcs = ["json_text.cc"],
    hdrs = ["json_text.h"],
)

cc_binary(
    name = "scripted_server",
    srcs = [
        "inheritance.cc",
        "inheritance.h",
        "scripted_server.cc",
    ],
    deps = [":json_text"],
)

cc_binary(
    name = "without_landlock",
    srcs = ["without_landlock.cc"],
)
