# Parsing and instantiating the standard library takes most of a small file's compile time. So its headers are
# precompiled, and the files of each folder are compiled as one batch. A precompiled header serves one set of flags.
file(CONFIGURE OUTPUT no_code.cpp CONTENT "")
function(add_level name)
  add_library(${name}_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/no_code.cpp)
  target_link_libraries(${name}_headers PRIVATE third_party_headers)
  target_compile_options(${name}_headers PRIVATE -fno-semantic-interposition ${ARGN})
  target_precompile_headers(${name}_headers PRIVATE <algorithm> <charconv> <chrono> <cmath> <filesystem> <fmt/base.h>
                            <functional> <map> <memory> <optional> <ranges> <set> <span> <variant> <vector>)
endfunction()
add_level(optimised)
add_level(unoptimised -O0)

# Each folder is one target. tests/test_architecture.py holds its includes to the list given here.
function(add_folder name level)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/plugin/[^/]*$")  # compiled against the vendor's headers by `runtimes install`
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC third_party_headers ${ARGN})
  target_compile_options(${name} PRIVATE $<TARGET_PROPERTY:${level}_headers,COMPILE_OPTIONS>)
  target_precompile_headers(${name} REUSE_FROM ${level}_headers)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set(folders ${folders} ${name} PARENT_SCOPE)
endfunction()

add_folder(core optimised)
add_folder(stats optimised)
add_folder(accuracy optimised)
add_folder(models optimised)
add_folder(data optimised)
add_folder(runtime optimised models)
add_folder(adapters optimised models runtime)
add_folder(workload optimised runtime)
add_folder(measure optimised runtime workload)
add_folder(worker optimised models runtime adapters workload measure)
add_folder(job optimised accuracy models data runtime adapters measure)
add_folder(study optimised stats models data accuracy runtime adapters workload measure worker result job)
add_folder(library optimised models data runtime adapters worker job study)

# Optimising doubles a folder's compile time, and gains little in code that only writes results or passes jobs on.
# These folders come last, since the linker keeps the first copy of a template that several folders use.
add_folder(result unoptimised measure)
add_folder(views unoptimised models result job)

# A page needs no other file, so the library holds its style sheet and script.
file(READ views/page/page.css page_style)
file(READ views/page/page.js page_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS views/page/page.css views/page/page.js)
configure_file(views/page/assets.cpp.in page_assets.cpp @ONLY)
target_sources(views PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_assets.cpp)

# A Python worker needs no package of ours, so the library holds the drivers' source.
file(GLOB drivers CONFIGURE_DEPENDS adapters/*/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${drivers})
foreach(driver ${drivers})
  cmake_path(GET driver STEM module)
  file(READ ${driver} source)
  string(APPEND python_modules "{\"${module}\", R\"source(${source})source\"},\n")
endforeach()
configure_file(adapters/python/modules.cpp.in python_modules.cpp @ONLY)
target_sources(adapters PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/python_modules.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/python_modules.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# fmt's implementation must be seen before any use of it.
set_source_files_properties(core/text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS INFEROMETER_VERSION="${PROJECT_VERSION}")
set_source_files_properties(runtime/plugin.cpp PROPERTIES COMPILE_DEFINITIONS ${plugin_stamp_definition})
set_source_files_properties(worker/stamp.cpp PROPERTIES COMPILE_DEFINITIONS INFEROMETER_WORKER_STAMP="${worker_stamp}")

add_library(inferometer SHARED)
target_link_libraries(inferometer PRIVATE ${folders} ${CMAKE_DL_LIBS} ${decoders})
target_include_directories(inferometer PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_options(inferometer PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map
                    -Wl,-Bsymbolic-functions -Wl,--no-undefined)

set(folders)
add_folder(cli optimised worker result job study views compat remote suite)
add_folder(compat unoptimised stats models runtime result job study views)
add_folder(remote unoptimised data runtime measure worker result job study views)
add_folder(suite unoptimised runtime measure worker result job study views remote)
# These folders have no inner loops over elements, so the first level of optimisation is enough, and it compiles sooner.
foreach(folder models adapters job study library cli)
  target_compile_options(${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_executable(inferometer_program)
target_link_libraries(inferometer_program PRIVATE ${folders} inferometer)
set_target_properties(inferometer_program PROPERTIES OUTPUT_NAME inferometer)
