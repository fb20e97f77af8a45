# shellcheck shell=bash
# Builds the program for a package: fully static, or for another CPU, or both. Run from the
# checkout's root, after packages.sh. What it fetches and compiles stays in .cache/packaging.
# shellcheck disable=SC2154  # tools/package sets cpu and scratch, and packages.sh libraries.

# The decoders of libcurl, beside zstd.
decoders=(libbrotli-dev zlib1g-dev)

# Sets `triplet` and `sysroot` for $cpu. For this machine's own, the sysroot is the system.
prepare_toolchain() {
  tools/setup --build-only
  install_packages "Packaging" dpkg-dev "${decoders[@]}"
  triplet=$(dpkg-architecture --host-arch "$cpu" --query DEB_HOST_GNU_TYPE 2>/dev/null)
  cache=$PWD/.cache/packaging/$cpu
  sysroot=
  mkdir -p "$cache"
  [[ $cpu != "$(dpkg --print-architecture)" ]] || return 0

  install_packages "Building for $cpu" "g++-${triplet//_/-}"
  sysroot=$cache/sysroot
  rm -rf "$sysroot"
  unpack_packages "$sysroot" "$cpu" "${libraries[@]}" "${decoders[@]}"
  # Bazel finds all that it needs from a compiler, but takes no argument with it.
  printf '#!/bin/sh\nexec %s-gcc --sysroot=%q "$@"\n' "$triplet" "$sysroot" >"$cache/gcc"
  chmod +x "$cache/gcc"
}

build_libcurl() {
  ./configure --quiet --host="$triplet" CC="$triplet-gcc --sysroot=$sysroot/" CFLAGS='-O2 -fPIE' \
    PKG_CONFIG=false --disable-shared --with-openssl --with-zlib --with-brotli --with-zstd \
    --without-{ca-bundle,ca-path,libpsl,libidn2,nghttp2,librtmp,libgsasl} --with-random=/dev/urandom \
    --disable-{dict,file,ftp,gopher,imap,ldap,ldaps,mqtt,pop3,rtsp,smb,smtp,telnet,tftp} \
    --disable-{alt-svc,doh,hsts,manual,netrc,openssl-auto-load-config}
  make --silent --jobs "$(nproc)" --directory lib >/dev/null
  cp lib/.libs/libcurl.a "$1"
}

build_libsimdjson() {
  "$triplet-g++" -std=c++17 -O3 -DNDEBUG -fPIE -c singleheader/simdjson.cpp
  ar rcs "$1" simdjson.o
}

# from_source NAME: compiles libNAME.a from Debian's source package, with its security updates.
from_source() (
  local name=$1 sources=$scratch/sources archive=$cache/archives/lib$1.a
  mkdir -p "$sources" "$cache/archives"
  cd "$sources" || exit
  private_apt "$sources/apt" "$cpu" source --download-only "$name"
  { cat "$name"_*.dsc && declare -f "build_lib$name"; } >recipe
  ! cmp -s recipe "$archive.recipe" || return 0
  dpkg-source -q --no-check --extract "$name"_*.dsc "$name"
  (cd "$name" && "build_lib$name" "$archive")
  cp recipe "$archive.recipe"
)

# build_program [--static]: for $cpu, into $scratch/understudy.
build_program() {
  local options=()
  if [[ ${1:-} == --static ]]; then
    install_packages "Linking statically" make xz-utils
    # Debian's own archive of libcurl needs thirty libraries, and Debian 12 has none of simdjson.
    from_source curl
    from_source simdjson
    options+=(--config=static "--linkopt=-L$cache/archives")
  fi
  if [[ -n $sysroot ]]; then
    options+=("--repo_env=CC=$cache/gcc" "--platform_suffix=$cpu")
  fi
  # Bazel does not look into the system's archives, so their digest tells it when to link again.
  options+=("--linkopt=-DARCHIVES=$(find "$sysroot/usr/lib/$triplet" "$cache" -maxdepth 2 -name 'lib*.a' -type f -print0 |
    sort -z | xargs -0 cat | cksum | cut -d' ' -f1)")
  bazel build "${options[@]}" --symlink_prefix=bazel-package- //:understudy
  "$triplet-strip" -o "$scratch/understudy" bazel-package-bin/understudy
}

# third_party_notices [--static]: the licences of all that is linked in, in full.
third_party_notices() {
  local linked=("${libraries[@]}" libc-ares-dev libxxhash0 zlib1g-dev) package files=() licence
  if [[ ${1:-} == --static ]]; then
    linked+=(libbrotli-dev libc6 libstdc++6)
    echo "This program holds the following libraries of Debian $(release_name), unchanged. \`apt-get source\`"
    echo "fetches their sources. The GNU C Library is under the LGPL: to link the program with another"
    echo "version of it, run tools/package in understudy's source on a system that has that version."
    echo
  fi
  for package in "${linked[@]}"; do
    files+=("/usr/share/doc/$package/copyright")
    printf '======== %s\n\n' "${package%-dev}"
    cat "${files[-1]}"
  done
  # Debian's notices only point to these.
  for licence in $(grep -ohE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "${files[@]}" |
    xargs realpath --canonicalize-existing --quiet | sort -u); do
    printf '======== %s\n\n' "${licence##*/}"
    cat "$licence"
  done
}
