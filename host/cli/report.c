#include "report/report.h"

#include <stdlib.h>

#include "base/files.h"
#include "cli/command.h"
#include "pipeline/pipeline.h"
#include "store/results.h"

static feint_status report(const invocation *given)
{
    const char *folder = given->operands[0];
    json_t *results;
    FEINT_TRY(results_rebuild(folder, &results));

    pipeline saved;
    char *path = path_join(folder, REPORTERS_FILE);
    feint_status status =
        pipeline_load(path, &(overrides){.set = given->values[FLAG_SET].items}, &saved);
    if (status == FEINT_OK) {
        status = run_reporters(saved.runs.items[0], folder, results);
        pipeline_free(&saved);
    }
    free(path);
    json_decref(results);
    return status;
}

const command report_command = {
    "report",
    "DIR",
    1,
    1,
    TAKES(SET),
    "rebuild the tables from saved results",
    "Rebuilds results.json from the runs in a sweep's folder, and runs its reporters again.\n"
    "--set changes or adds a reporter: --set reporter.latex.rows=model.",
    report,
};
