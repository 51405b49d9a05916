#include "support/argument.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define OPENING "$'"

/* A pipeline file is read as composed Unicode, so only ASCII is sure to come back as it was. */
static bool is_plain_byte(char byte)
{
    return byte >= ' ' && byte <= '~';
}

static bool is_escaped_form(const char *item)
{
    const size_t length = strlen(item);
    return length > strlen(OPENING) && strncmp(item, OPENING, strlen(OPENING)) == 0 &&
           item[length - 1] == '\'';
}

static void spell(buffer *to, const char *argument)
{
    bool escapes = !*argument || is_escaped_form(argument);
    for (const char *at = argument; *at; at++)
        escapes |= !is_plain_byte(*at);
    buffer_put(to, escapes ? "\"" OPENING : "\"");
    for (const char *at = argument; *at; at++) {
        if (*at == '\n')
            buffer_put(to, "\\n");
        else if (!is_plain_byte(*at))
            buffer_format(to, "\\x%02x", (unsigned char)*at);
        else if (*at == '"' || (escapes && *at == '\\'))
            buffer_format(to, "%c%c", *at, *at);
        else
            buffer_add(to, at, 1);
    }
    buffer_put(to, escapes ? "'\"" : "\"");
}

void arguments_spell(buffer *to, const char *const *arguments)
{
    for (const char *const *each = arguments; *each; each++) {
        buffer_put(to, each == arguments ? "" : ", ");
        spell(to, *each);
    }
}

/* Reads what follows a backslash, and moves past it. 0 if it is wrong. */
static char take_escape(const char **at)
{
    static const char letters[] = "ntr\\'", meanings[] = "\n\t\r\\'";
    const char *next = *at, *known = strchr(letters, *next);
    if (*next == 'x' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])) {
        *at += 3;
        return (char)strtol((const char[]){next[1], next[2], '\0'}, NULL, 16);
    }
    *at += 1;
    if (!known)
        return '\0';
    return meanings[known - letters];
}

bool argument_read(char *item)
{
    if (!is_escaped_form(item))
        return true;
    item[strlen(item) - 1] = '\0';
    char *out = item;
    for (const char *at = item + strlen(OPENING); *at; out++) {
        *out = *at++;
        if (*out == '\\' && !(*out = take_escape(&at)))
            return false;
    }
    *out = '\0';
    return true;
}
