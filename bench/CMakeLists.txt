add_executable(bare_loop bare_loop.c)
target_link_libraries(bare_loop PRIVATE third_party_headers ${CMAKE_DL_LIBS})
add_dependencies(test-programs bare_loop)

add_executable(loop_cost loop_cost.cpp)
target_link_libraries(loop_cost PRIVATE inferometer third_party_headers)
add_dependencies(test-programs loop_cost)

add_executable(error_rate error_rate.cpp ../tests/unit/fake_machine.cpp)
target_include_directories(error_rate PRIVATE ../tests/unit)
target_compile_definitions(error_rate PRIVATE DOCTEST_CONFIG_DISABLE)
target_link_libraries(error_rate PRIVATE inferometer third_party_headers)
add_dependencies(test-programs error_rate)
