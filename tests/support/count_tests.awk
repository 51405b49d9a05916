# Reads CTest's JUnit file. Prints each skip with its reason, each failure, and then the counts.
# Every case of a CMocka program counts as a test, and any other program as one.

function attribute(name,    text) {
    text = $0
    sub(".* " name "=\"", "", text)
    sub(/".*/, "", text)
    return text
}

function unescaped(text) {
    gsub(/&lt;/, "<", text)
    gsub(/&gt;/, ">", text)
    gsub(/&quot;/, "\"", text)
    gsub(/&amp;/, "\\&", text)
    return text
}

function count(outcome,    name) {
    total[outcome]++
    seen[outcome]++
    name = program (running == "" ? "" : ", " running)
    if (outcome == "skipped")
        print unescaped("skipped: " name ": " (reason == "" ? "no reason was given" : reason))
    if (outcome == "failed")
        print unescaped("failed: " name)
    running = reason = ""
}

BEGIN { print "" }

/^[ \t]*<testcase / {
    program = attribute("name")
    verdict = attribute("status") == "run" ? "passed" : "failed"
    running = reason = ""
    split("", seen)
}
/^[ \t]*<skipped message="SKIP_/ { verdict = "skipped" }

{ sub(/^[ \t]*<system-out>/, "") }
/^skipped: / { reason = substr($0, 10) }
/^\[ RUN      \] / { running = substr($0, 14) }
running != "" && /\[       OK \] / { count("passed") }
running != "" && /\[  SKIPPED \] / { count("skipped") }
running != "" && /\[  FAILED  \] / { count("failed") }

# The program's own verdict counts if no case had it: after a crash or a leak, or without cases.
/^[ \t]*<\/testcase>/ && !(verdict in seen) && !(verdict == "passed" && "skipped" in seen) {
    count(verdict)
}

END { printf "%d passed, %d failed, %d skipped\n", total["passed"], total["failed"], total["skipped"] }
