packages=piglit

run() {
    piglit run cl -c --timeout 60 -o -l dummy output
    python3 - <<'PYTHON' >>"$RESULTS"
import bz2, json
for name, test in json.load(bz2.open("output/results.json.bz2"))["tests"].items():
    outcomes = set(test.get("subtests", {}).values()) - {"Subtests"} or {test["result"]}
    if test["result"] in ("crash", "timeout", "incomplete"):
        print("crash", name)
    else:
        print("fail" if outcomes - {"pass", "skip"} or test["result"] == "fail" else min(outcomes), name)
PYTHON
}
