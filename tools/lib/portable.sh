# shellcheck shell=bash
# Builds a program that needs glibc alone. Run from the checkout's root, after packages.sh.

# Debian 12 has no archive of simdjson, so this compiles one from the source package of the version
# that is installed. It needs no root, and changes none of the system's package lists.
build_simdjson_archive() (
  local archive=$1 sources site suite
  install_packages "Linking simdjson statically" dpkg-dev xz-utils
  sources=$(mktemp -d)
  trap 'rm -rf "$sources"' EXIT
  cd "$sources" || exit
  mkdir -p lists/partial
  # shellcheck disable=SC2016  # apt expands these.
  local targets=(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Component: main' 'Identifier: Packages')
  suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  site=$("${targets[@]}" | awk -v suite="$suite" '$2 == suite { print $1; exit }')
  echo "deb-src $site $suite main" >sources.list
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$sources/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$sources/lists" -o "Dir::Cache=$sources" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" source "simdjson=$(dpkg-query --show --showformat='${source:Version}' libsimdjson-dev)"
  g++ -std=c++17 -O3 -DNDEBUG -fPIE -c simdjson-*/singleheader/simdjson.cpp
  ar rcs "$archive" simdjson.o
)

# The linker takes the first folder that has a library in either form, and this one has only archives.
build_portable() {
  local folder=$PWD/.cache/archives name
  tools/setup --build-only
  mkdir -p "$folder"
  for name in libstdc++.a libatomic.a; do ln -sf "$(g++ -print-file-name=$name)" "$folder/$name"; done
  name=$(g++ -print-file-name=libsimdjson_static.a)
  if [[ -f $name ]]; then
    ln -sf "$name" "$folder/libsimdjson.a"
  elif [[ -z $(find "$folder/libsimdjson.a" -cnewer /usr/include/simdjson.h 2>/dev/null) ]]; then
    build_simdjson_archive "$folder/libsimdjson.a"
  fi
  bazel build --linkopt="-L$folder" --linkopt=-static-libgcc //:understudy

  if readelf --dynamic bazel-bin/understudy | grep NEEDED | grep -vE '\[(libc|libm|ld-linux[^.]*)\.so'; then
    echo "The program must need glibc alone, but needs the libraries above." >&2
    return 1
  fi
}

# The licences of all that is linked in.
third_party_notices() {
  local package
  for package in libabsl-dev libc-ares-dev libcli11-dev libgrpc-dev libprotobuf-dev libre2-dev \
    libsimdjson-dev libssl-dev libtomlplusplus-dev libuv1-dev libzstd-dev nlohmann-json3-dev \
    zlib1g-dev "$(llhttp_package)"; do
    printf '======== %s\n\n' "${package%-dev}"
    cat "/usr/share/doc/$package/copyright"
  done
}
