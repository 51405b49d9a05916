# cmake -DPROGRAM=feint -DVERSION=1.2.3 -DOUTPUT=feint.1 -P write_man_page.cmake
# The page takes its commands from the program's own help, so that the two cannot differ.
execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE overview COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n  [a-z]+" commands "${overview}")

foreach(command IN LISTS commands)
  string(STRIP "${command}" command)
  execute_process(COMMAND ${PROGRAM} ${command} --help OUTPUT_VARIABLE help
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" help "${help}")
  string(REGEX REPLACE "^usage: ([^\n]*)\n\n" ".SS \"\\1\"\n" help "${help}")
  string(REGEX REPLACE "\n+  ([^ \n]+( [^ \n]+)*)  +" "\n.TP\n.B \\1\n" help "${help}")
  string(REGEX REPLACE "\n +" "\n" help "${help}")
  string(REPLACE "\n\n" "\n.PP\n" help "${help}")
  string(APPEND COMMANDS "${help}")
endforeach()

string(STRIP "${COMMANDS}" COMMANDS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/feint.1.in ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
