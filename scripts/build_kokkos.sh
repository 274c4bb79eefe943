#!/usr/bin/env bash
# Builds the Kokkos and Kokkos Kernels inside the distribution's Trilinos source package, for
# machines with no others.
# Usage: build_kokkos.sh WORK_DIR PREFIX [CUDA_ARCH]
set -euo pipefail

work=$1 prefix=$2 cuda_arch=${3:-}

# apt gets a private source list and state, so the system's own stay untouched.
download() {
  local apt=$work/apt origin
  rm -rf "$apt"
  mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial" "$apt/empty"
  local options=(-qq "-oDir::State::Lists=$apt/lists" "-oDir::Cache=$apt/cache"
    "-oAPT::Sandbox::User=$(id -un)")
  # One unreachable third-party source must not stop the download.
  apt-get "${options[@]}" update || true
  for origin in Debian Ubuntu; do
    # shellcheck disable=SC2016
    apt-get "${options[@]}" indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
      'Identifier: Packages' "Origin: $origin"
  done | sort -u >"$apt/sources.list"
  if [[ ! -s $apt/sources.list ]]; then
    echo "Cannot reach a Debian or Ubuntu archive: install Kokkos, and set Kokkos_ROOT." >&2
    exit 1
  fi
  options+=("-oDir::Etc::SourceList=$apt/sources.list" "-oDir::Etc::SourceParts=$apt/empty")
  apt-get "${options[@]}" update
  (cd "$apt" && apt-get "${options[@]}" source --download-only --tar-only trilinos)
  tar -xf "$apt"/trilinos_*.orig.tar.* -C "$apt" --strip-components=2 \
    --wildcards '*/packages/kokkos/*' '*/packages/kokkos-kernels/*'
  rm -rf "$work/source"
  mkdir "$work/source"
  mv "$apt/kokkos" "$apt/kokkos-kernels" "$work/source"
  rm -rf "$apt"
}

# Kokkos 3.4 predates CUDA 12 and every GPU after Ampere. Its AMPERE80 option is retargeted.
patch_for_cuda() {
  local cuda=$1/core/src/Cuda
  sed -i "s/^default_arch=.*/default_arch=\"sm_$cuda_arch\"/" "$1/bin/nvcc_wrapper"
  sed -i "s/(AMPERE80  sm_80)/(AMPERE80 sm_$cuda_arch)/" "$1/cmake/kokkos_arch.cmake"
  if ((cuda_arch > 86)); then
    sed -i "s/case 86: return 8;/case 86: case $cuda_arch: return 8;/" \
      "$cuda/Kokkos_Cuda_BlockSize_Deduction.hpp"
  fi
  # The prefetch serves managed memory, which hopfuse does not use.
  sed -i '/CUDA_SAFE_CALL(cudaMemPrefetchAsync/,+1d' "$cuda/Kokkos_CudaSpace.cpp"
  sed -i 's/^#ifdef KOKKOS_ENABLE_CUDA$/#if 0/' "$cuda/Kokkos_Cuda_Half.hpp"
}

mkdir -p "$work"
[[ -d $work/source/kokkos-kernels ]] || download
tree=$(mktemp -d "$work/tree.XXXXXX")
trap 'rm -rf "$tree"' EXIT
cp -r "$work"/source/* "$tree"
log=$work/build.log
rm -rf "$prefix" "$log"

# Usage: install_package FOLDER OPTION...
install_package() {
  local package=$tree/$1
  shift
  # GCC 13 no longer includes <cstdint> on the side.
  if ! { cmake -S "$package" -B "$package-build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_STANDARD=17 -DCMAKE_POSITION_INDEPENDENT_CODE=ON "-DCMAKE_CXX_FLAGS=-include stdint.h" \
    "-DCMAKE_INSTALL_PREFIX=$prefix" -DCMAKE_INSTALL_LIBDIR=lib "$@" &&
    cmake --build "$package-build" --target install; } >>"$log" 2>&1; then
    tail -n 40 "$log" >&2
    rm -rf "$prefix"
    exit 1
  fi
  install -Dm 644 "$package/LICENSE" "$prefix/share/doc/${package##*/}/LICENSE"
}

kokkos=(-DKokkos_ENABLE_SERIAL=ON -DKokkos_ENABLE_OPENMP=ON)
kernels=("-DKokkos_ROOT=$prefix" -DKokkosKernels_ADD_DEFAULT_ETI=OFF
  -DKokkosKernels_ENABLE_TPL_BLAS=ON -DBLAS_LIBRARIES=openblas)
if [[ -n $cuda_arch ]]; then
  patch_for_cuda "$tree/kokkos"
  kokkos+=(-DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON -DKokkos_ARCH_AMPERE80=ON
    "-DCMAKE_CXX_COMPILER=$tree/kokkos/bin/nvcc_wrapper")
  kernels+=("-DCMAKE_CXX_COMPILER=$prefix/bin/nvcc_wrapper" -DKokkosKernels_ENABLE_TPL_CUBLAS=ON
    -DKokkosKernels_ENABLE_TPL_CUSPARSE=OFF)
fi
install_package kokkos "${kokkos[@]}"
install_package kokkos-kernels "${kernels[@]}"
