"""feint's matrix product beside oneDNN's, which a C program times."""

from comparison import Comparison
from figures import Line
from processes import Unavailable, run


def compare(row: Comparison) -> None:
    program = row.build / "product-bench"
    if not program.is_file():
        raise Unavailable("this build has no `product-bench`, which needs oneDNN")
    row.report.appendix = run(program).output
    row.add(Line("its table is below"))
