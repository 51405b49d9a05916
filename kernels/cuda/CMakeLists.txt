option(FEINT_CUDA "Build the cuda back end and the nccl collective if the toolkit is present" ON)
set(FEINT_CUDA_ARCHITECTURES 75 80 90 CACHE STRING
    "Compute capabilities to build machine code for; the first is also kept as PTX")

if(NOT FEINT_CUDA)
  message(STATUS "CUDA: turned off")
  return()
endif()
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cublas)
  message(STATUS "CUDA: no toolkit of version 12 or later with cuBLAS, so no cuda back end")
  return()
endif()
message(STATUS "CUDA: toolkit ${CUDAToolkit_VERSION}, architectures ${FEINT_CUDA_ARCHITECTURES}")

# nvcc only compiles the kernels; all that calls them is C, so CMake needs no second language.
list(GET FEINT_CUDA_ARCHITECTURES 0 oldest)
set(flags -O2 -lineinfo -I${PROJECT_SOURCE_DIR}/include
          -gencode=arch=compute_${oldest},code=compute_${oldest}
          -Xcompiler=-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics
          -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
foreach(architecture IN LISTS FEINT_CUDA_ARCHITECTURES)
  list(APPEND flags -gencode=arch=compute_${oldest},code=sm_${architecture})
endforeach()
if(FEINT_WERROR)
  list(APPEND flags -Werror=all-warnings) # so a kernel that spills registers fails the build
endif()

file(GLOB kernels CONFIGURE_DEPENDS *.cu)
foreach(kernel IN LISTS kernels)
  cmake_path(GET kernel STEM name)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${kernel} DEPFILE ${name}.d
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} -MD -MF ${name}.d -c ${kernel} -o ${name}.o
    COMMENT "Building CUDA kernels ${name}.cu" VERBATIM)
  list(APPEND objects ${name}.o)
endforeach()

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_include_directories(cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

# The shared runtime, so that the back end and the collective have one between them.
add_library(cuda_runtime INTERFACE)
target_link_libraries(cuda_runtime INTERFACE cuda_headers ${CUDA_cudart_LIBRARY})

add_library(cuda_kernels STATIC ${objects})
set_target_properties(cuda_kernels PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(cuda_kernels INTERFACE cuda_runtime)
