"""Audit a CSV of Stake dice and limbo bets as a player's own script would: with no proof.

Usage: audit.py BETS.csv SEEDS.txt

It joins the revealed seeds to their hashes, derives every result, and prints how many match.
"""

import csv
import hashlib
import hmac
import math
import sys


def read_seeds(path: str) -> dict[str, bytes]:
    with open(path, "rb") as lines:
        seeds = [line.strip() for line in lines]
    return {hashlib.sha256(seed).hexdigest(): seed for seed in seeds}


def audit(path: str, seeds: dict[str, bytes]) -> tuple[int, int]:
    verified = mismatched = 0
    with open(path, newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        header = next(rows)
        at_hash, at_client, at_nonce, at_game, at_result = (
            header.index(name) for name in ("server_seed_hash", "client_seed", "nonce", "game", "result")
        )
        for row in rows:
            message = f"{row[at_client]}:{row[at_nonce]}:0".encode()
            word = int.from_bytes(hmac.digest(seeds[row[at_hash]], message, "sha256")[:4], "big")
            if row[at_game] == "dice":
                cents = word * 10001 >> 32
            else:
                cents = max(100, math.floor(16777216 / ((word >> 8) + 1) * 0.99 * 100))
            if cents == round(float(row[at_result]) * 100):
                verified += 1
            else:
                mismatched += 1
    return verified, mismatched


if __name__ == "__main__":
    print("%d verified, %d mismatched" % audit(sys.argv[1], read_seeds(sys.argv[2])))
