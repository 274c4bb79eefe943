#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'TEXT'
Usage: ./build.sh [--cuda] [test|demo|install PREFIX]

Installs what is missing (Debian and Ubuntu) and builds hopfuse and hopfuse-bench
into build/cpu/bin, or with --cuda into build/cuda/bin.

  test     also build and run the tests
  demo     also sample and aggregate a generated graph, on the GPU if there is one
  install  also install into PREFIX, with the Kokkos that it built, if any

Environment:
  Kokkos_ROOT, KokkosKernels_ROOT  where they are installed; CMAKE_PREFIX_PATH is searched too
  HOPFUSE_CUDA_ARCH                such as 80, for a Kokkos built here (default: this GPU's, else 90)
  HOPFUSE_CMAKE_ARGS               more arguments for CMake
TEXT
}

flavor=cpu action=build
while (($#)); do
  case $1 in
    --cuda) flavor=cuda ;;
    test | demo) action=$1 ;;
    install)
      [[ ${2:--} != -* ]] || { echo "build.sh: install needs a PREFIX" >&2 && exit 2; }
      action=$1 install_prefix=$(realpath -m "$2")
      shift
      ;;
    -h | --help) usage && exit 0 ;;
    *) echo "build.sh: unknown argument '$1'" >&2 && usage >&2 && exit 2 ;;
  esac
  shift
done

cd "$(dirname "${BASH_SOURCE[0]}")"
source scripts/packages.sh

command -v nvcc >/dev/null || PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
gpu_arch=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
  sed -n '1s/^\([0-9]*\)\.\([0-9]\)$/\1\2/p') || true
if [[ $action == demo && -n $gpu_arch ]]; then
  if command -v nvcc >/dev/null; then
    flavor=cuda
  else
    echo "There is a GPU but no CUDA toolkit (nvcc), so the demo runs on the CPU." >&2
  fi
fi
if [[ $flavor == cuda ]] && ! command -v nvcc >/dev/null; then
  echo "build.sh: --cuda needs the CUDA toolkit, and nvcc is not on PATH" >&2
  exit 2
fi

packages=(libhdf5-dev zlib1g-dev libfast-float-dev libcli11-dev nlohmann-json3-dev libbenchmark-dev catch2)
command -v mpicxx >/dev/null || packages+=(libopenmpi-dev openmpi-bin)
command -v c++ >/dev/null || packages+=(g++)
command -v cmake >/dev/null || packages+=(cmake)
command -v ninja >/dev/null || packages+=(ninja-build)
install_packages "${packages[@]}"

# Prints the CMake folders of a Kokkos with the flavor's backend and of its Kokkos Kernels, building
# them if none are installed.
find_kokkos() {
  local probe=build/kokkos/probe prefix=$PWD/build/kokkos/cpu wanted=OPENMP arch=
  if [[ $flavor == cuda ]]; then
    wanted=CUDA arch=${HOPFUSE_CUDA_ARCH:-${gpu_arch:-90}}
    prefix=$PWD/build/kokkos/cuda$arch
  fi
  rm -rf "$probe"
  if cmake -S cmake/probe_kokkos -B "$probe" -G Ninja "-DWANTED=$wanted" >/dev/null 2>&1; then
    cat "$probe/kokkos_dirs"
    return
  fi
  if [[ ! -d $prefix/lib/cmake/KokkosKernels ]]; then
    echo "No installed Kokkos has $wanted and Kokkos Kernels: building both from the Trilinos source package" >&2
    install_packages libopenblas-openmp-dev >&2 || return
    scripts/build_kokkos.sh "$PWD/build/kokkos" "$prefix" "$arch" >&2 || return
  fi
  printf '%s\n' "$prefix"/lib/cmake/Kokkos{,Kernels}
}

kokkos_dirs=$(find_kokkos)
bundled=
[[ $kokkos_dirs != "$PWD"/build/kokkos/* ]] || bundled=${kokkos_dirs%%/lib/cmake/Kokkos*}
mpi=OFF
command -v mpicxx >/dev/null && mpi=ON
read -ra cmake_args <<<"${HOPFUSE_CMAKE_ARGS:-}"
cmake --preset "$flavor" "-DKokkos_DIR=${kokkos_dirs%$'\n'*}" "-DKokkosKernels_DIR=${kokkos_dirs#*$'\n'}" \
  "-DHOPFUSE_BUNDLED_KOKKOS=$bundled" "-DHOPFUSE_ENABLE_MPI=$mpi" --log-level=WARNING "${cmake_args[@]}"
bin=build/$flavor/bin

case $action in
  build)
    cmake --build --preset "$flavor" --target hopfuse-cli hopfuse-bench
    [[ $mpi == OFF ]] || cmake --build --preset "$flavor" --target hopfuse-ranks-bench
    ;;
  test)
    cmake --build --preset "$flavor"
    ctest --preset "$flavor"
    ;;
  install)
    cmake --build --preset "$flavor" --target hopfuse-cli
    cmake --install "build/$flavor" --prefix "$install_prefix" >/dev/null
    echo "Installed. Configure your project with -DCMAKE_PREFIX_PATH=$install_prefix"
    ;;
  demo)
    cmake --build --preset "$flavor" --target hopfuse-cli
    mkdir -p build/demo
    set -x
    "$bin/hopfuse" generate --like arxiv -o build/demo/graph.h5
    "$bin/hopfuse" info build/demo/graph.h5
    "$bin/hopfuse" aggregate build/demo/graph.h5 --fanout 15,10 -o build/demo/out.h5
    ;;
esac
