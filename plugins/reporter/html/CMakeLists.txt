set(assets page.html page.css page.js)
list(TRANSFORM assets PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(OUTPUT assets.c DEPENDS embed.cmake ${assets} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -DOUTPUT=assets.c
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

add_shipped_plugin(html assets.c figures.c markup.c plot.c plugin.c run_files.c samples.c study.c
                   tables.c verdicts.c)
target_include_directories(html PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(html PRIVATE reporter_results PkgConfig::jansson)
