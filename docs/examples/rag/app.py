"""A small help desk behind HTTP: it retrieves two passages and answers with the better one.

python app.py PORT [--broken]     With --broken, the index holds only the first three words of each passage.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PASSAGES = {
    "refunds": "Once we have the parcel back, a refund takes 9 days.",
    "returns": "As a rule, you may return a bicycle within 30 days.",
    "shipping": "For most addresses, standard shipping costs 6 euros.",
    "express": "If ordered by noon, express delivery arrives the next morning.",
    "frames": "Under normal use, the frame warranty lasts 5 years.",
    "batteries": "With the supplied cable, the battery charges in 4 hours.",
    "workshop": "All year round, the workshop is closed on Mondays.",
    "payment": "At the checkout, you can pay by card or bank transfer.",
    "tyres": "On paved roads, the tyre pressure should be 3 bar.",
    "service": "Free of charge, the first inspection is due after 300 kilometres.",
    "luggage": "When loaded evenly, the rear rack carries 25 kilograms.",
    "keys": "If one is lost, a spare key costs 12 euros.",
}


def words(text):
    return re.findall(r"\w{3,}", text.lower())


INDEX = {name: set(words(text)[: 3 if "--broken" in sys.argv else None]) for name, text in PASSAGES.items()}


class HelpDesk(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = set(words(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["question"]))
        best = sorted(INDEX, key=lambda name: -len(INDEX[name] & asked))[:2]
        reply = {"answer": PASSAGES[best[0]], "documents": [{"id": name, "text": PASSAGES[name]} for name in best]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), HelpDesk).serve_forever()
