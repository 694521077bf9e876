# The toolchain file of tools/dist.py, which sets these two variables and puts the compilers in that prefix.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES INFEROMETER_ARCHITECTURE INFEROMETER_TOOLCHAIN)

if(INFEROMETER_ARCHITECTURE STREQUAL aarch64)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR aarch64)
  set(INFEROMETER_CONDA_PLATFORM linux-aarch64)
else()
  # -O2 implies these and they do nothing here at -O1, but one precompiled header serves both only if they agree.
  set(CMAKE_CXX_FLAGS_INIT "-munroll-only-small-loops -mvzeroupper")
endif()
set(CMAKE_C_COMPILER ${INFEROMETER_TOOLCHAIN}/bin/${INFEROMETER_ARCHITECTURE}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${INFEROMETER_TOOLCHAIN}/bin/${INFEROMETER_ARCHITECTURE}-conda-linux-gnu-g++)

# The stand-in comes before the static C++ library, which gives only what the stand-in lacks and exports none of it.
# glibc 2.28 has threads and dlopen in libraries of their own.
set(CMAKE_CXX_STANDARD_LIBRARIES
    "\"${INFEROMETER_TOOLCHAIN}/cxx_runtime.so\" -static-libstdc++ -Wl,--exclude-libs,ALL -pthread -ldl")
