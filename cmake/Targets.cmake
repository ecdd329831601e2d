set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Most of the compile time is spent on library headers, so each folder is compiled as one unit.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(edgetop_options INTERFACE)
target_include_directories(edgetop_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(edgetop_options INTERFACE EDGETOP_VERSION="${PROJECT_VERSION}" XXH_INLINE_ALL)
target_compile_options(edgetop_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${EDGETOP_WERROR}>:-Werror>
  # g++ 12 raises these inside std::string and std::optional.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
  # And this for a file-local type in a unity build.
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
target_link_libraries(edgetop_options INTERFACE fmt::fmt Threads::Threads)
target_link_options(edgetop_options INTERFACE LINKER:--as-needed)

# A static library of the sources in one folder, less its main.cpp.
function(edgetop_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PUBLIC edgetop_options ${ARGN})
endfunction()

# For libraries whose small functions run for every key, which -O2 leaves as calls.
function(edgetop_hot)
  foreach(library IN LISTS ARGN)
    target_compile_options(${library} PRIVATE $<$<CONFIG:Release>:-O3 -fno-plt>)
  endforeach()
endfunction()

# An installed program: main.cpp of the current folder.
function(edgetop_program name)
  add_executable(${name} main.cpp)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_link_libraries(${name} PRIVATE ${ARGN})
  install(TARGETS ${name} COMPONENT ${name})
endfunction()
