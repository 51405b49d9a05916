#include "view.h"

#include <feint/audit_test.h>

void open_part(const audit_view *view, const char *title)
{
    put_html(view->out, "<section class=\"part\">\n<h%d>%s</h%d>\n", view->level, title,
             view->level);
}

void close_part(const audit_view *view)
{
    buffer_put(view->out, "</section>\n");
}

void write_question(const audit_view *view, const char *question)
{
    put_html(view->out, "<h%d class=\"question\">%s</h%d>\n", view->level + 1, question,
             view->level + 1);
}

bool gives_number(const audit_view *view)
{
    return text_is(view->audit, "head", "number");
}

bool gives_several_labels(const audit_view *view)
{
    return text_is(view->audit, "head", "labels");
}

json_t *attributes_of(const audit_view *view)
{
    return json_object_get(view->audit, "attributes");
}

static size_t count_with_finding(json_t *members, const char *finding)
{
    size_t count = 0;
    const char *name;
    json_t *each;
    json_object_foreach (members, name, each)
        count += text_is(each, "finding", finding);
    return count;
}

size_t count_attributes(const audit_view *view, const char *finding)
{
    return finding ? count_with_finding(attributes_of(view), finding)
                   : json_object_size(attributes_of(view));
}

void write_finding(const json_t *of, buffer *out)
{
    put_html(out, "<span class=\"badge %s\">%s</span>",
             text_is(of, "finding", FEINT_FINDING_RELIES)    ? "alarm"
             : text_is(of, "finding", FEINT_FINDING_CLEARED) ? "calm"
                                                             : "open",
             text_at(of, "finding"));
}

void list_with_finding(json_t *members, const char *finding, buffer *out)
{
    const size_t count = count_with_finding(members, finding);
    size_t listed = 0;
    const char *name;
    json_t *each;
    json_object_foreach (members, name, each)
        if (text_is(each, "finding", finding))
            put_html(out, "%s<b><bdi>%s</bdi></b>", list_separator(listed++, count), name);
}
