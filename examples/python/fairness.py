"""The back end of a fairness page, on `logcli agent`. docs/fairness-page.md goes through it.

    SEEDLOG_AGENT_TOKEN=$(cat outbox.db.token) python3 fairness.py --verifier http://127.0.0.1:8480/verify

It has one player, in memory, where a casino has sessions and a database. So it reveals its seeds when it is stopped.
"""

import argparse
import html
import json
import re
import secrets
import signal
import sys
import threading
from dataclasses import dataclass
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from agent import DEFAULT_URL, Agent, AgentError, Seed

COMPONENT = Path(__file__).resolve().parents[2] / "api" / "fairness" / "seedlog-fairness.js"
PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Fairness</title>
<h1>Fairness</h1>
<script type="module" src="/seedlog-fairness.js"></script>
<seedlog-fairness routes="/fairness" verifier="{verifier}"></seedlog-fairness>
<form method="post" action="/bet"><button>Roll the dice</button></form>
</html>
"""


class Refusal(Exception):
    """A message for the player."""


@dataclass
class PlayersSeed(Seed):
    state: str = "next"
    logged: bool = False
    client_seed: str = ""
    bets: int = 0

    def shown(self) -> dict[str, object]:
        shown: dict[str, object] = {"hash": self.hash, "state": self.state}
        if self.state != "next":
            shown |= {"client_seed": self.client_seed, "bets": self.bets}
        if self.state == "revealed":
            shown["server_seed"] = self.secret
        return shown


class Player:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.operator = agent.ask("status")["operator"]
        self.seeds: list[PlayersSeed] = []
        self.bets: list[dict[str, object]] = []
        # A casino saves these calls in the transaction that changes the seeds, so that no crash comes between.
        self.owed: list[tuple[str, dict[str, object]]] = []
        self.open_channel(secrets.token_hex(16), 0)

    def find(self, state: str) -> list[PlayersSeed]:
        return [seed for seed in self.seeds if seed.state == state]

    def add_seed(self) -> PlayersSeed:
        self.seeds.append(PlayersSeed())
        self.seq += 1
        return self.seeds[-1]

    def open_channel(self, tag: str, next_seq: int) -> None:
        self.tag, self.seq = tag, next_seq - 1
        for _ in range(2):
            seed = self.add_seed()
            self.owed.append(("commit", {"hash": seed.hash, "rules": "classic", "tag": tag, "seq": self.seq, "player": True}))

    def close_channel(self) -> None:
        for seed in self.find("active") + self.find("next"):
            seed.state = "revealed"
            self.owed.append(("reveal", {"hash": seed.hash, "seed": seed.secret, "bets": seed.bets}))

    def settle(self) -> None:
        """Hands the agent what the log is owed. A call that commits a hash is repeated until it has its receipt."""
        for call in list(self.owed):
            route, body = call
            if self.agent.ask(route, **body)["logged"] or route in ("start", "reveal"):
                self.owed.remove(call)
        unlogged = [body.get("next", body["hash"]) for route, body in self.owed if route in ("commit", "rotate")]
        for seed in self.seeds:
            seed.logged = seed.hash not in unlogged

    def state(self) -> dict[str, object]:
        """GET /fairness/state"""
        self.settle()
        seeds = [seed.shown() for seed in self.seeds[-20:] if seed.logged]
        return {"operator": self.operator, "tag": self.tag, "seeds": seeds, "bets": self.bets[-20:]}

    def use_tag(self, tag: str) -> None:
        """POST /fairness/tag"""
        if not re.fullmatch("[0-9a-f]{32}", tag):
            raise Refusal("A tag is 32 characters, from 0 to 9 and a to f.")
        if tag == self.tag:
            return
        self.settle()
        if self.owed:
            raise Refusal("Your seeds are not in the log yet. Try again shortly.")
        next_seq = self.agent.ask("channel", tag=tag, limit=1)["next_seq"]  # not 0 if the tag was here before
        self.close_channel()
        self.open_channel(tag, next_seq)
        self.settle()

    def rotate(self, hash: str, client_seed: str) -> None:
        """POST /fairness/rotate"""
        if not re.fullmatch("[ -~]{1,64}", client_seed):
            raise Refusal("A client seed is 1 to 64 ASCII characters.")
        upcoming = self.find("next")[0]
        if upcoming.hash != hash or not upcoming.logged:
            raise Refusal("That is no longer your next hash. Pin the one that is shown now.")
        play: dict[str, object] = {"tag": self.tag, "client_seed": client_seed}
        if active := self.find("active"):
            old, new = active[0], self.add_seed()
            old.state = "revealed"
            self.owed.append(("rotate", {"hash": old.hash, "seed": old.secret, "bets": old.bets, **play, "next": new.hash, "seq": self.seq}))
        else:
            self.owed.append(("start", {"hash": upcoming.hash, **play}))
        upcoming.state, upcoming.client_seed = "active", client_seed
        self.settle()

    def bet(self) -> None:
        if not self.find("active"):
            raise Refusal("Start a seed first.")
        seed = self.find("active")[0]
        self.bets.append({
            "hash": seed.hash, "tag": self.tag, "client_seed": seed.client_seed, "nonce": seed.bets, "game": "dice",
            "result": seed.roll(seed.client_seed, seed.bets), "played_at": datetime.now(timezone.utc).isoformat(timespec="milliseconds"),
        })
        seed.bets += 1


class Site(BaseHTTPRequestHandler):
    player: Player
    page: str
    lock = threading.Lock()  # a player's requests take turns
    timeout = 10

    def answer(self, status: int, kind: str, text: str, **headers: str) -> None:
        self.send_response(status)
        headers |= {"Content-Type": f"{kind}; charset=utf-8", "Cache-Control": "no-store", "Content-Security-Policy": "default-src 'self'"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def answer_json(self, status: int, value: object) -> None:
        self.answer(status, "application/json", json.dumps(value))

    def fields(self, *names: str) -> list[str]:
        try:
            body: Any = json.loads(self.rfile.read(max(0, min(int(self.headers["Content-Length"]), 4096))))
        except (ValueError, TypeError, RecursionError):
            body = None
        if not isinstance(body, dict) or not all(isinstance(body.get(name), str) for name in names):
            raise Refusal(f"Send a JSON object with a string for {' and '.join(names)}.")
        return [body[name] for name in names]

    def route(self) -> None:
        request = f"{self.command} {self.path}"
        if self.command == "POST" and self.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            raise Refusal("Another site cannot change your seeds.")
        if request == "GET /":
            self.answer(200, "text/html", self.page)
        elif request == "GET /seedlog-fairness.js":
            self.answer(200, "text/javascript", COMPONENT.read_text("utf-8"))
        elif request == "GET /fairness/state":
            self.answer_json(200, self.player.state())
        elif request == "POST /fairness/tag":
            self.player.use_tag(*self.fields("tag"))
            self.answer_json(200, {})
        elif request == "POST /fairness/rotate":
            self.player.rotate(*self.fields("hash", "client_seed"))
            self.answer_json(200, {})
        elif request == "POST /bet":
            self.player.bet()
            self.answer(303, "text/plain", "", Location="/")
        else:
            self.answer_json(404, {"message": "There is no such page."})

    def do_GET(self) -> None:
        try:
            with self.lock:
                self.route()
        except Refusal as refusal:
            self.answer_json(400, {"message": str(refusal)})
        except AgentError as error:
            self.log_error("%s", error)
            self.answer_json(503, {"message": "The casino cannot reach its log. Try again shortly."})

    do_POST = do_GET


def main() -> None:
    parser = argparse.ArgumentParser(description="Serves a fairness page for one player.")
    parser.add_argument("--verifier", required=True, help="the log's URL, with /verify")
    parser.add_argument("--agent", default=DEFAULT_URL)
    parser.add_argument("--listen", default="127.0.0.1:8491")
    arguments = parser.parse_args()
    Site.player = Player(Agent(arguments.agent))
    Site.page = PAGE.format(verifier=html.escape(arguments.verifier))
    host, _, port = arguments.listen.rpartition(":")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ThreadingHTTPServer((host, int(port)), Site) as server:
        print(f"The page is at http://{arguments.listen}/", flush=True)
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            with Site.lock:
                Site.player.close_channel()
                Site.player.settle()


if __name__ == "__main__":
    try:
        main()
    except (AgentError, OSError) as error:
        sys.exit(f"fairness.py: {error}")
