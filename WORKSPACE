workspace(name = "understudy")

load("//tools/bazel:offline.bzl", "offline_rule_stubs")
load("//tools/bazel:system_library.bzl", "system_library", "system_sources", "system_tools")

offline_rule_stubs()

system_library(
    name = "abseil",
    apt = "libabsl-dev",
    targets = {
        "status": ["absl_statusor"],
        "strings": [
            "absl_strings",
            "absl_str_format",
        ],
        "time": ["absl_time"],
    },
)

system_library(
    name = "protobuf",
    apt = "libprotobuf-dev",
    targets = {"protobuf": ["protobuf"]},
)

system_library(
    name = "grpc",
    apt = "libgrpc++-dev",
    targets = {
        "grpc++": [
            "-lgrpc++_reflection",
            # Its socket is local, and TLS and xDS would double the work of every start.
            "grpc++_unsecure",
            # Its pkg-config file leaves these four out.
            "-laddress_sorting",
            "-lupb",
            "libcares",
            "zlib",
            "protobuf",
            # For the parts of Abseil that it needs on Debian 13.
            "re2",
        ],
    },
)

system_library(
    name = "json",
    apt = "nlohmann-json3-dev",
    targets = {"json": ["nlohmann_json"]},
)

system_library(
    name = "simdjson",
    apt = "libsimdjson-dev",
    targets = {"simdjson": ["-lsimdjson"]},
)

system_library(
    name = "libuv",
    apt = "libuv1-dev",
    targets = {"libuv": ["libuv-static"]},
)

system_library(
    name = "re2",
    apt = "libre2-dev",
    targets = {"re2": ["re2"]},
)

system_library(
    name = "cli11",
    apt = "libcli11-dev",
    targets = {"cli11": ["CLI11"]},
)

# Its headers alone are used, so that the program needs no further library to run.
system_library(
    name = "tomlplusplus",
    apt = "libtomlplusplus-dev",
    targets = {"tomlplusplus": []},
)

system_library(
    name = "openssl",
    apt = "libssl-dev",
    targets = {"crypto": ["libcrypto"]},
)

system_library(
    name = "googletest",
    apt = "libgmock-dev",
    targets = {
        "gtest": ["gmock"],
        "gtest_main": ["gmock_main"],
    },
)

system_sources(
    name = "llhttp",
    headers = "/usr/share/include/llhttp",
    sources = "/usr/share/llhttp",
)

system_tools(
    name = "proto_tools",
    apt = "protobuf-compiler protobuf-compiler-grpc",
    tools = [
        "grpc_cpp_plugin",
        "protoc",
    ],
)
