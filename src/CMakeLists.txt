# One target per folder. tests/test_architecture.py holds each folder's includes to the list given here.
function(add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/plugin/[^/]*$")  # compiled against the vendor's headers by `runtimes install`
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC third_party_headers ${ARGN})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  set(folders ${folders} ${name} PARENT_SCOPE)
endfunction()

add_folder(core)
add_folder(stats core)
add_folder(accuracy core)
add_folder(report core)
add_folder(models core)
add_folder(data core)
add_folder(runtime core models)
add_folder(adapters core models runtime)
add_folder(library core data runtime adapters)

add_folder(workload core runtime)
add_folder(measure core runtime workload)
add_folder(worker core runtime adapters workload measure)
add_folder(study core stats models data accuracy runtime adapters workload measure worker)

# A page needs no other file, so the library holds its style sheet and script.
file(READ report/page/page.css page_style)
file(READ report/page/page.js page_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/page.css report/page/page.js)
configure_file(report/page/assets.cpp.in page_assets.cpp @ONLY)
target_sources(report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_assets.cpp)

set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS INFEROMETER_VERSION="${PROJECT_VERSION}")

# A plug-in shares these headers' types with the library, so any change to them makes it stale.
set(plugin_headers runtime/runtime.hpp runtime/load_log.hpp models/model.hpp core/feed.hpp core/settings.hpp
    core/operator_time.hpp ../include/inferometer/error.hpp ../include/inferometer/session.hpp ../include/inferometer/tensor.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plugin_headers})
foreach(header ${plugin_headers})
  file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/${header} header_hash)
  string(SHA256 headers_hash "${headers_hash}${header_hash}")
endforeach()
string(SUBSTRING ${headers_hash} 0 12 headers_hash)
set(plugin_stamp INFEROMETER_PLUGIN_STAMP="${PROJECT_VERSION}+${headers_hash}")
set(plugin_stamp ${plugin_stamp} PARENT_SCOPE)
set_source_files_properties(runtime/plugin.cpp PROPERTIES COMPILE_DEFINITIONS ${plugin_stamp})

add_library(inferometer SHARED)
target_link_libraries(inferometer PRIVATE ${folders} ${CMAKE_DL_LIBS} ${decoders})
target_include_directories(inferometer PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_options(inferometer PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map
                    -Wl,-Bsymbolic-functions -Wl,--no-undefined)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(inferometer_program ${cli_sources})
target_link_libraries(inferometer_program PRIVATE inferometer third_party_headers)
set_target_properties(inferometer_program PROPERTIES OUTPUT_NAME inferometer)
