add_library(cuda_stand_in SHARED machine.cpp runtime_api.cpp driver_api.cpp nvml.cpp)
set_target_properties(cuda_stand_in PROPERTIES UNITY_BUILD ON CXX_VISIBILITY_PRESET default)
add_dependencies(test-programs cuda_stand_in)
