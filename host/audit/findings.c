#include "audit/findings.h"

#include "base/json.h"

/* Takes the value over. Gives it back borrowed, or NULL if `in` has no place for it. */
static json_t *put(feint_findings *in, const char *key, json_t *value)
{
    json_t *container = (json_t *)in, *name = key ? json_any_text(key) : NULL;
    const int failed = name ? json_object_set_new(container, json_string_value(name), value)
                            : json_array_append_new(container, value);
    json_decref(name);
    return failed ? NULL : value;
}

static feint_findings *object_slot(feint_findings *in, const char *key)
{
    json_t *old = json_object_get((json_t *)in, key);
    return (feint_findings *)(json_is_object(old) ? old : put(in, key, json_object()));
}

static feint_findings *array_slot(feint_findings *in, const char *key)
{
    json_t *old = json_object_get((json_t *)in, key);
    return (feint_findings *)(json_is_array(old) ? old : put(in, key, json_array()));
}

static void number_slot(feint_findings *in, const char *key, double value)
{
    put(in, key, json_finite(value));
}

static void integer_slot(feint_findings *in, const char *key, int64_t value)
{
    put(in, key, json_integer(value));
}

static void text_slot(feint_findings *in, const char *key, const char *value)
{
    put(in, key, value ? json_any_text(value) : json_null());
}

static void flag_slot(feint_findings *in, const char *key, int32_t value)
{
    put(in, key, json_boolean(value));
}

void findings_attach(feint_audit *table, json_t *object)
{
    table->findings = (feint_findings *)object;
    table->object = object_slot;
    table->array = array_slot;
    table->number = number_slot;
    table->integer = integer_slot;
    table->text = text_slot;
    table->flag = flag_slot;
}
