"""postStore or postForget: tell a chat webhook, whose URL is the first argument. Session records are passed over."""

import json
import sys
import urllib.request

call = json.load(sys.stdin)
if "/session/" not in call["data"]["id"]:
    body = json.dumps({"text": f"gitmem {call['event']}: {call['data']['id']}"}).encode()
    request = urllib.request.Request(sys.argv[1], body, {"Content-Type": "application/json"})
    urllib.request.urlopen(request, timeout=5).close()
