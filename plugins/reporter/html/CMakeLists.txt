set(assets page.html page.css audit.css page.js)
list(TRANSFORM assets PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(OUTPUT assets.c DEPENDS embed.cmake ${assets} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -DOUTPUT=assets.c
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

add_shipped_plugin(html assets.c audits.c figures.c heat_map.c markup.c plain_samples.c plot.c
                   plugin.c samples.c standing.c study.c tables.c verdicts.c audit/attribute.c
                   audit/changed_words.c audit/checks.c audit/groups.c audit/inputs.c audit/limits.c
                   audit/rates.c audit/ruler.c audit/view.c)
target_include_directories(html PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(html PRIVATE reporter_results)
