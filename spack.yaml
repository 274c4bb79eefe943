# spack -e . install
spack:
  repos:
    hopfuse: $env/cmake/spack_repo/hopfuse
  specs:
    - hopfuse@main # such as: hopfuse@main +mpi +cuda cuda_arch=90
  develop:
    hopfuse:
      spec: hopfuse@=main
      path: .
  concretizer:
    unify: true
