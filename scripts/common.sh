# shellcheck shell=bash disable=SC2034
# What the other scripts share. They source this file.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/fief

# Debian's names for all that the project needs.
build_packages=(
  g++ meson ninja-build pkg-config doctest-dev nlohmann-json3-dev libasmjit-dev libboost-dev
  libboost-context-dev
  libcli11-dev libfmt-dev libgmp-dev libmpfr-dev libsecp256k1-dev libsodium-dev libssl-dev
  libuv1-dev libxxhash-dev libcurl4-openssl-dev liblmdb-dev libseccomp-dev
  libbotan-2-dev libdeflate-dev
)
lint_packages=(clang-format clang-tidy shellcheck)
test_packages=(curl iproute2 openssl)
bench_packages=(curl iproute2 time wrk)

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# Installs those of the given packages that are missing. Without Debian's tools it does nothing,
# and Meson names any library that it cannot find.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "run this as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" </dev/null
}

# Builds the given Ninja targets in build/, or everything.
build() {
  install_packages "${build_packages[@]}"
  [[ -f $root/build/build.ninja ]] || meson setup "$root/build" "$root"
  ninja -C "$root/build" -j "$(nproc)" "$@"
}
