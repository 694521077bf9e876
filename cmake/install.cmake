# A wheel unpacks to the same layout as `cmake --install`: bin/, lib/, include/ and share/ under one prefix.
include(CMakePackageConfigHelpers)
# The program is among the wheel's data, not its scripts, so that auditwheel finds the library from it.
if(SKBUILD)
  set(prefix ${SKBUILD_DATA_DIR})
else()
  set(prefix .)
  install(DIRECTORY python/inferometer
          DESTINATION lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
          PATTERN __pycache__ EXCLUDE)
endif()

set_target_properties(inferometer_program PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(inferometer PROPERTIES INSTALL_RPATH "$ORIGIN/inferometer")
# A linker with a sysroot looks for the library's own dependencies only inside that sysroot.
target_link_options(inferometer_program PRIVATE LINKER:-rpath-link,${dependencies}/lib)
install(TARGETS inferometer_program DESTINATION ${prefix}/bin)
install(TARGETS inferometer DESTINATION ${prefix}/lib)
install(DIRECTORY include/inferometer DESTINATION ${prefix}/include)

# Wheels hold no links, so each bundled library is installed as one file under its soname.
set(bundled libexpat.so.1 libturbojpeg.so.0 libjpeg.so.8 libwebp.so.7 libwebpdemux.so.2 libsharpyuv.so.0)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND bundled libexif.so.12 libsndfile.so.1 libFLAC.so.14 libmp3lame.so.0 libmpg123.so.0 libogg.so.0
       libopus.so.0 libvorbis.so.0.4.9 libvorbisenc.so.2.0.12)
endif()
foreach(soname ${bundled})
  file(REAL_PATH ${dependencies}/lib/${soname} file)
  install(PROGRAMS ${file} DESTINATION ${prefix}/lib/inferometer RENAME ${soname})
endforeach()
# A prefix given as INFEROMETER_DEPENDENCIES need not have these.
install(DIRECTORY ${dependencies}/licenses DESTINATION ${prefix}/share/inferometer OPTIONAL)

# The program prints these itself, so a cross-build has them only if it can run the program.
function(install_page topic folder name)
  set(file ${PROJECT_BINARY_DIR}/${topic}_page)
  add_custom_command(OUTPUT ${file}.txt DEPENDS inferometer_program inferometer VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E env --unset=INFEROMETER_PLUGINS ${CMAKE_CROSSCOMPILING_EMULATOR}
                             $<TARGET_FILE:inferometer_program> help ${topic} > ${file}.txt)
  add_custom_target(${topic}_page ALL DEPENDS ${file}.txt)
  install(FILES ${file}.txt DESTINATION ${prefix}/share/${folder} RENAME ${name})
endfunction()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  install_page(bash bash-completion/completions inferometer)
  install_page(zsh zsh/site-functions _inferometer)
  install_page(fish fish/vendor_completions.d inferometer.fish)
  install_page(man man/man1 inferometer.1)
else()
  message(STATUS "Completions and the manual page are left out: `inferometer help bash|zsh|fish|man` prints them")
endif()

# What `runtimes install` needs to compile a plug-in.
include(${CMAKE_CURRENT_LIST_DIR}/install_plugin_sources.cmake)

write_basic_package_version_file(inferometer-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/inferometer-config.cmake ${PROJECT_BINARY_DIR}/inferometer-config-version.cmake
        DESTINATION ${prefix}/lib/cmake/inferometer)
