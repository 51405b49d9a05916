#include "cli/command.h"
#include "report/sweep.h"

static feint_status report(const invocation *given)
{
    return report_sweep(given->operands[0], given->values[FLAG_SET].items);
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
