/* The files of these names, which the build embeds. */
#ifndef HTML_ASSETS_H
#define HTML_ASSETS_H

extern const char page_html[];
extern const char page_css[];
extern const char audit_css[];
extern const char page_js[];

#endif
