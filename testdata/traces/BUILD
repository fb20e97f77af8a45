filegroup(
    name = "traces",
    srcs = glob(["**/*.trace"]),
    visibility = ["//visibility:public"],
)
