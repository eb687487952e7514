"""One player's seed pair through `logcli agent`: commit, start, bet and rotate.

    SEEDLOG_AGENT_TOKEN=$(cat outbox.db.token) python3 agent.py [AGENT_URL] [TAG]

Prints what the player needs for `logcli verify`. Needs Python 3.9 or later, and no package.
"""

import argparse
import hashlib
import hmac
import json
import os
import secrets
import shlex
import sys
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from typing import Any

DEFAULT_URL = "http://127.0.0.1:8470"


class AgentError(Exception):
    """The agent refused a call, or did not answer. Every call may be repeated."""


class Agent:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self.token = os.environ.get("SEEDLOG_AGENT_TOKEN", "").strip()
        if not self.token:
            raise AgentError("set SEEDLOG_AGENT_TOKEN to the text of the agent's OUTBOX.token")
        # By default urllib would send the token and the seeds to $http_proxy.
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(self, route: str, **body: object) -> Any:
        """Posts the body, or gets the route if there is none. Returns the JSON of a 200 or a 202."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/v1/{route}", json.dumps(body).encode() if body else None, headers)
        try:
            with self.opener.open(request, timeout=10) as response:
                return json.load(response)
        except urllib.error.HTTPError as refusal:
            raise AgentError(f"{route}: {refusal.code} {refusal.read().decode().strip()}") from None
        except OSError as failure:
            raise AgentError(f"{route}: no answer from the agent at {self.url}: {failure}") from None

    def until_logged(self, route: str, **body: object) -> None:
        """For calls that commit a hash, which a player may see only once it has a receipt."""
        for _ in range(60):
            if self.ask(route, **body)["logged"]:
                return
            time.sleep(1)
        raise AgentError(f"{route}: still not logged; see {self.url}/v1/status")


@dataclass
class Seed:
    secret: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.secret.encode()).hexdigest()

    def roll(self, client_seed: str, nonce: int) -> str:
        """The built-in rules "classic"."""
        digest = hmac.new(self.secret.encode(), f"{client_seed}:{nonce}".encode(), "sha256").hexdigest()
        fields = (int(digest[at : at + 5], 16) for at in range(0, 60, 5))
        hundredths = next((number for number in fields if number < 1_000_000), 999_999) % 10_000
        return f"{hundredths // 100}.{hundredths % 100:02}"


def play(agent: Agent, tag: str) -> list[str]:
    # A real casino saves each seed and its sequence number in one transaction, before these calls.
    active, upcoming, after_that = Seed(), Seed(), Seed()
    agent.until_logged("commit", hash=active.hash, rules="classic", tag=tag, seq=0, player=True)
    agent.until_logged("commit", hash=upcoming.hash, rules="classic", tag=tag, seq=1, player=True)

    # The player has seen the hash, and picks a client seed. Bets need not wait for the start's receipt.
    client_seed = secrets.token_hex(8)
    agent.ask("start", hash=active.hash, tag=tag, client_seed=client_seed)
    results = [active.roll(client_seed, nonce) for nonce in range(3)]

    ending = {"hash": active.hash, "seed": active.secret, "bets": len(results)}
    agent.until_logged("rotate", **ending, tag=tag, client_seed=secrets.token_hex(8), next=after_that.hash, seq=2)

    expected = [word for result in results for word in ("--expect", result)]
    return ["logcli", "verify", active.hash, "--tag", tag, "--client-seed", client_seed, "--nonce", "0-2", *expected]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Plays one seed pair through logcli agent.")
    parser.add_argument("agent_url", nargs="?", default=DEFAULT_URL)
    parser.add_argument("tag", nargs="?", default=secrets.token_hex(16))
    arguments = parser.parse_args()
    try:
        print(shlex.join(play(Agent(arguments.agent_url), arguments.tag)))
    except AgentError as error:
        sys.exit(f"agent.py: {error}")
