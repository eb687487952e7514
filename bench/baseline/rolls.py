#!/usr/bin/env python3
"""The usual way to verify classic dice in Python, as a baseline for the engine.

Each call does the work of the script in the guide that the classic rules come from: it checks
the commitment, computes one HMAC and reads it five hex digits at a time.

Usage: rolls.py ROLLS ROUNDS
Prints the CPU nanoseconds of the fastest round, and the sum of a round's rolls in hundredths.
"""

import hashlib
import hmac
import sys
import time

SERVER_SEED = "b7e3c91f4a2d8e6015f9c3a7d4e8b2f6"
COMMITMENT = "7ada29d216a1cf6cca75a5849c603173135d74fd707eb8f2ffa83773e971ee52"
CLIENT_SEED = "shattered-demo-42"


def roll(seed: str, commitment: str, client: str, nonce: int) -> float:
    """Return one roll, from 0.00 to 99.99."""
    if commitment != hashlib.sha256(seed.encode()).hexdigest():
        raise ValueError("the seed does not open the commitment")
    digits = hmac.new(seed.encode(), f"{client}:{nonce}".encode(), hashlib.sha256).hexdigest()
    for start in range(0, 60, 5):
        field = int(digits[start : start + 5], 16)
        if field < 1_000_000:
            return round(field % 10_000 / 100, 2)
    return 99.99


def timed_round(count: int) -> tuple[int, int]:
    """Return the CPU nanoseconds that count rolls take, and their sum in hundredths."""
    started = time.process_time_ns()
    rolls = [roll(SERVER_SEED, COMMITMENT, CLIENT_SEED, nonce) for nonce in range(count)]
    elapsed = time.process_time_ns() - started
    return elapsed, sum(round(value * 100) for value in rolls)


def main() -> None:
    """Time the rounds that the command line asks for."""
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    count, rounds = int(sys.argv[1]), int(sys.argv[2])
    print(*min(timed_round(count) for _ in range(rounds)))


if __name__ == "__main__":
    main()
