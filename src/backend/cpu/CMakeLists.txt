backsweep_sources(PkgConfig::libhwy)

# Highway includes this file again for each target, so it is compiled alone. It is always optimised, except
# under the sanitizers, where that would take minutes. On x86, GCC interleaves independent chains of
# steps only when asked; doing so across branches would spill the sparse loop's sums.
set(optimised -O3 -falign-functions=64
  "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure;-fno-sched-interblock>")
set(kernels ${PROJECT_SOURCE_DIR}/kernels/cpu/kernels.cpp)
target_sources(backsweep_library PRIVATE ${kernels})
set_source_files_properties(${kernels} TARGET_DIRECTORY backsweep_library PROPERTIES
  COMPILE_OPTIONS "$<IF:$<BOOL:${BACKSWEEP_SANITIZE}>,-Og,${optimised}>")

# Reading two arguments with one load stalls until both stores have retired, and with them the kernel before.
target_compile_options(backsweep_library PRIVATE -fno-tree-slp-vectorize)
