# The code that runs on several threads, compiled again for ThreadSanitizer. Not every toolchain has that, so only
# .ci/run builds it.
file(GLOB threaded CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/measure/*.cpp ${PROJECT_SOURCE_DIR}/src/workload/*.cpp)
foreach(source worker/hosted_subject worker/instance runtime/loaded_model runtime/load_log)
  list(APPEND threaded ${PROJECT_SOURCE_DIR}/src/${source}.cpp)
endforeach()
add_executable(thread_check thread_check.cpp ${threaded})
target_compile_options(thread_check PRIVATE -fsanitize=thread -g1)
target_link_options(thread_check PRIVATE -fsanitize=thread)
target_link_libraries(thread_check PRIVATE inferometer third_party_headers)
