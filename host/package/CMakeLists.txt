# What `cmake --install` and CPack deliver besides the plugins. The folders are fixed, and not
# GNUInstallDirs', since the program finds them from its own place (base/installation.c). The build
# tree gets the same lib/cmake/feint and share/feint, so that it serves as an installation.
include(CMakePackageConfigHelpers)

install(TARGETS feint feint_headers EXPORT feint RUNTIME DESTINATION bin
        INCLUDES DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/feint DESTINATION include)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/feint)
foreach(folder pipelines host/scaffold/templates host/attribute/attributes host/explain/pages)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/feint/${name} SYMBOLIC)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION share/feint PATTERN runs EXCLUDE)
endforeach()

set(package ${PROJECT_BINARY_DIR}/lib/cmake/feint)
file(MAKE_DIRECTORY ${package})
foreach(file feint-config.cmake ${PROJECT_SOURCE_DIR}/plugins/add_plugin.cmake
             ${PROJECT_SOURCE_DIR}/plugins/exports.map)
  configure_file(${file} ${package}/ COPYONLY)
  install(FILES ${file} DESTINATION lib/cmake/feint)
endforeach()
write_basic_package_version_file(${package}/feint-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${package}/feint-config-version.cmake DESTINATION lib/cmake/feint)
export(EXPORT feint NAMESPACE feint:: FILE ${package}/feint-targets.cmake)
install(EXPORT feint NAMESPACE feint:: FILE feint-targets.cmake DESTINATION lib/cmake/feint)

configure_file(feint.pc.in feint.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/feint.pc DESTINATION lib/pkgconfig)

add_custom_command(OUTPUT feint.1 DEPENDS feint feint.1.in write_man_page.cmake
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:feint> -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=feint.1 -P ${CMAKE_CURRENT_SOURCE_DIR}/write_man_page.cmake VERBATIM)
add_custom_target(man-page ALL DEPENDS feint.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/feint.1 DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME feint)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/feint)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/feint OPTIONAL)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/feint RENAME copyright)
