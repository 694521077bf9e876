add_library(doubling MODULE doubling.cpp)
target_link_libraries(doubling PRIVATE third_party_headers)
add_dependencies(test-programs doubling)
