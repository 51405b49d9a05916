#include "fetch/hub_api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "fetch/cache.h"

enum { LONGEST_TOKEN = 4096 };

static const char *in_home(const char *below, pool *memory)
{
    const char *path = folder_from("HF_HOME", below, memory);
    return path ? path : user_cache(slash_join("huggingface", below, memory), memory);
}

const char *hub_cache_root(pool *memory)
{
    const char *root = folder_from("HF_HUB_CACHE", "", memory);
    root = root ? root : folder_from("HUGGINGFACE_HUB_CACHE", "", memory);
    return root ? root : in_home("hub", memory);
}

static bool is_switched_on(const char *variable)
{
    const char *value = environment(variable);
    return value && (strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0 ||
                     strcasecmp(value, "yes") == 0 || strcasecmp(value, "on") == 0);
}

bool hub_is_offline(void)
{
    return is_switched_on("HF_HUB_OFFLINE");
}

/* The first word of a text; NULL if it has none, or is NULL. */
static const char *first_word(const char *text, pool *memory)
{
    static const char space[] = " \t\r\n";
    text = text ? text + strspn(text, space) : "";
    return *text ? pool_text(memory, text, strcspn(text, space)) : NULL;
}

static const char *find_token(pool *memory)
{
    if (is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
        return NULL;
    const char *token = first_word(environment("HF_TOKEN"), memory);
    token = token ? token : first_word(environment("HUGGING_FACE_HUB_TOKEN"), memory);
    if (token)
        return token;
    const char *path = folder_from("HF_TOKEN_PATH", "", memory);
    FILE *file = fopen(path ? path : in_home("token", memory), "re");
    if (!file)
        return NULL;
    char text[LONGEST_TOKEN + 1];
    text[fread(text, 1, LONGEST_TOKEN, file)] = '\0';
    (void)fclose(file);
    return first_word(text, memory);
}

bool take_hexadecimal(const char *text, size_t count, char *to)
{
    if (strspn(text, "0123456789abcdef") != count || (text[count] && !strchr("\" \n", text[count])))
        return false;
    memcpy(to, text, count);
    to[count] = '\0';
    return true;
}

request hub_request(const char *model, const char *revision, const char *file, pool *memory)
{
    const char *endpoint = environment("HF_ENDPOINT");
    const char *stall = environment("HF_HUB_DOWNLOAD_TIMEOUT");
    const char *path = pool_format(memory, "%s/resolve/", model);
    for (const char *slash; (slash = strchr(revision, '/')); revision = slash + 1)
        path = pool_format(memory, "%s%.*s%%2F", path, (int)(slash - revision), revision);
    path = pool_format(memory, "%s%s/%s", path, revision, file);
    return (request){
        .url = slash_join(endpoint ? endpoint : "https://huggingface.co", path, memory),
        .token = find_token(memory),
        .stall_seconds = stall ? strtol(stall, NULL, 10) : 0,
        .is_patient = true,
    };
}

static const char *header_value(const char *line, const char *name)
{
    const size_t length = strlen(name);
    if (strncasecmp(line, name, length) != 0 || line[length] != ':')
        return NULL;
    return line + length + 1 + strspn(line + length + 1, " W/\"");
}

static bool take_hash(const char *value, char *to)
{
    return take_hexadecimal(value, SHA256_DIGITS, to) || take_hexadecimal(value, SHA1_DIGITS, to);
}

static bool parse_header(const char *line, void *context)
{
    file_metadata *metadata = context;
    const char *value;
    if ((value = header_value(line, "X-Repo-Commit")))
        take_hexadecimal(value, SHA1_DIGITS, metadata->commit);
    else if ((value = header_value(line, "X-Linked-Etag")))
        metadata->is_linked = take_hash(value, metadata->hash);
    else if ((value = header_value(line, "X-Linked-Size")))
        metadata->bytes = strtoll(value, NULL, 10);
    else if ((value = header_value(line, "ETag")) && !metadata->is_linked)
        take_hash(value, metadata->hash);
    return !*line && metadata->is_linked && *metadata->commit;
}

feint_status hub_ask(request *asked, file_metadata *metadata)
{
    *metadata = (file_metadata){0};
    FEINT_TRY(transfer_headers(asked, parse_header, metadata));
    if (!*metadata->hash)
        return fail(FEINT_BAD_INPUT, "%s: " NOT_A_HUB, asked->url);
    return FEINT_OK;
}
