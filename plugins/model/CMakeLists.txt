add_subdirectory(tokenizer)

add_library(model_layers STATIC layers.c)
target_include_directories(model_layers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(model_layers PUBLIC feint::headers m)

add_shipped_plugin(classifiers classifiers.c)
target_link_libraries(classifiers PRIVATE model_layers)

add_shipped_plugin(seq2seq seq2seq.c)
target_link_libraries(seq2seq PRIVATE model_layers)

add_shipped_plugin(transformer transformer.c)
target_link_libraries(transformer PRIVATE model_layers)

add_library(model_pretrained STATIC pretrained/config.c pretrained/export.c pretrained/forward.c
            pretrained/head.c pretrained/last_layer.c pretrained/mean_attention.c
            pretrained/parameters.c pretrained/rotary.c)
target_link_libraries(model_pretrained PUBLIC model_layers model_tokenizer)

add_shipped_plugin(bert bert/families.c bert/plugin.c)
target_link_libraries(bert PRIVATE model_pretrained)

add_shipped_plugin(causal causal/answers.c causal/chat.c causal/families.c causal/plugin.c)
target_link_libraries(causal PRIVATE model_pretrained)

add_library(outside_protocol STATIC outside/protocol.c outside/chat.c)
target_include_directories(outside_protocol PUBLIC outside)
target_link_libraries(outside_protocol PUBLIC feint_support PkgConfig::jansson)

add_shipped_plugin(program outside/program.c outside/child.c)
target_link_libraries(program PRIVATE outside_protocol)

add_shipped_plugin(servers outside/servers.c outside/client.c outside/posting.c)
target_link_libraries(servers PRIVATE outside_protocol CURL::libcurl)
