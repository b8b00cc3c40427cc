# What `cmake --install` and `cpack` give: headers, both libraries, the command, a CMake package and a pkg-config file.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/reprise)

install(DIRECTORY include/reprise TYPE INCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES LICENSE README.md TYPE DOC)
if(REPRISE_BUILD_COMMAND)
  install(TARGETS reprise_command)
endif()
if(TARGET reprise_distributed)
  install(TARGETS reprise_distributed)
endif()

# Each is `reprise::reprise` in a file of its own, so that a user of the shared one needs none of our dependencies.
install(TARGETS reprise EXPORT reprise-static INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS reprise_shared EXPORT reprise-shared INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT reprise-static NAMESPACE reprise:: DESTINATION ${package_folder})
install(EXPORT reprise-shared NAMESPACE reprise:: DESTINATION ${package_folder})

set(has_collective OFF)
if(TARGET reprise_collective)
  set(has_collective ON)
  set_target_properties(reprise_collective PROPERTIES EXPORT_NAME collective)
  install(TARGETS reprise_collective EXPORT reprise-collective)
  install(EXPORT reprise-collective NAMESPACE reprise:: DESTINATION ${package_folder})
endif()

configure_file(cmake/reprise-config.cmake.in reprise-config.cmake @ONLY)
write_basic_package_version_file(reprise-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/reprise-config.cmake ${PROJECT_BINARY_DIR}/reprise-config-version.cmake
  DESTINATION ${package_folder})

# Its paths start from its own folder, so that an unpacked archive works wherever it lies.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE headers_from_libraries)
set(private_libraries "-lfmt -lz -lexpat -lzstd -ldl -pthread")
if(REPRISE_REMOTE)
  string(APPEND private_libraries " -lssl -lcrypto")
endif()
configure_file(cmake/reprise.pc.in reprise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/reprise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The Reprise authors" CACHE STRING "The maintainer that the .deb names")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Headers, the shared and the static library, and the reprise command.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # These are loaded at run time, where dpkg-shlibdeps cannot see them.
  set(any_llvm 22 21 20 19 18 17 16 15)
  list(JOIN any_llvm " | libllvm" any_llvm)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libvulkan1, libllvm${any_llvm}")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, zlib1g-dev, libexpat1-dev, libzstd-dev, libssl-dev")
  include(CPack)
endif()
