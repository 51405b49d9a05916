add_library(oracle_rig STATIC rig.c stored.c)
target_link_libraries(oracle_rig PUBLIC test_support)

foreach(name IN ITEMS agreement bert checkpoints explainers families heads models prefixes pretrained)
  add_cmocka_test(oracle-${name} ${name}.c)
  target_link_libraries(test-oracle-${name} PRIVATE oracle_rig)
endforeach()

add_cmocka_test(oracle-decoding decoding.c uncached.c)
target_link_libraries(test-oracle-decoding PRIVATE oracle_rig)

add_cmocka_test(oracle-explanations explanations.c)

add_cmocka_test(oracle-weight_files weight_files.c)
target_link_libraries(test-oracle-weight_files PRIVATE oracle_rig)

add_library(oracle_encoding STATIC encoding.c)
target_link_libraries(oracle_encoding PUBLIC test_support model_tokenizer)
add_dependencies(oracle_encoding optimizer.adam)

add_executable(encode-texts encode_texts.c)
target_link_libraries(encode-texts PRIVATE oracle_encoding)
set_target_properties(encode-texts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_cmocka_test(oracle-tokenizer tokenizer.c)
target_link_libraries(test-oracle-tokenizer PRIVATE oracle_encoding)

feint_add_plugin(text-model text_model.c)
target_link_libraries(text-model PRIVATE model_tokenizer)
add_cmocka_test(oracle-pieces pieces.c)
target_link_libraries(test-oracle-pieces PRIVATE oracle_rig)
target_compile_definitions(test-oracle-pieces PRIVATE
                           TEXT_MODEL_FOLDER="$<TARGET_FILE_DIR:text-model>")
add_dependencies(test-oracle-pieces text-model feint plugins)
