# Defines tonegraph::shared and tonegraph::static. The package can be moved as a whole.
if(TARGET tonegraph::shared)
  return()
endif()
get_filename_component(_tonegraph_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(tonegraph::shared SHARED IMPORTED)
set_target_properties(tonegraph::shared PROPERTIES
  IMPORTED_LOCATION "${_tonegraph_prefix}/lib/libtonegraph_c${CMAKE_SHARED_LIBRARY_SUFFIX}"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${_tonegraph_prefix}/include")

add_library(tonegraph::static STATIC IMPORTED)
set_target_properties(tonegraph::static PROPERTIES
  IMPORTED_LOCATION "${_tonegraph_prefix}/lib/libtonegraph_c.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_tonegraph_prefix}/include"
  INTERFACE_LINK_LIBRARIES "@SYSTEM_LIBRARIES@")

unset(_tonegraph_prefix)
