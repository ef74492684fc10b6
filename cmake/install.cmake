# Installs all that is Headgate's own. The program looks for its libraries in ../lib, so the prefix
# is a conda environment that has them, or scripts/package puts them there.

# $HEADGATE_BINARY names a program, with its modules beside it, to take in place of this build's.
install(CODE "
  set(built \"$<TARGET_FILE:headgate>\")
  set(strip \"${CMAKE_STRIP}\")")
install(CODE [[
  if(DEFINED ENV{HEADGATE_BINARY})
    set(built "$ENV{HEADGATE_BINARY}")
  endif()
  set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")

  # Written by the program in its first place, where it is sure to find its libraries.
  function(install_completion shell file)
    cmake_path(GET file PARENT_PATH folder)
    file(MAKE_DIRECTORY "${prefix}/share/${folder}")
    execute_process(COMMAND "${built}" completion ${shell}
      OUTPUT_FILE "${prefix}/share/${file}" COMMAND_ERROR_IS_FATAL ANY)
  endfunction()
  install_completion(bash bash-completion/completions/headgate)
  install_completion(zsh zsh/site-functions/_headgate)
  install_completion(fish fish/vendor_completions.d/headgate.fish)

  # install(TARGETS) would keep the search path that conda-forge's compiler adds by itself.
  function(install_binary from to)
    execute_process(COMMAND "${strip}" -o "${prefix}/${to}" "${from}" COMMAND_ERROR_IS_FATAL ANY)
    file(RPATH_SET FILE "${prefix}/${to}" NEW_RPATH "$ORIGIN/../lib")
  endfunction()
  file(MAKE_DIRECTORY "${prefix}/bin" "${prefix}/lib")
  install_binary("${built}" bin/headgate)
  cmake_path(GET built PARENT_PATH beside)
  file(GLOB modules RELATIVE "${beside}" "${beside}/libheadgate_*.so")
  foreach(module ${modules})
    install_binary("${beside}/${module}" lib/${module})
  endforeach()
]])

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/headgate)
install(FILES deploy/headgate.service DESTINATION share/headgate/deploy)
install(DIRECTORY docs examples DESTINATION share/headgate USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE PATTERN headgate-data EXCLUDE)
