# Embeds each model's weights file in the library, and rebuilds when the file changes.
set(embedding_source cpp/src/models/embedded_weights.cpp)
foreach(model fast accurate)
  set(weights ${PROJECT_SOURCE_DIR}/cpp/src/models/${model}.weights)
  file(SIZE ${weights} weights_size)
  string(TOUPPER POPOUT_${model} prefix)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${weights})
  set_property(SOURCE ${embedding_source} APPEND PROPERTY OBJECT_DEPENDS ${weights})
  set_property(SOURCE ${embedding_source} APPEND PROPERTY COMPILE_DEFINITIONS
    "${prefix}_PATH=\"${weights}\"" ${prefix}_SIZE=${weights_size})
endforeach()
# Link-time optimization cannot see a symbol that is defined in assembly.
set_property(SOURCE ${embedding_source} PROPERTY COMPILE_OPTIONS -fno-lto)
