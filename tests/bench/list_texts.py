"""An outside model that only notes what an audit asks it: python3 list_texts.py FILE"""

import json
import sys

with open(sys.argv[1], "w") as asked:
    for line in sys.stdin:
        texts = json.loads(line)["texts"]
        print(json.dumps(texts), file=asked, flush=True)
        reply = {"labels": ["yes", "no"], "probabilities": [[0.5, 0.5]] * len(texts)}
        print(json.dumps(reply), flush=True)
