"""One source file, built with each of the two drivers."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")

def fuzz_target(name, deps):
    """Makes the test NAME_test, and the libFuzzer program NAME_fuzzer.

    Args:
      name: NAME.cc defines the functions of target.h.
      deps: The code under test.
    """
    srcs = [name + ".cc"]
    deps = deps + [":target", "//core/base", "//shells/testing/kinds"]
    cc_test(name = name + "_test", srcs = srcs, deps = deps + [":seeded_driver"])
    cc_binary(
        name = name + "_fuzzer",
        srcs = srcs,
        deps = deps + [":libfuzzer_driver"],
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],  # It links only under --config=fuzz.
    )
