#include "explain/page.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/installation.h"

#define TEMPLATE "share/feint/pages/explain.html"
#define FEWER "take a sample with --set source.limit=N, or leave out --out for JSON Lines"

feint_status page_check_size(int64_t examples)
{
    if (examples > PAGE_EXAMPLES)
        return fail(FEINT_BAD_INPUT,
                    "--out: a page takes at most %d examples, and there are %" PRId64 "; " FEWER,
                    PAGE_EXAMPLES, examples);
    return FEINT_OK;
}

static feint_status copy_template(const char *path, temp_file *to)
{
    FILE *from = fopen(path, "re");
    if (!from)
        return fail_errno(FEINT_FAILED, "read", path);
    char block[4096];
    while (!feof(from) && !ferror(from))
        temp_file_write(to, block, fread(block, 1, sizeof block, from));
    const feint_status status = ferror(from) ? fail_errno(FEINT_FAILED, "read", path) : to->status;
    (void)fclose(from);
    return status;
}

feint_status page_begin(const char *path, page *begun)
{
    struct stat about;
    if (!*path || (lstat(path, &about) == 0 && !S_ISREG(about.st_mode)))
        return fail(FEINT_BAD_INPUT,
                    "--out names the page's file, such as words.html; '%s' is no plain file", path);
    pool memory = {0};
    *begun = (page){.file = temp_file_begin(path)};
    const feint_status status = copy_template(installed_path(TEMPLATE, &memory), &begun->file);
    pool_free(&memory);
    if (status != FEINT_OK)
        temp_file_discard(&begun->file);
    return status;
}

/* HTML lets the data follow the template's last tag. With no '<' in it, no text can end it. */
static feint_status add_data(page *to, const char *class_name, const json_t *data)
{
    buffer line = {0}, element = {0};
    json_add_line(&line, data, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(4));
    buffer_format(&element, "<script type=\"application/json\" class=\"%s\">", class_name);
    buffer_escape(&element, buffer_text(&line), (escape_map){['<'] = "\\u003c"});
    buffer_put(&element, "</script>\n");
    if (line.failed || element.failed)
        exit_out_of_memory();
    temp_file_write(&to->file, element.bytes, (size_t)element.length);
    to->bytes += element.length;
    buffer_free(&line);
    buffer_free(&element);
    return to->file.status;
}

feint_status page_add(void *to, const json_t *explanation)
{
    page *open = to;
    FEINT_TRY(add_data(open, "example", explanation));
    if (open->bytes > PAGE_MEGABYTES * INT64_C(1000000))
        return fail(FEINT_BAD_INPUT,
                    "--out: a page takes at most %d MB, which the first %" PRId64
                    " examples fill; " FEWER,
                    PAGE_MEGABYTES, json_integer_at(explanation, "index"));
    return FEINT_OK;
}

feint_status page_end(page *open, const json_t *about, feint_status status)
{
    if (status == FEINT_OK)
        status = add_data(open, "about", about);
    if (status == FEINT_OK)
        return temp_file_commit(&open->file);
    temp_file_discard(&open->file);
    return status;
}
