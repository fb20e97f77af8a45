filegroup(
    name = "scenarios",
    srcs = glob(["**/*.txt"]),
    visibility = ["//shells/testing/scenario:__pkg__"],
)
