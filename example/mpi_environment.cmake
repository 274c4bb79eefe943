# So that tests under Open MPI also run as root, on fewer cores than ranks, and without ssh.
set(mpi_environment
  OMP_NUM_THREADS=1 OMP_PROC_BIND=false
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_plm_rsh_agent=false OMPI_MCA_odls_base_sigkill_timeout=0)
# A sanitizer would report Open MPI's own leaks.
list(APPEND mpi_environment LSAN_OPTIONS=detect_leaks=0)
