from pathlib import Path

from spack.package import (
    cache_extra_test_sources,
    conflicts,
    depends_on,
    license,
    requires,
    run_after,
    variant,
    version,
    which,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Hopfuse(CMakePackage, CudaPackage):
    """Fused neighbour sampling and aggregation for graph neural networks, on Kokkos."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    test_requires_compiler = True

    license("MIT")
    version("main", branch="main")

    variant("openmp", default=True, description="Run on OpenMP as well as Serial")
    variant("hdf5", default=True, description="Build hopfuse::io and the hopfuse program")
    variant("mpi", default=False, description="Build hopfuse::dist")
    variant("shared", default=True, description="Build shared libraries")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type=("build", "test"))

    depends_on("kokkos@4.7: +serial")
    depends_on("kokkos +openmp", when="+openmp")
    depends_on("kokkos +pic", when="+shared")
    # Without these back ends the models' dense products are several times slower.
    depends_on("kokkos-kernels@4.7: +serial +blas")
    depends_on("kokkos-kernels +openmp", when="+openmp")
    depends_on("kokkos-kernels +cublas", when="+cuda")

    # hopfuse compiles its kernels for every backend that Kokkos has.
    depends_on("kokkos ~cuda", when="~cuda")
    depends_on("kokkos ~cmake_lang ~rocm ~sycl")
    depends_on("cuda@12:", when="+cuda")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos +cuda cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
        depends_on(f"kokkos-kernels +cuda cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
    conflicts("cuda_arch=none", when="+cuda", msg="Name the GPU, as in cuda_arch=90")
    depends_on("kokkos +wrapper", when="+cuda %gcc")
    requires("^kokkos +cuda_lambda", when="+cuda ^kokkos@:4")

    depends_on("mpi", when="+mpi")
    depends_on("hdf5@1.10:", when="+hdf5")
    depends_on("hdf5 ~mpi", when="+hdf5 ~mpi")
    depends_on("zlib-api", when="+hdf5")
    depends_on("cli11@2:", type="build", when="+hdf5")
    depends_on("fast-float", type="build", when="+hdf5")
    depends_on("nlohmann-json@3:", type="build", when="+hdf5")
    depends_on("catch2", type="test")

    def compiler_args(self) -> list[str]:
        if not self.spec.satisfies("+cuda"):
            return []
        return [self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx)]

    def cmake_args(self) -> list[str]:
        return [
            *self.compiler_args(),
            self.define("Kokkos_ROOT", self.spec["kokkos"].prefix),
            self.define("KokkosKernels_ROOT", self.spec["kokkos-kernels"].prefix),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("HOPFUSE_ENABLE_IO", "hdf5"),
            self.define_from_variant("HOPFUSE_BUILD_CLI", "hdf5"),
            self.define_from_variant("HOPFUSE_ENABLE_MPI", "mpi"),
            self.define("HOPFUSE_BUILD_TESTS", self.run_tests),
            self.define("HOPFUSE_BUILD_BENCHMARKS", False),
        ]

    @run_after("install")
    def keep_examples(self) -> None:
        cache_extra_test_sources(self, ["example"])

    def test_examples(self) -> None:
        """Build the examples against the installed package, and run them."""
        source = str(Path(self.test_suite.current_test_cache_dir, "example"))
        cmake = which(self.spec["cmake"].prefix.bin.cmake, required=True)
        ctest = which(self.spec["cmake"].prefix.bin.ctest, required=True)
        prefixes = [str(spec.prefix) for spec in self.spec.traverse(deptype="link")]
        search = self.define("CMAKE_PREFIX_PATH", prefixes)
        cmake("-S", source, "-B", "build", search, *self.compiler_args())
        cmake("--build", "build")
        ctest("--test-dir", "build", "--output-on-failure", "--no-tests=error")
