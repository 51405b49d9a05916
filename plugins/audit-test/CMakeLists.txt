file(GLOB sources CONFIGURE_DEPENDS *.c)
add_shipped_plugin(audit-tests ${sources})
